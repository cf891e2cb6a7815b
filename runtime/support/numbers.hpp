#pragma once

#include <cstdint>
#include <limits>

namespace triga {

inline constexpr std::int64_t kibibyte = 1024;
inline constexpr std::int64_t mebibyte = 1024 * kibibyte;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
/// The distance from 1 to the next double.
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

}  // namespace triga
