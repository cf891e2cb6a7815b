#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "apps/sparse/numeric/problem.hpp"

namespace triga::sparse {

/// The factor of a range of fronts that one task worked through: usually a subtree, or several small ones.
/// It has its own numbers for unknowns: first its pivots in order, then all that it passed on.
struct SubtreeFactor {
  struct Front {
    Index pivots = 0;
    /// The rows that are not pivots.
    Index border = 0;
    /// Where its numbers start in `values`. First come the pivot columns in full, with U in the upper part
    /// for LU. Then follows, for LU, the transpose of the rest of U; for LDL^T, two numbers of D^-1 for each
    /// pivot.
    std::int64_t offset = 0;
  };

  /// One of these is for rows and one for columns; a symmetric matrix has only the first.
  struct Numbering {
    /// The analysis's number of each unknown.
    std::vector<Index> unknowns;
    /// The fronts' borders, one after the other.
    std::vector<Index> borders;
  };

  Method method = Method::lu;
  Index pivots = 0;
  std::vector<Front> fronts;
  Numbering rows, columns;
  std::shared_ptr<double> values;

  /// That of the right-hand sides, and that of the solutions.
  [[nodiscard]] const Numbering& inputs(Transpose transpose) const {
    return method == Method::lu && transpose == Transpose::yes ? columns : rows;
  }
  [[nodiscard]] const Numbering& outputs(Transpose transpose) const {
    return method == Method::lu && transpose == Transpose::no ? columns : rows;
  }
};

struct SubtreeResult {
  SubtreeFactor factor;
  FactorStatistics statistics;
  /// From the fronts whose parents are outside the range.
  std::vector<Contribution> contributions;
};

/// Factors the fronts from `first` up to `end` on this thread, delaying pivots that fail the threshold test.
/// `children` has the contributions of the children of `first`, in order, if it is the only front and has
/// any.
SubtreeResult factor_subtree(const Problem& problem, Index first, Index end,
                             std::vector<Contribution> children);

/// For a dry run: the counts and contributions that `factor_subtree` gives if it delays nothing, with no
/// values.
SubtreeResult outline_subtree(const Problem& problem, Index first, Index end);

/// These work in place on vectors in the factor's own numbers. The first adds to the unknowns that are passed
/// on, and the second reads their solution.
void substitute_forward(const SubtreeFactor& factor, Transpose transpose, View vectors);
void substitute_backward(const SubtreeFactor& factor, Transpose transpose, View vectors);

/// Adds x to the entries of y at `places`.
inline void add_at(double* y, const Index* places, const double* x, Index count) {
  for (Index index = 0; index < count; ++index) y[places[index]] += x[index];
}

/// How many numbers a subtree's factor keeps for a front.
constexpr std::int64_t stored_numbers(Method method, std::int64_t size, std::int64_t pivots) {
  return pivots * (size + (method == Method::lu ? size - pivots : method == Method::ldlt ? 2 : 0));
}

}  // namespace triga::sparse
