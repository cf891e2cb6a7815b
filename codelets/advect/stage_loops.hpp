#pragma once

#include <array>
#include <cstdint>

#include "codelets/advect/stages.hpp"

namespace triga::advect {

/// Where a stage reads and writes.
template <class Real>
struct StageArrays {
  std::array<Stencil<Real>, stage_inputs> inputs{};
  std::array<Real*, 3> results{};
  /// The next planes of the tracer and of each axis's winds, by `StageInput`. In 3D `stage_antidiffuse`,
  /// which leaves main memory idle, fetches them for the donor cell, which would wait for them.
  std::array<const Real*, in_face + 3> coming{};
};

/// `GridTile::alignment`, without the headers whose every change would have these loops compiled again.
inline constexpr int block_cells = 16;

/// Runs a stage over `blocks` times `block_cells` cells.
template <class Real>
using StageLoop = void (*)(const StageArrays<Real>& arrays, std::int64_t blocks);

/// The loop that was compiled for just this variant of the stage, and for this processor.
template <class Real>
StageLoop<Real> stage_loop(StageKind kind, int dimensions, int flags);

}  // namespace triga::advect
