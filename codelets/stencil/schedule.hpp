#pragma once

// The sweeps and the window of one launch, and the size of its patches.

#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "codelets/stencil/stage_list.hpp"

namespace triga::stencil {

/// What the whole list asks of its stages and fields, however it is cut into launches.
struct Demand {
  explicit Demand(const StageList& stages);

  /// The cells of a field that the stages from `first` up to `end` read.
  [[nodiscard]] Box read_by(int field, int first, int end) const;

  const StageList& list;
  /// By stage: its results, and where it is computed.
  std::vector<std::vector<int>> results;
  std::vector<Box> computed;
  /// By field: the stages that read it, in order, and the cells that each reads.
  std::vector<std::vector<std::pair<int, Box>>> readers;
};

/// The stages from `first` up to `end`, as one launch.
class Group {
 public:
  Group(const Demand& demand, int first, int end, const BlockLimits& limits);

  /// Whether the shared memory holds a window.
  [[nodiscard]] bool fits() const { return patch_.has_value(); }
  /// False if a block would overwrite what another block or a later launch reads.
  [[nodiscard]] bool is_safe() const;
  /// In the time that a multiprocessor takes for an instruction of a whole block.
  [[nodiscard]] double cost() const { return patch_->cost; }
  /// The fields that go to the scratch buffer for later launches.
  [[nodiscard]] std::vector<int> passed_on() const;
  /// `places` has the first component in the scratch buffer of each field that passes between launches.
  [[nodiscard]] FusedLaunch launch(const std::map<int, int>& places) const;

 private:
  /// A field in the window, whose planes are those from `trail` to `lead` ahead of the position.
  struct Held {
    Reach margin;
    int lead = 0;
    int trail = std::numeric_limits<int>::max();
  };

  /// A sweep without its slots. Its subject is a stage if it computes, and else a field.
  struct Step {
    Action action;
    int subject;
    int lead;
    Reach margin;
    Box cells;
    Box source;
  };

  struct Patch {
    std::int64_t rows = 1;
    std::int64_t columns = 1;
    std::int64_t thickness = 1;
    int blocks_at_once = 1;
    /// The positions that the fields slide on before they are moved back.
    std::int64_t slack = 0;
    double cost = 0;
  };

  [[nodiscard]] Box stored_cells(int field) const;
  [[nodiscard]] int components_of(const Step& step) const;
  void plan_stage(int stage);
  void choose_patch();
  void try_patch(Patch patch, std::int64_t elements);
  [[nodiscard]] std::int64_t planes_held(const Patch& patch) const;
  [[nodiscard]] std::int64_t plane_size(const Patch& patch) const;
  [[nodiscard]] std::int64_t patches_across(const Patch& patch) const;
  [[nodiscard]] std::int64_t count_elements(const Step& step, const Patch& patch) const;
  [[nodiscard]] std::int64_t choose_length() const;
  [[nodiscard]] std::int64_t table_elements() const;
  [[nodiscard]] Sweep sweep_of(const Step& step, const std::map<int, Slot>& slots,
                               const std::map<int, int>& places) const;

  const Demand& demand_;
  const StageList& list_;
  int first_;
  int end_;
  BlockLimits limits_;
  /// Holds all that is stored.
  Box cells_;
  std::map<int, Held> held_;
  std::vector<Step> steps_;
  /// Of all fields together.
  Reach margin_;
  int components_ = 0;
  int further_planes_ = 0;
  int warm_up_ = 0;
  int overrun_ = 0;
  std::optional<Patch> patch_;
};

}  // namespace triga::stencil
