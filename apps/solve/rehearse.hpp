#pragma once

#include "apps/solve/factorisation.hpp"

namespace triga::solve {

struct Rehearsed {
  /// As if no pivot were delayed.
  Summary summary;
  /// What this rank would hold outside tiles.
  std::int64_t host_bytes = 0;
};

/// Collective. Analyses the matrix on this thread, and submits its factorisation to a dry run.
Rehearsed rehearse(Runtime& runtime, const SparseMatrix& matrix, const Options& options);

}  // namespace triga::solve
