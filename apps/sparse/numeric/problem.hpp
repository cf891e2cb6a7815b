#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "apps/sparse/analysis/analysis.hpp"
#include "codelets/sparse/elimination.hpp"
#include "runtime/engine/work_memory.hpp"

namespace triga::sparse {

/// One triangle of the scaled and permuted matrix, by the unknown that is eliminated first.
struct Arrowheads {
  std::vector<std::int64_t> starts;
  /// The other unknown, in any order.
  std::vector<Index> others;
  std::vector<double> values;
};

/// What the tasks of one numerical factorisation share.
struct Problem {
  /// The entries among the Schur unknowns are left out.
  Problem(const SparseMatrix& matrix, const Analysis& analysed, const Scaling& scaling, Method chosen,
          PivotRule pivoting);

  [[nodiscard]] bool is_symmetric() const { return method != Method::lu; }
  [[nodiscard]] Index size() const { return static_cast<Index>(analysis.rows.size()); }

  const Analysis& analysis;
  const AssemblyTree& tree;
  Method method;
  PivotRule rule;
  /// The columns from the diagonal down and, for LU, the rows to the right of it.
  Arrowheads lower, upper;
};

/// What a front leaves for its parent: the Schur complement on its delayed pivots and then its border.
struct Contribution {
  Index front = 0;
  Index size = 0;
  /// For a symmetric matrix they are the same.
  std::vector<Index> delayed_rows, delayed_columns;
  /// A square, column by column; only the lower triangle if the matrix is symmetric.
  std::shared_ptr<double> values;

  [[nodiscard]] Index delayed() const { return static_cast<Index>(delayed_rows.size()); }
  [[nodiscard]] View view() const { return {values.get(), size, size}; }
};

/// What a part of a factorisation has to report.
struct FactorStatistics {
  std::int64_t nonzeros = 0;
  double flops = 0;
  std::int64_t largest_front = 0;
  std::int64_t delayed = 0;
  std::int64_t negative = 0;
  double smallest_pivot = std::numeric_limits<double>::infinity();
  /// An unknown for which no pivot was found, or -1. The factor is then of no use.
  Index failed = -1;

  void count_front(Method method, std::int64_t size, std::int64_t pivots);
  void count_pivots(const Elimination& elimination);
  void add(const FactorStatistics& other);
};

/// Those of eliminating `pivots` unknowns from a front.
double flops_of_front(Method method, double size, double pivots);
std::int64_t nonzeros_of_front(Method method, std::int64_t size, std::int64_t pivots);

}  // namespace triga::sparse
