#include <numeric>

#include "codelets/dense/basis.hpp"
#include "codelets/solve/assembly.hpp"
#include "codelets/solve/row_product.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {
namespace {

void check_krylov_codelets(Checker& checker) {
  constexpr int size = 303;
  constexpr int columns = 3;
  constexpr int block_size = 125;
  constexpr std::size_t partials = std::size_t{3} * columns;
  const auto x = checker.reals(size);
  const auto y = checker.reals(size);
  const auto panel = checker.reals(std::size_t{4} * size);
  checker.compare(dense::basis_store, size, panel, size, 2, x);
  checker.compare(dense::basis_project, partials, checker.reals(partials), panel, size, columns, x,
                  block_size);
  checker.compare(dense::basis_expand, size, y, panel, size, columns, -1.0, checker.reals(5), 2);
  checker.compare(dense::basis_total, columns, checker.reals(5), 2, checker.reals(partials), 3, columns);

  constexpr int blocks = size / staged_rows + 1;
  std::vector<std::int32_t> starts = checker.integers(size + 1, 9);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  const auto indices = checker.integers(starts.back(), size);
  const auto values = checker.reals(starts.back());
  checker.compare(solve::rows_multiply, blocks, y, size, starts, indices, values, x);
  checker.compare(solve::rows_accumulate, blocks, y, size, -0.3, starts, indices, values, x);
}

/// A chain of cells on random points, each of which shares all but one node with the next. u is given at node
/// 0.
void check_assembly(Checker& checker, int corners) {
  constexpr int nodes = 78;
  const int cell_count = nodes - corners + 1;
  std::vector<std::int32_t> cells(static_cast<std::size_t>(cell_count) * corners);
  for (int corner = 0; corner < cell_count * corners; ++corner)
    cells[corner] = corner / corners + corner % corners;
  std::vector<std::int32_t> unknowns(nodes);
  std::iota(unknowns.begin(), unknowns.end(), -1);
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  std::vector<std::int32_t> cell_starts{0};
  std::vector<std::int32_t> around;
  for (int node = 1; node < nodes; ++node) {
    for (int other = node - corners + 1; other < node + corners; ++other) {
      if (other > 0 && other < nodes) columns.push_back(unknowns[other]);
      if (other >= 0 && other <= node && other < cell_count) around.push_back(other);
    }
    starts.push_back(static_cast<std::int32_t>(columns.size()));
    cell_starts.push_back(static_cast<std::int32_t>(around.size()));
  }
  checker.compare(solve::poisson_assemble, nodes - 1, checker.reals(nodes - 1), checker.reals(columns.size()),
                  0, starts, columns, cell_starts, around, corners, cells,
                  checker.reals(std::size_t{3} * nodes), unknowns, checker.reals(nodes),
                  checker.reals(cell_count), checker.reals(cell_count));
}

}  // namespace

void check_poisson_codelets(Checker& checker) {
  check_krylov_codelets(checker);
  check_assembly(checker, 3);
  check_assembly(checker, 4);
}

}  // namespace triga::check
