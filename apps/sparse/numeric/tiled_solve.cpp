#include <algorithm>

#include "apps/sparse/numeric/tiled_front.hpp"
#include "codelets/dense/vector.hpp"

// The factor stays where it is. Pieces of the vectors, which are far smaller, travel to it.
namespace triga::sparse {
namespace {

constexpr Codelet piece_task = core_task("solve_piece");

/// One sweep through one front.
struct Sweep {
  Runtime& runtime;
  const TiledFront& front;
  /// Whether it goes through U, and whether the triangle is transposed.
  bool upper, transposed;
  const std::vector<Index>& unknowns;
  View vectors;
  const Token& turn;

  /// A task on rank 0 that calls `move(entry of the vectors, entry of the piece)` for all of piece i.
  template <class Move, class... Uses>
  void exchange(int i, Move move, Uses... uses) const {
    submit_on_core(
        runtime, piece_task, 10.0 * front.extent(i) * vectors.columns,
        [move, whole = vectors, own = std::span(unknowns).subspan(front.cuts[i], front.extent(i))](
            auto piece, auto /*turn*/) {
          auto entry = piece.begin();
          for (int j = 0; j < whole.columns; ++j) {
            for (const Index unknown : own) move(whole(unknown, j), *entry++);
          }
        },
        uses...);
  }

  [[nodiscard]] Tile load(int i) const {
    Tile piece = dense::allocate_tile(runtime, front.extent(i), vectors.columns, 0);
    exchange(
        i, [](double whole, double& part) { part = whole; }, write(piece.buffer), read(turn));
    return piece;
  }

  void store(int i, const Tile& piece) const {
    exchange(
        i, [](double& whole, double part) { whole = part; }, read(piece.buffer), update(turn));
  }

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

}  // namespace

void substitute_forward(Runtime& runtime, const TiledFront& front, Transpose transpose, View vectors,
                        const Token& turn, std::vector<Tile>& pieces) {
  const bool upper = front.method == Method::lu && transpose == Transpose::yes;
  const Sweep sweep{runtime, front, upper, upper, upper ? front.columns : front.rows, vectors, turn};
  for (int i = 0; i < front.tile_count(); ++i) pieces.push_back(sweep.load(i));
  for (int k = 0; k < front.steps; ++k) {
    sweep.solve(k, pieces[k]);
    for (int i = k + 1; i < front.tile_count(); ++i) sweep.subtract(i, k, pieces);
    if (front.method == Method::ldlt)
      pieces[k] = divided_by_pivots(runtime, front, k, Lines::rows, pieces[k]);
  }
  for (int i = front.steps; i < front.tile_count(); ++i) sweep.store(i, pieces[i]);
  pieces.resize(front.steps);
}

void substitute_backward(Runtime& runtime, const TiledFront& front, Transpose transpose, View vectors,
                         const Token& turn, std::vector<Tile> pieces) {
  const bool upper = front.method == Method::lu && transpose == Transpose::no;
  const Sweep sweep{runtime, front, upper, !upper, upper ? front.columns : front.rows, vectors, turn};
  for (int i = front.steps; i < front.tile_count(); ++i) pieces.push_back(sweep.load(i));
  for (int j = front.tile_count() - 1; j >= 0; --j) {
    if (j < front.steps) sweep.solve(j, pieces[j]);
    for (int k = std::min(j, front.steps) - 1; k >= 0; --k) sweep.subtract(k, j, pieces);
  }
  for (int k = 0; k < front.steps; ++k) sweep.store(k, pieces[k]);
}

}  // namespace triga::sparse
