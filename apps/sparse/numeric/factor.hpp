#pragma once

#include <deque>
#include <vector>

#include "apps/sparse/numeric/subtree.hpp"
#include "apps/sparse/numeric/tiled_front.hpp"

namespace triga::sparse {

/// The factor of the scaled and permuted matrix, in the analysis's numbers. A forward sweep goes through the
/// waves and then the tiled fronts.
struct Factor {
  struct Subtree {
    int rank = 0;
    double cost = 0;
    /// Empty on the other ranks.
    SubtreeFactor factor;
  };

  std::vector<std::vector<Subtree>> waves;
  std::deque<TiledFront> tiled;
  /// Of all ranks together. Unless `failed` is negative, the rest is of no use.
  FactorStatistics statistics;
  std::vector<std::int64_t> nonzeros_by_rank;
  /// The last front's contribution, if there are Schur unknowns. Only its rank has the values.
  HostChild schur;
};

/// Collective.
Factor make_factor(const Executor& executor, const Problem& problem, const Plan& plan);

/// Adds a factored front to the counts.
void count_tiles(const TiledFront& front, Factor& factor);

/// Collective. Sets `solutions`, which start as 0, for `right_sides`, which are overwritten. Every rank has
/// both in full.
void substitute(const Executor& executor, const Factor& factor, Transpose transpose, View right_sides,
                View solutions);

/// Collective. The last front's contribution: only the lower triangle if the matrix is symmetric.
std::vector<double> gather_last_contribution(const Executor& executor, const Factor& factor);

}  // namespace triga::sparse
