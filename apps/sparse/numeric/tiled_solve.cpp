#include <algorithm>

#include "apps/dense/speeds.hpp"
#include "apps/sparse/numeric/swept_vectors.hpp"
#include "codelets/dense/vector.hpp"
#include "runtime/balance/gpus_alone.hpp"

// The factor stays where it is. Pieces of the vectors, which are far smaller, travel to it.
namespace triga::sparse {
namespace {

/// One sweep through one front.
struct Sweep {
  Runtime& runtime;
  const TiledFront& front;
  /// Whether it goes through U, and whether the triangle is transposed.
  bool upper, transposed;

  void solve(int k, Tile& piece) const {
    const Tile& diagonal = front(k, k);
    if (piece.owner != diagonal.owner) {
      Tile moved = dense::allocate_tile(runtime, piece.rows, piece.columns, diagonal.owner);
      runtime.submit(dense::vector_scale, write(moved.buffer), 1.0, read(piece.buffer));
      piece = std::move(moved);
    }
    if (!upper && !transposed) submit_swaps(runtime, front, k, Lines::rows, piece);
    const bool unit = !upper && front.method != Method::cholesky;
    submit_triangular_solve(runtime, {.upper = upper, .transposed = transposed, .unit = unit}, diagonal,
                            piece);
    if (!upper && transposed) submit_swaps(runtime, front, k, Lines::rows, piece, true);
  }

  /// Takes from piece i what the known piece j adds to it.
  void subtract(int i, int j, std::span<const Tile> pieces) const {
    const Tile& coupling = transposed ? front(j, i) : front(i, j);
    if (coupling.owner == pieces[i].owner)
      return submit_product(runtime, -1, coupling, transposed, pieces[j], false, 1, pieces[i]);
    const Tile product = dense::allocate_tile(runtime, pieces[i].rows, pieces[i].columns, coupling.owner);
    submit_product(runtime, -1, coupling, transposed, pieces[j], false, 0, product);
    runtime.submit(dense::vector_add, update(pieces[i].buffer), 1.0, read(product.buffer));
  }
};

/// Returns the pieces of the pivots, from which the backward sweep goes on.
std::vector<Tile> sweep_forward(const Sweep& sweep, const SweptVectors& right_sides) {
  const TiledFront& front = sweep.front;
  std::vector<Tile> pieces(front.tile_count());
  for (int i = 0; i < front.tile_count(); ++i) pieces[i] = right_sides.load(front, i);
  for (int k = 0; k < front.steps; ++k) {
    sweep.solve(k, pieces[k]);
    for (int i = k + 1; i < front.tile_count(); ++i) sweep.subtract(i, k, pieces);
    if (front.method == Method::ldlt)
      pieces[k] = divided_by_pivots(sweep.runtime, front, k, Lines::rows, pieces[k]);
  }
  for (int i = front.steps; i < front.tile_count(); ++i) right_sides.store(front, i, pieces[i]);
  pieces.resize(front.steps);
  return pieces;
}

void sweep_backward(const Sweep& sweep, const SweptVectors& solutions, std::vector<Tile> pieces) {
  const TiledFront& front = sweep.front;
  for (int i = front.steps; i < front.tile_count(); ++i) pieces.push_back(solutions.load(front, i));
  for (int j = front.tile_count() - 1; j >= 0; --j) {
    if (j < front.steps) sweep.solve(j, pieces[j]);
    for (int k = std::min(j, front.steps) - 1; k >= 0; --k) sweep.subtract(k, j, pieces);
  }
  for (int k = 0; k < front.steps; ++k) solutions.store(front, k, pieces[k]);
}

std::int64_t bytes_on(int rank, const std::deque<TiledFront>& fronts) {
  std::int64_t bytes = 0;
  for (const TiledFront& front : fronts) {
    for (const Tile& tile : front.tiles) bytes += tile.owner == rank ? tile.buffer.bytes() : 0;
  }
  return bytes;
}

}  // namespace

void substitute_tiled(Runtime& runtime, const std::deque<TiledFront>& fronts, Transpose transpose,
                      View right_sides, View solutions) {
  const bool is_lu = fronts.front().method == Method::lu;
  const bool starts_upper = is_lu && transpose == Transpose::yes;
  const bool ends_upper = is_lu && transpose == Transpose::no;
  // A core reads the tiles that do not fit sooner than the bus carries them.
  const GpusAlone placement(runtime, dense::like_a_product(dense::tile_product_codelet()),
                            bytes_on(runtime.ranks().rank(), fronts));
  const SweptVectors inputs(runtime, fronts, starts_upper ? Lines::columns : Lines::rows, right_sides);
  const SweptVectors outputs(runtime, fronts, ends_upper ? Lines::columns : Lines::rows, solutions);
  submit_and_wait(runtime, [&] {
    std::vector<std::vector<Tile>> pieces(fronts.size());
    for (std::size_t index = 0; index < fronts.size(); ++index)
      pieces[index] = sweep_forward({runtime, fronts[index], starts_upper, starts_upper}, inputs);
    for (std::size_t index = fronts.size(); index-- > 0;)
      sweep_backward({runtime, fronts[index], ends_upper, !ends_upper}, outputs, std::move(pieces[index]));
  });
  outputs.bring_back();
}

}  // namespace triga::sparse
