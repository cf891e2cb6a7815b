#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/ranks.hpp"

/// Collective calls that give every rank one result, for which it hears from about log2 of the ranks. Values
/// are combined in rank order, in a tree, so an associative operation gives the same bits on any ranks. It
/// need not commute, and must not throw.
namespace triga {
namespace detail {

using CombineBytes = std::function<std::string(const std::string& earlier, const std::string& later)>;

std::string all_reduce_bytes(Ranks& ranks, std::string mine, const CombineBytes& combine);

}  // namespace detail

/// `add(earlier, later)` adds a list to that of the ranks before. Their lengths may differ.
template <class T, class Add>
std::vector<T> all_reduce_lists(Ranks& ranks, std::vector<T> mine, Add add) {
  static_assert(std::is_trivially_copyable_v<T>);
  if (ranks.count() == 1) {
    ranks.check();
    return mine;
  }
  const auto pack = [](const std::vector<T>& list) {
    return std::string(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T));
  };
  const auto unpack = [](const std::string& bytes) {
    std::vector<T> list(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(list.data()));
    return list;
  };
  return unpack(
      detail::all_reduce_bytes(ranks, pack(mine), [&](const std::string& earlier, const std::string& later) {
        std::vector<T> both = unpack(earlier);
        add(both, unpack(later));
        return pack(both);
      }));
}

/// Element by element, of lists that are as long on every rank.
template <class T, class Combine>
std::vector<T> all_reduce_each(Ranks& ranks, std::vector<T> mine, Combine combine) {
  return all_reduce_lists(ranks, std::move(mine), [&](std::vector<T>& earlier, const std::vector<T>& later) {
    std::ranges::transform(earlier, later, earlier.begin(), combine);
  });
}

/// `combine(earlier, later)` returns the two as one.
template <class T, class Combine>
T all_reduce(Ranks& ranks, const T& mine, Combine combine) {
  return all_reduce_each(ranks, std::vector<T>(1, mine), combine).front();
}

template <class T>
T min_over(Ranks& ranks, const T& mine) {
  return all_reduce(ranks, mine, std::ranges::min);
}

template <class T>
T max_over(Ranks& ranks, const T& mine) {
  return all_reduce(ranks, mine, std::ranges::max);
}

/// For real numbers, see `ExactSum`.
template <std::integral T>
T sum_over(Ranks& ranks, T mine) {
  return all_reduce(ranks, mine, std::plus{});
}

/// Rank 0's list.
template <class T>
std::vector<T> list_from_first(Ranks& ranks, std::vector<T> mine) {
  return all_reduce_lists(ranks, std::move(mine), [](const auto& /*earlier*/, const auto& /*later*/) {});
}

/// Rank 0's value.
template <class T>
T from_first(Ranks& ranks, const T& mine) {
  return list_from_first(ranks, std::vector<T>(1, mine)).front();
}

}  // namespace triga
