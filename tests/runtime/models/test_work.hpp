#pragma once

#include "runtime/models/performance_model.hpp"

namespace triga::detail {

inline constexpr NominalRates rates{.flops_per_second = 1e9, .bytes_per_second = 1e8};
inline constexpr Work megabyte{.bytes = 1e6};

}  // namespace triga::detail
