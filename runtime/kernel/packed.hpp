#pragma once

// Hands a plain struct to a task of several kernels, as its last arguments.

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "runtime/kernel/operand.hpp"

namespace triga {
namespace detail {
template <class T>
using Words = std::array<std::int64_t, sizeof(T) / sizeof(std::int64_t)>;
}

/// The size of `T` must be a multiple of 8.
template <class T>
void append_packed(std::vector<Operand>& operands, const T& value) {
  for (const std::int64_t word : std::bit_cast<detail::Words<T>>(value)) operands.emplace_back(word);
}

template <class T>
T unpack_last(const Launch& launch) {
  detail::Words<T> words{};
  std::ranges::transform(launch.arguments.last(words.size()), words.begin(), &Argument::as<std::int64_t>);
  return std::bit_cast<T>(words);
}

}  // namespace triga
