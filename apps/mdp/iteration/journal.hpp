#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/checkpoint.hpp"

namespace triga::mdp {

/// Lets the solver's nested loops stop after any sweep, and go on.
///
/// Every decision rests on a few measured numbers, which are noted here. To resume, the loops run again from
/// the start with those numbers and no tasks, until they reach the checkpoint's sweep and load its vectors.
/// A change to how they decide therefore needs a new `version`. All calls are collective.
class Journal {
 public:
  static constexpr int version = 1;
  using Numbers = std::array<double, 4>;

  /// While it lives, checkpoints hold what its keeper keeps.
  class Scope {
   public:
    Scope(Journal& journal, Checkpoint::Keeper keeper);
    ~Scope() { journal_.keepers_.pop_back(); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Journal& journal_;
  };

  /// One that keeps nothing.
  Journal() = default;
  /// `earlier` is what a release that neither normalised rows nor knew a relative tolerance made of the same
  /// command. Its checkpoints are taken over.
  Journal(Runtime& runtime, const Fingerprint& problem, const Fingerprint& earlier, bool normalises);

  [[nodiscard]] Checkpoint& checkpoint() { return checkpoint_.value(); }
  /// No task may be submitted, and no vector means anything, until this is false.
  [[nodiscard]] bool is_replaying() const { return is_replaying_; }
  /// Whether the run began with such a release.
  [[nodiscard]] bool is_inherited() const { return inherited_sweeps_ >= 0; }
  /// How many sweeps that release made on rows that are now normalised. They prove nothing.
  [[nodiscard]] std::int64_t sweeps_on_given_rows() const {
    return normalises_ && is_inherited() ? inherited_sweeps_ : 0;
  }

  /// What `measure` gives, or gave at this point of the run that is replayed.
  Numbers recall(std::int64_t sweeps, const std::function<Numbers()>& measure);
  /// About the most work that may lie between two pauses.
  [[nodiscard]] double seconds_between_pauses() const { return seconds_between_pauses_; }
  /// A point at which the run can be saved, and a replay may end.
  void pause(std::int64_t sweeps);
  /// Ends a replay within a `measure`, which is called then only if the checkpoint was taken inside it.
  void catch_up();
  /// Where a run with only an absolute tolerance ends. A replay of one ends too, so that this run can go on.
  void pass_absolute_end(std::int64_t sweeps);
  /// The last point at which the run is saved.
  void finish(std::int64_t sweeps);

 private:
  struct Entry {
    std::int64_t sweeps = 0;
    Numbers numbers{};
  };

  [[nodiscard]] bool is_used_up() const { return next_ == entries_.size(); }
  void keep(CheckpointState& state);
  void require_agreement(bool agrees) const;

  std::optional<Checkpoint> checkpoint_;
  bool is_noting_ = false;
  bool is_replaying_ = false;
  bool is_final_ = false;
  bool normalises_ = false;
  bool may_inherit_ = false;
  std::int64_t inherited_sweeps_ = -1;
  double seconds_between_pauses_ = 1;
  std::vector<Entry> entries_;
  std::size_t next_ = 0;
  std::vector<Checkpoint::Keeper> keepers_;
};

}  // namespace triga::mdp
