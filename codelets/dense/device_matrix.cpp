#include "codelets/dense/device_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "codelets/dense/tile_kernels.hpp"
#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"
#include "runtime/host_task.hpp"

namespace triga::device {
namespace {

using dense::IndexMap;
using dense::View;

void require(bool holds, const char* operation, const char* rule) {
  if (!holds) throw InputError(fmt::format("{}: {}", operation, rule));
}

void require_apart(const char* operation, const Matrix& input, const Matrix& result) {
  require(&input != &result, operation, "the result cannot also be an input");
  require(input.tile_size() == result.tile_size(), operation, "the tile sizes differ");
}

std::vector<int> cuts_of(int size, int tile_size) {
  require(size >= 0 && tile_size > 0, "device matrix", "sizes cannot be negative, nor tiles empty");
  std::vector<int> cuts{0};
  while (cuts.back() < size) cuts.push_back(cuts.back() + std::min(tile_size, size - cuts.back()));
  return cuts;
}

void copy_block(View from, View to) {
  for (int j = 0; j < to.columns; ++j) std::copy_n(from.column(j), to.rows, to.column(j));
}

/// Calls `visit(tile, its block of the whole)` for each tile.
template <class Visit>
void for_each_block(const Matrix& matrix, std::vector<double>& whole, Visit visit) {
  for (int j = 0; j < matrix.tile_columns(); ++j) {
    for (int i = 0; i < matrix.tile_rows(); ++i) {
      const Tile& tile = matrix.tile(i, j);
      visit(tile, View{whole.data(), matrix.rows(), matrix.columns()}.block(
                      matrix.row_cuts()[i], matrix.column_cuts()[j], tile.rows, tile.columns));
    }
  }
}

const Tile& tile_of(const Matrix& matrix, bool transposed, int i, int j) {
  return transposed ? matrix.tile(j, i) : matrix.tile(i, j);
}

void require_places(std::span<const int> places, int count, int bound) {
  require(std::ssize(places) == count, "extend_add", "each row and column of the source needs a place");
  std::vector<bool> is_taken(bound);
  for (const int place : places) {
    require(place >= 0 && place < bound && !is_taken[place], "extend_add",
            "a place is outside the target, or comes twice");
    is_taken[place] = true;
  }
}

}  // namespace

Matrix::Matrix(Runtime& runtime, int rows, int columns, int tile_size)
    : runtime_(&runtime),
      tile_size_(tile_size),
      row_cuts_(cuts_of(rows, tile_size)),
      column_cuts_(cuts_of(columns, tile_size)) {
  for (int j = 0; j < tile_columns(); ++j) {
    for (int i = 0; i < tile_rows(); ++i)
      tiles_.push_back(dense::allocate_tile(runtime, row_cuts_[i + 1] - row_cuts_[i],
                                            column_cuts_[j + 1] - column_cuts_[j]));
  }
  set(*this, 0);
}

void Matrix::upload(std::vector<double> values) {
  require(std::ssize(values) == std::int64_t{rows()} * columns(), "upload",
          "the number of values is not the matrix's");
  const auto kept = std::make_shared<std::vector<double>>(std::move(values));
  for_each_block(*this, *kept, [&](const Tile& tile, View block) {
    submit_on_host(
        *runtime_,
        [kept, block](std::span<double> to) {
          copy_block(block, {to.data(), block.rows, block.columns});
        },
        write(tile.buffer));
  });
}

std::vector<double> Matrix::download() const {
  std::vector<double> values(std::int64_t{rows()} * columns());
  for_each_block(*this, values, [](const Tile& tile, View block) {
    const HostView from(read(tile.buffer));
    copy_block(tile.view(from.span().data()), block);
  });
  return values;
}

void set(Matrix& a, double value) {
  for (const Tile& tile : a.tiles()) a.runtime().submit(dense::vector_fill, write(tile.buffer), value);
}

void scale(Matrix& a, double alpha) {
  for (const Tile& tile : a.tiles()) a.runtime().submit(dense::tile_rescale, update(tile.buffer), alpha);
}

void copy(const Matrix& source, Matrix& target) {
  require_apart("copy", source, target);
  require(source.rows() == target.rows() && source.columns() == target.columns(), "copy",
          "the shapes differ");
  for (std::size_t index = 0; index < source.tiles().size(); ++index)
    target.runtime().submit(dense::vector_scale, write(target.tiles()[index].buffer), 1.0,
                            read(source.tiles()[index].buffer));
}

void gemm(double alpha, const Matrix& a, Op op_a, const Matrix& b, Op op_b, double beta, Matrix& c) {
  const bool flips_a = op_a == Op::transposed;
  const bool flips_b = op_b == Op::transposed;
  require_apart("gemm", a, c);
  require_apart("gemm", b, c);
  require((flips_a ? a.columns() : a.rows()) == c.rows() &&
              (flips_b ? b.rows() : b.columns()) == c.columns() &&
              (flips_a ? a.rows() : a.columns()) == (flips_b ? b.columns() : b.rows()),
          "gemm", "the shapes do not fit");
  const int steps = flips_a ? a.tile_rows() : a.tile_columns();
  if (steps == 0) return beta == 0 ? set(c, 0) : scale(c, beta);
  for (int j = 0; j < c.tile_columns(); ++j) {
    for (int i = 0; i < c.tile_rows(); ++i) {
      for (int k = 0; k < steps; ++k) {
        submit_product(c.runtime(), alpha, tile_of(a, flips_a, i, k), flips_a, tile_of(b, flips_b, k, j),
                       flips_b, k == 0 ? beta : 1, c.tile(i, j));
      }
    }
  }
}

void gemv(double alpha, const Matrix& a, Op op_a, const Matrix& x, double beta, Matrix& y) {
  require(x.columns() == 1 && y.columns() == 1, "gemv", "x and y must have one column");
  gemm(alpha, a, op_a, x, Op::plain, beta, y);
}

void ger(double alpha, const Matrix& x, const Matrix& y, Matrix& a) {
  require(x.columns() == 1 && y.columns() == 1, "ger", "x and y must have one column");
  gemm(alpha, x, Op::plain, y, Op::transposed, 1, a);
}

void trsm(Triangle form, const Matrix& triangle, Matrix& b) {
  require_apart("trsm", triangle, b);
  require(
      triangle.rows() == triangle.columns() && triangle.rows() == (form.on_right ? b.columns() : b.rows()),
      "trsm", "the shapes do not fit");
  const int steps = triangle.tile_rows();
  const auto at = [&](int step) { return form.runs_forward() ? step : steps - 1 - step; };
  for (int line = 0; line < (form.on_right ? b.tile_rows() : b.tile_columns()); ++line) {
    for (int step = 0; step < steps; ++step) {
      const int k = at(step);
      const Tile& solved = tile_of(b, form.on_right, k, line);
      submit_triangular_solve(b.runtime(), form, triangle.tile(k, k), solved);
      for (int later = step + 1; later < steps; ++later) {
        const Tile& coupling = tile_of(triangle, form.transposed != form.on_right, at(later), k);
        const Tile& rest = tile_of(b, form.on_right, at(later), line);
        form.on_right ? submit_product(b.runtime(), -1, solved, false, coupling, form.transposed, 1, rest)
                      : submit_product(b.runtime(), -1, coupling, form.transposed, solved, false, 1, rest);
      }
    }
  }
}

void trsv(Triangle form, const Matrix& triangle, Matrix& x) {
  require(x.columns() == 1 && !form.on_right, "trsv", "x must have one column, to the right of the triangle");
  trsm(form, triangle, x);
}

void extend_add(const Matrix& source, std::span<const int> rows, std::span<const int> columns,
                Matrix& target) {
  require(&source != &target, "extend_add", "the result cannot also be an input");
  require_places(rows, source.rows(), target.rows());
  require_places(columns, source.columns(), target.columns());
  const IndexMap row_map(target.runtime(), rows, source.row_cuts(), target.row_cuts());
  const IndexMap column_map(target.runtime(), columns, source.column_cuts(), target.column_cuts());
  for (const auto& across : column_map.pieces()) {
    for (const auto& down : row_map.pieces()) {
      submit_extend_add(target.runtime(), source.tile(down.source_tile, across.source_tile), row_map, down,
                        column_map, across, target.tile(down.target_tile, across.target_tile));
    }
  }
}

}  // namespace triga::device
