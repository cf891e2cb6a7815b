#include "apps/mdp/iteration/dense_parts.hpp"

#include <algorithm>

#include "codelets/mdp/dense_sweep.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/partition.hpp"

namespace triga::mdp {

std::optional<DenseParts> DenseParts::allocate(Runtime& runtime, std::int64_t own_states,
                                               std::int64_t actions, std::int64_t states) {
  /// The warps that an H100 holds at once: 64 on each of 132 multiprocessors.
  constexpr std::int64_t enough_teams = 8448;
  /// A warp reads so many in about the time of another launch.
  constexpr std::int64_t least_entries = 8192;
  if (own_states >= enough_teams) return std::nullopt;
  // Several waves, so that the last one, which is not full, matters little.
  const std::int64_t parts = divide_up(4 * enough_teams, own_states);
  const std::int64_t each = std::max(actions / parts, divide_up(least_entries, states));
  if (each >= actions) return std::nullopt;
  const std::int64_t teams = own_states * divide_up(actions, each);
  return DenseParts{static_cast<std::int32_t>(each), runtime.allocate<double>(teams),
                    runtime.allocate<std::int32_t>(teams)};
}

void DenseParts::choose(Runtime& runtime, const Buffer<double>& y, const Buffer<std::int32_t>& chosen,
                        double bonus) const {
  runtime.submit(dense_choose, write(y), write(chosen), read(values), read(policy),
                 static_cast<std::int32_t>(y.size()), static_cast<std::int32_t>(values.size() / y.size()),
                 bonus);
}

}  // namespace triga::mdp
