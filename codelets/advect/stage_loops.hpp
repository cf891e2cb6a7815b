#pragma once

#include <cstdint>

#include "codelets/advect/stages.hpp"

namespace triga::advect {

/// Runs a stage over `blocks` times `GridTile::alignment` cells.
template <class Real>
using StageLoop = void (*)(const Stencil<Real>* inputs, Real* result, Real* second_result,
                           std::int64_t blocks);

/// The loop that was compiled for just this variant of the stage, and for this processor.
template <class Real>
StageLoop<Real> stage_loop(StageKind kind, int dimensions, int flags);

}  // namespace triga::advect
