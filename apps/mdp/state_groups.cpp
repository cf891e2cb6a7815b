#include "apps/mdp/state_groups.hpp"

#include <algorithm>

#include "codelets/sparse/staged_rows.hpp"

namespace triga::mdp {

std::vector<std::int32_t> group_states(std::span<const std::int32_t> first_choice,
                                       std::span<const std::int32_t> first_transition, bool only_policy) {
  // Enough to repay the loads that find a group's rows.
  constexpr std::int64_t most_entries = 3 * staged_entries;
  const auto states = static_cast<std::int32_t>(first_choice.size() - 1);
  std::vector<std::int32_t> groups{0};
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  for (std::int32_t state = 0; state < states; ++state) {
    const std::int32_t own_rows = only_policy ? 1 : first_choice[state + 1] - first_choice[state];
    std::int32_t own_entries = 0;
    for (std::int32_t choice = first_choice[state]; choice < first_choice[state + 1]; ++choice) {
      const std::int32_t length = first_transition[choice + 1] - first_transition[choice];
      own_entries = only_policy ? std::max(own_entries, length) : own_entries + length;
    }
    if (rows > 0 && (rows + own_rows > staged_rows || entries + own_entries > most_entries)) {
      groups.push_back(state);
      rows = entries = 0;
    }
    rows += own_rows;
    entries += own_entries;
  }
  groups.push_back(states);
  return groups;
}

}  // namespace triga::mdp
