#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace triga::mdp {

/// Cuts the states of a sparse tile into groups of about equal work, for sweeps over all choices or over
/// those of any policy; see codelets/mdp/sparse_sweep.hpp. Returns each group's first state, and then the
/// number of states.
std::vector<std::int32_t> group_states(std::span<const std::int32_t> first_choice,
                                       std::span<const std::int32_t> first_transition, bool only_policy);

}  // namespace triga::mdp
