#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "apps/sparse/numeric/tiled_front.hpp"

namespace triga::sparse {

/// The vectors of one sweep through the tiled fronts, which take pieces of them and put these back. All calls
/// are collective, and only the vectors of rank 0 are used.
///
/// If that rank has an accelerator with room for them, the fronts' rows are copied into one buffer, so that
/// they cross the bus once. Otherwise a core copies each piece.
class SweptVectors {
 public:
  /// `lines` says whether the vectors' rows go with the fronts' rows or with their columns.
  SweptVectors(Runtime& runtime, const std::deque<TiledFront>& fronts, Lines lines, View vectors);

  /// The piece for tile i of a front.
  [[nodiscard]] Tile load(const TiledFront& front, int i) const;
  void store(const TiledFront& front, int i, const Tile& piece) const;
  /// Call it once the tasks have ended, if the vectors are needed.
  void bring_back() const;

 private:
  [[nodiscard]] std::span<const Index> unknowns_of(const TiledFront& front) const {
    return lines_ == Lines::rows ? front.rows : front.columns;
  }
  [[nodiscard]] bool is_in_buffer() const { return copy_.rows > 0; }
  void copy_to_buffer(const std::deque<TiledFront>& fronts);
  template <class Move, class... Uses>
  void exchange(const TiledFront& front, int i, Move move, Uses... uses) const;

  Runtime& runtime_;
  Lines lines_;
  View vectors_;
  /// Orders the tasks that use the vectors themselves.
  Token turn_;

  /// The buffer, and the unknown of each of its rows.
  Tile copy_;
  std::vector<Index> unknowns_;
  /// Its row for each row of each front, and where a front's start.
  Buffer<int> places_;
  std::map<const TiledFront*, int> first_places_;
};

}  // namespace triga::sparse
