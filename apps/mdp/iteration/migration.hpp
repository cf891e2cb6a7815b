#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "runtime/balance.hpp"
#include "runtime/tiled_vector.hpp"

namespace triga::mdp {

/// A new assignment of a model's tiles to the ranks. Tiles keep their states and their order. All calls are
/// collective.
class Migration {
 public:
  /// `work` is that of each of this rank's tiles.
  Migration(Runtime& runtime, const Tiling& tiling, std::span<const double> work,
            std::span<const double> speeds);

  [[nodiscard]] bool moves_any_tile() const;
  [[nodiscard]] const Tiling& tiling() const { return tiling_; }

  /// Takes a buffer for each of this rank's old tiles, and gives one for each of its new ones.
  template <class T>
  [[nodiscard]] std::vector<Buffer<T>> carry(const std::vector<Buffer<T>>& buffers) const {
    std::vector<std::int64_t> sizes;
    sizes.reserve(buffers.size());
    for (const Buffer<T>& buffer : buffers) sizes.push_back(buffer.size());
    sizes = runtime_.ranks().all_gather<std::int64_t>(sizes);
    const int here = runtime_.ranks().rank();
    std::vector<Buffer<T>> carried;
    auto own = buffers.begin();
    for (std::size_t tile = 0; tile < routes_.size(); ++tile) {
      const auto [from, to] = routes_[tile];
      Buffer<T> moved = hand_over(runtime_, from == here ? *own++ : Buffer<T>(), sizes[tile], from, to);
      if (to == here) carried.push_back(std::move(moved));
    }
    return carried;
  }

 private:
  struct Route {
    int from = 0;
    int to = 0;
  };

  Runtime& runtime_;
  Tiling tiling_;
  /// Of every rank's tiles, in order.
  std::vector<Route> routes_;
};

/// Collective. From a value for each index of this rank's share in one tiling to the same in another.
template <class T>
std::vector<T> reshare(Ranks& ranks, std::vector<T> values, const Tiling& from, const Tiling& to) {
  constexpr std::int64_t word_bytes = sizeof(std::int32_t);
  constexpr std::int64_t words = sizeof(T) / word_bytes;
  std::vector<std::vector<std::int32_t>> outgoing(static_cast<std::size_t>(ranks.count()));
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const std::int64_t begin = std::max(from.share().begin, to.share_of(rank).begin);
    const std::int64_t end = std::min(from.share().end, to.share_of(rank).end);
    if (begin >= end) continue;
    outgoing[rank].resize(static_cast<std::size_t>((end - begin) * words));
    std::memcpy(outgoing[rank].data(), &values[begin - from.share().begin], (end - begin) * sizeof(T));
  }
  values.resize(static_cast<std::size_t>(to.share().size()));
  auto* next = reinterpret_cast<std::byte*>(values.data());
  for (const auto& part : ranks.exchange(outgoing))
    next = std::ranges::copy(std::as_bytes(std::span(part)), next).out;
  return values;
}

}  // namespace triga::mdp
