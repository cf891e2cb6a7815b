#pragma once

#include <cstddef>
#include <utility>

#include "runtime/codelet.hpp"

namespace triga::detail {

/// Calls `function` with the launch's arguments as the given types.
template <class... Parameters, class Function>
void unpack(const Launch& launch, Function function) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    function(launch.arguments[Index].template as<Parameters>()...);
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace triga::detail
