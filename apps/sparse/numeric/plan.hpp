#pragma once

#include <vector>

#include "apps/sparse/numeric/problem.hpp"

namespace triga::sparse {

inline constexpr Codelet subtree_task = core_task("solve_subtree");

/// Which fronts form which tasks, and where these run. It is the same on every rank.
struct Plan {
  /// A range of fronts that is one task.
  struct Subtree {
    Index first = 0;
    Index end = 0;
    int rank = 0;
    /// In flops of a large product.
    double cost = 0;
  };

  /// The first wave has whole subtrees. Later ones have single fronts whose children are in earlier waves.
  /// A wave ends before the next starts, so that the delayed pivots are known.
  std::vector<std::vector<Subtree>> waves;
  /// The fronts above all those, rising.
  std::vector<Index> tiled;
  /// Roughly the most that their tiles take on a rank.
  std::int64_t tile_bytes = 0;

  /// Where the ranks differ in speed, tiles go to these in turn.
  std::vector<int> tile_owners;

  /// On any rank.
  bool has_accelerators = false;
  int workers = 1;
  int least_tile = 0;
  int largest_tile = 0;

  /// Rows and columns of each tile of a front.
  [[nodiscard]] int tile_size(Index front_size) const;
};

/// Whether this rank has workers other than cores.
bool has_accelerators(const Runtime& runtime);

/// Collective. Without `may_tile`, every pivot passes the threshold test against its whole column.
Plan make_plan(const Executor& executor, const Problem& problem, bool may_tile);

}  // namespace triga::sparse
