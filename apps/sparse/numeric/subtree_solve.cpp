#include <algorithm>

#include "apps/sparse/numeric/subtree.hpp"

namespace triga::sparse {
namespace {

/// One front's part of one sweep: a triangle, and the block that couples its pivots to its border.
struct Step {
  dense::Triangle form;
  View triangle, coupling;
};

/// The transposed system runs forward through U, and backward through L.
Step step_of(const SubtreeFactor& factor, const SubtreeFactor::Front& front, Transpose transpose,
             bool forward) {
  const View panel{factor.values.get() + front.offset, front.pivots + front.border, front.pivots};
  const View triangle = panel.block(0, 0, front.pivots, front.pivots);
  if (factor.method == Method::lu && forward == (transpose == Transpose::yes))
    return {{.upper = true, .transposed = forward},
            triangle,
            {panel.column(front.pivots), front.border, front.pivots}};
  return {{.transposed = !forward, .unit = factor.method != Method::cholesky},
          triangle,
          panel.block(front.pivots, 0, front.border, front.pivots)};
}

void divide_by_pivots(const double* inverse, View vectors) {
  for (int j = 0; j < vectors.columns; ++j) {
    double* x = vectors.column(j);
    double from_above = 0;
    for (int k = 0; k < vectors.rows; ++k) {
      const double below = inverse[2 * k + 1];
      const double value = from_above + inverse[2 * k] * x[k] + (below != 0 ? below * x[k + 1] : 0);
      from_above = below * x[k];
      x[k] = value;
    }
  }
}

std::vector<double> room_for_borders(const SubtreeFactor& factor, View vectors) {
  std::size_t widest = 0;
  for (const auto& front : factor.fronts) widest = std::max<std::size_t>(widest, front.border);
  return std::vector<double>(widest * vectors.columns);
}

}  // namespace

void substitute_forward(const SubtreeFactor& factor, Transpose transpose, View vectors) {
  std::vector<double> room = room_for_borders(factor, vectors);
  const Index* border = factor.inputs(transpose).borders.data();
  Index first = 0;
  for (const auto& front : factor.fronts) {
    const auto [form, triangle, coupling] = step_of(factor, front, transpose, true);
    const View own = vectors.block(first, 0, front.pivots, vectors.columns);
    const View updates{room.data(), front.border, vectors.columns};
    dense::solve_triangular(form, triangle, own);
    dense::multiply(-1, coupling, false, own, false, 0, updates);
    for (int j = 0; j < vectors.columns; ++j)
      add_at(vectors.column(j), border, updates.column(j), front.border);
    if (factor.method == Method::ldlt) divide_by_pivots(triangle.column(front.pivots), own);
    border += front.border;
    first += front.pivots;
  }
}

void substitute_backward(const SubtreeFactor& factor, Transpose transpose, View vectors) {
  std::vector<double> room = room_for_borders(factor, vectors);
  const auto& borders = factor.outputs(transpose).borders;
  const Index* border = borders.data() + borders.size();
  Index first = factor.pivots;
  for (auto front = factor.fronts.rbegin(); front != factor.fronts.rend(); ++front) {
    border -= front->border;
    first -= front->pivots;
    const auto [form, triangle, coupling] = step_of(factor, *front, transpose, false);
    const View own = vectors.block(first, 0, front->pivots, vectors.columns);
    const View known{room.data(), front->border, vectors.columns};
    for (int j = 0; j < vectors.columns; ++j) {
      for (Index i = 0; i < front->border; ++i) known(i, j) = vectors(border[i], j);
    }
    dense::multiply(-1, coupling, true, known, false, 1, own);
    dense::solve_triangular(form, triangle, own);
  }
}

}  // namespace triga::sparse
