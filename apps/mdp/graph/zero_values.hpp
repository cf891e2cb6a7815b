#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/mdp/model.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// Collective. Finds states whose greatest value is exactly 0, which no iteration could show: a policy can go
/// on from them for free, and none gains. `lower` and `upper` bound the value of every state. Without a
/// discount no policy may be able to loop for free. Gives each of this rank's states a choice that attains
/// the 0, or -1.
std::vector<std::int32_t> find_zero_values(Runtime& runtime, Model model, double discount,
                                           std::span<const double> lower, std::span<const double> upper);

}  // namespace triga::mdp
