#pragma once

#include <cstdint>
#include <span>

#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

/// Moves a row's nonzero transitions to its front and returns them. A zero must not count as an edge.
inline Choice without_zeros(std::span<std::int32_t> successors, std::span<double> probabilities) {
  std::size_t count = 0;
  for (std::size_t entry = 0; entry < successors.size(); ++entry) {
    if (probabilities[entry] == 0) continue;
    successors[count] = successors[entry];
    probabilities[count++] = probabilities[entry];
  }
  return {successors.first(count), probabilities.first(count)};
}

}  // namespace triga::mdp
