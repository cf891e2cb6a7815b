#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/tiled_vector.hpp"

namespace triga {
namespace detail {

std::shared_ptr<Storage> resident_storage(Runtime& runtime, std::int64_t bytes);
std::shared_ptr<Storage> part_of_storage(Runtime& runtime, const Storage& resident, std::int64_t offset,
                                         std::int64_t bytes);
std::byte* place_of(const Storage& storage);
/// Makes later uses of `to` wait for earlier uses of `from`, which are the same memory.
void hand_on(std::vector<Storage*> from, const std::vector<Storage*>& to);

}  // namespace detail

/// A buffer in main memory that never moves, outside any budget. It is for runs without accelerators.
template <class T>
Buffer<T> resident_buffer(Runtime& runtime, std::int64_t size) {
  return {detail::resident_storage(runtime, size * std::int64_t{sizeof(T)}), size};
}

template <class T>
T* address_of(const Buffer<T>& resident) {
  return reinterpret_cast<T*>(detail::place_of(*resident.storage()));
}

/// The same memory under another name. The runtime does not know that the two overlap.
template <class T>
Buffer<T> resident_part(Runtime& runtime, const Buffer<T>& resident, std::int64_t first, std::int64_t size) {
  constexpr std::int64_t bytes = sizeof(T);
  return {detail::part_of_storage(runtime, *resident.storage(), first * bytes, size * bytes), size};
}

/// This rank's share of a vector, which tasks use now by tile and now as a whole. Asking for one form orders
/// it after the uses of the other, which must then be asked for again.
template <class T>
class PartitionedVector {
 public:
  PartitionedVector() = default;
  /// It has no whole.
  explicit PartitionedVector(TiledVector<T> tiles) : tiles_(std::move(tiles)) {}
  PartitionedVector(Runtime& runtime, const Tiling& tiling, Buffer<T> resident)
      : whole_(std::move(resident)) {
    std::vector<Buffer<T>> tiles;
    tiles.reserve(tiling.tiles().size());
    for (const IndexRange tile : tiling.tiles()) {
      tiles.push_back(tile == tiling.share()
                          ? whole_
                          : resident_part(runtime, whole_, tile.begin - tiling.share().begin, tile.size()));
    }
    tiles_ = TiledVector(std::move(tiles));
  }

  [[nodiscard]] const TiledVector<T>& tiles() const {
    if (std::exchange(is_whole_, false)) detail::hand_on({whole_.storage().get()}, storages());
    return tiles_;
  }
  [[nodiscard]] const Buffer<T>& whole() const {
    if (!std::exchange(is_whole_, true)) detail::hand_on(storages(), {whole_.storage().get()});
    return whole_;
  }
  /// Whether that was asked for last.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  [[nodiscard]] std::vector<T> to_host() const {
    if (!is_whole_) return tiles_.to_host();
    const HostView values(read(whole_));
    return {values.begin(), values.end()};
  }

 private:
  [[nodiscard]] std::vector<detail::Storage*> storages() const {
    std::vector<detail::Storage*> all;
    all.reserve(tiles_.tile_count());
    for (const Buffer<T>& tile : tiles_.tiles()) all.push_back(tile.storage().get());
    return all;
  }

  TiledVector<T> tiles_;
  Buffer<T> whole_;
  mutable bool is_whole_ = false;
};

}  // namespace triga
