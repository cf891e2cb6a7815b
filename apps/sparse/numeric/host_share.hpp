#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/sparse/numeric/tiled_front.hpp"

namespace triga::sparse {

/// What main memory holds for a tiled front: entries of the matrix, which count for the owner of their tile,
/// and the contributions of subtrees.
class HostShare {
 public:
  /// Takes this rank's contributions. Only if it `may_pack` does it note where those of other ranks go.
  HostShare(const Problem& problem, const TiledFront& front, std::span<HostChild> children, int rank,
            bool may_pack);

  /// Sets a tile to this rank's share of it.
  void fill(int i, int j, View tile) const;

  /// The numbers that a rank's share of a tile takes when it is packed, or 0 if it has none. If that rank
  /// owns the tile, no other can tell.
  [[nodiscard]] std::int64_t packed_size(int i, int j, int rank) const;
  /// Writes this rank's share of a tile as `front_unpack` reads it.
  void pack(int i, int j, std::span<double> packed) const;

 private:
  struct Child {
    Contribution contribution;
    int rank = 0;
    /// Its unknowns by the tile that they go to, and where within that.
    Lists<Index> in_tile;
    std::vector<Index> offsets;
  };

  [[nodiscard]] int tile_of(int place) const;
  [[nodiscard]] std::size_t slot(int i, int j) const { return i + j * (cuts_.size() - 1); }
  /// Whether only the lower triangle of its block goes to that tile.
  [[nodiscard]] bool is_triangle(const Child& child, int i, int j) const;
  [[nodiscard]] double entry_of(const Child& child, Index row, Index column) const;
  void add_child(HostChild& child, std::vector<int> places);

  bool is_symmetric_;
  int rank_;
  std::vector<int> cuts_;
  std::vector<std::vector<Entry>> entries_;
  std::vector<Child> children_;
};

}  // namespace triga::sparse
