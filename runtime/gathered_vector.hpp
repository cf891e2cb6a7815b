#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/vectors/partitioned_vector.hpp"

namespace triga {

/// Which entries of a tiled vector each rank reads. A rank keeps them, and all of its own, in ascending
/// order.
class GatherPlan {
 public:
  /// Collective. `needed` has a flag for every index of the vector; if it is empty, all are needed.
  GatherPlan(Runtime& runtime, Tiling tiling, std::vector<bool> needed = {});

  [[nodiscard]] const Tiling& tiling() const { return tiling_; }
  /// How many entries this rank keeps.
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Where it keeps the first entry of one of its own tiles.
  [[nodiscard]] std::int32_t position_of_tile(std::size_t tile) const;
  /// Where it keeps each index of the vector, or -1.
  [[nodiscard]] std::vector<std::int32_t> positions() const;

 private:
  friend class GatheredVector;

  struct Peer {
    int rank = 0;
    std::int64_t entries = 0;
    /// For sending: which entries of our share, unless it is all of them.
    Buffer<std::int32_t> picks;
  };

  Tiling tiling_;
  std::vector<bool> kept_;
  std::vector<Peer> sources_;
  std::vector<Peer> targets_;
  std::int64_t size_ = 0;
  std::int64_t own_position_ = 0;
};

/// A tiled vector that tasks also read as a whole, as a sparse product does. Reading one gathered buffer
/// keeps the graph linear in the number of tiles. Without accelerators the tiles lie inside that buffer, so
/// that gathering copies nothing.
class GatheredVector {
 public:
  /// Collective. The content is undefined until it is written.
  GatheredVector(Runtime& runtime, std::shared_ptr<const GatherPlan> plan);

  /// For reading only.
  [[nodiscard]] const TiledVector<double>& tiles() const { return own_.tiles(); }
  /// Waits for this rank's share.
  [[nodiscard]] std::vector<double> to_host() const { return own_.to_host(); }
  /// Collective. From now on `gathered`'s earlier result must not be given to tasks.
  const TiledVector<double>& tiles_to_write();
  /// The same for all of this rank's tiles as one resident buffer. Only without accelerators.
  const Buffer<double>& share_to_write();
  /// Collective. Submits the messages and copies, if the tiles may have changed, and does not wait for them.
  const Buffer<double>& gathered();

 private:
  [[nodiscard]] std::int64_t tag(int from, int to) const { return tags_.at(from < to ? 0 : 1); }
  void fence(const Buffer<double>& whole, const std::vector<Buffer<double>>& parts);
  void join(const Buffer<double>& whole, const std::vector<Buffer<double>>& parts);

  Runtime* runtime_;
  std::shared_ptr<const GatherPlan> plan_;
  std::array<std::int64_t, 2> tags_;
  bool in_place_;
  bool is_current_ = false;
  PartitionedVector<double> own_;
  Buffer<double> share_;
  /// The share and what each source sends, in order.
  std::vector<Buffer<double>> parts_;
  std::vector<Buffer<double>> messages_;
  Buffer<double> whole_;
};

}  // namespace triga
