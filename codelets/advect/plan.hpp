#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codelets/advect/stages.hpp"
#include "codelets/advect/step.hpp"
#include "codelets/stencil/stage_list.hpp"

namespace triga::advect {

using stencil::Reach;

struct Stage {
  static constexpr int none = -1;
  static constexpr int most_results = 3;

  StageKind kind = stage_copy;
  int flags = 0;
  /// The grid's axis for each of the stage's.
  std::array<int, 3> axes{0, 1, 2};
  /// Numbers of fields, by `StageInput`.
  std::array<int, stage_inputs> inputs{none, none, none, none, none, none, none};
  /// For each result, along the grid's axes.
  std::array<std::array<Reach, stage_inputs>, most_results> reaches{};
  /// The results are the fields from the one to the other.
  int result = none;
  int last_result = none;
  /// Beyond an edge of the grid, the result must copy the nearest cell.
  bool gives_psi = false;
};

/// The `StageFlag`s of the antidiffusion in a pass, counted from 1, but for `with_g_factor`.
int antidiffusion_flags(const TileSteps& work, int pass);

/// The stages of several time steps of one tile, and how far into the halo each field is needed for them.
struct Plan {
  explicit Plan(const TileSteps& work);

  /// The tile's cells and those around them where any result of `stage` is needed.
  [[nodiscard]] Box region(const Stage& stage, Index3 tile_shape) const;
  [[nodiscard]] int halo() const;

  /// The first fields are the task's buffers, in the order of `step_codelet`.
  int buffers = 0;
  /// The last one's result is the new tracer.
  std::vector<Stage> stages;
  std::vector<Reach> margins;
};

}  // namespace triga::advect
