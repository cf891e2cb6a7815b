#include "apps/sparse/numeric/swept_vectors.hpp"

#include <algorithm>
#include <limits>

#include "codelets/sparse/assembly_kernels.hpp"
#include "runtime/engine/resources.hpp"

namespace triga::sparse {
namespace {

constexpr Codelet piece_task = core_task("solve_piece");

/// Calls `move(entry of the vectors, entry of the piece)` for all of a piece.
template <class Piece, class Move>
void for_each_entry(View vectors, std::span<const Index> unknowns, const Piece& piece, Move move) {
  auto entry = piece.begin();
  for (int j = 0; j < vectors.columns; ++j) {
    for (const Index unknown : unknowns) move(vectors(unknown, j), *entry++);
  }
}

constexpr auto to_piece = [](double whole, double& part) { part = whole; };
constexpr auto from_piece = [](double& whole, double part) { whole = part; };

}  // namespace

SweptVectors::SweptVectors(Runtime& runtime, const std::deque<TiledFront>& fronts, Lines lines, View vectors)
    : runtime_(runtime), lines_(lines), vectors_(vectors) {
  Ranks& ranks = runtime.ranks();
  if (ranks.any(ranks.rank() == 0 && has_accelerators(runtime))) copy_to_buffer(fronts);
  if (is_in_buffer()) return;
  turn_ = runtime.allocate_on<char>(0, 1);
  if (ranks.rank() == 0) HostView(write(turn_))[0] = 0;
}

void SweptVectors::copy_to_buffer(const std::deque<TiledFront>& fronts) {
  std::vector<int> row_of(vectors_.rows, -1);
  std::vector<int> places;
  for (const TiledFront& front : fronts) {
    first_places_[&front] = static_cast<int>(places.size());
    for (const Index unknown : unknowns_of(front)) {
      if (row_of[unknown] < 0) {
        row_of[unknown] = static_cast<int>(unknowns_.size());
        unknowns_.push_back(unknown);
      }
      places.push_back(row_of[unknown]);
    }
  }
  // Most of a device's memory is for the factor.
  const std::int64_t most = std::min<std::int64_t>(resources_of(runtime_).task_bytes / 4 / sizeof(double),
                                                   std::numeric_limits<std::int32_t>::max());
  const bool is_here = runtime_.ranks().rank() == 0;
  if (runtime_.ranks().any(is_here && std::ssize(unknowns_) * vectors_.columns + std::ssize(places) > most))
    return;
  copy_ = dense::allocate_tile(runtime_, static_cast<int>(unknowns_.size()), vectors_.columns, 0);
  places_ = runtime_.allocate_on<int>(0, std::ssize(places));
  if (!is_here) return;
  std::ranges::copy(places, HostView(write(places_)).begin());
  for_each_entry(vectors_, unknowns_, HostView(write(copy_.buffer)), to_piece);
}

template <class Move, class... Uses>
void SweptVectors::exchange(const TiledFront& front, int i, Move move, Uses... uses) const {
  submit_on_core(
      runtime_, piece_task, 10.0 * front.extent(i) * vectors_.columns,
      [move, whole = vectors_, own = unknowns_of(front).subspan(front.cuts[i], front.extent(i))](
          auto piece, auto /*turn*/) { for_each_entry(whole, own, piece, move); },
      uses...);
}

Tile SweptVectors::load(const TiledFront& front, int i) const {
  Tile piece = dense::allocate_tile(runtime_, front.extent(i), vectors_.columns, 0);
  if (is_in_buffer()) {
    runtime_.submit(front_pick, write(piece.buffer), piece.rows, read(copy_.buffer), copy_.rows,
                    read(places_), first_places_.at(&front) + front.cuts[i]);
  } else {
    exchange(front, i, to_piece, write(piece.buffer), read(turn_));
  }
  return piece;
}

void SweptVectors::store(const TiledFront& front, int i, const Tile& piece) const {
  if (!is_in_buffer()) return exchange(front, i, from_piece, read(piece.buffer), update(turn_));
  runtime_.submit(front_put.over(piece.buffer.size()), read(piece.buffer), piece.rows, update(copy_.buffer),
                  copy_.rows, read(places_), first_places_.at(&front) + front.cuts[i]);
}

void SweptVectors::bring_back() const {
  if (is_in_buffer() && runtime_.ranks().rank() == 0)
    for_each_entry(vectors_, unknowns_, HostView(read(copy_.buffer)), from_piece);
}

}  // namespace triga::sparse
