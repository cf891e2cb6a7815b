#include "apps/mdp/fingerprint.hpp"

#include <array>
#include <atomic>
#include <numeric>

#include "runtime/checksum.hpp"
#include "runtime/host_task.hpp"

namespace triga::mdp {
namespace {

using Indices = std::span<const std::int32_t>;
using Numbers = std::span<const double>;

/// Offsets count from the start of their tile, so it is the lengths between them that are summed.
std::uint64_t checksum_of_lengths(Indices offsets, std::uint64_t seed) {
  std::vector<std::int32_t> lengths(offsets.size());
  std::adjacent_difference(offsets.begin(), offsets.end(), lengths.begin());
  return checksum(std::span(lengths).subspan(1), seed);
}

/// Adds to `sum` a checksum for each block of states, since every tiling keeps those whole.
void submit_checksums(Runtime& runtime, const Model& model, std::size_t index,
                      std::atomic<std::uint64_t>& sum) {
  const Tile& tile = model.tiles[index];
  const IndexRange states = model.tiling.tiles()[index];
  const auto dense = [&sum, states](Numbers probability, Numbers reward) {
    for (std::int64_t state = 0; state < states.size(); ++state) {
      std::uint64_t chain = states.begin + state;
      for (const Numbers all : {probability, reward}) {
        const std::size_t each = all.size() / states.size();
        chain = checksum(all.subspan(state * each, each), chain);
      }
      sum += chain;
    }
  };
  if (model.dense_actions > 0)
    return submit_on_host(runtime, dense, read(tile.probability), read(tile.reward));

  const auto sparse = [&sum, states, block = model.tiling.block_size()](
                          Indices first_choice, Indices first_transition, Indices successor,
                          Numbers probability, Numbers reward) {
    for (std::int64_t state = 0; state < states.size(); state += block) {
      const Indices choices = first_choice.subspan(state, std::min(block, states.size() - state) + 1);
      const Indices rows = first_transition.subspan(choices.front(), choices.back() - choices.front() + 1);
      std::uint64_t chain = checksum_of_lengths(rows, checksum_of_lengths(choices, states.begin + state));
      chain = checksum(successor.subspan(rows.front(), rows.back() - rows.front()), chain);
      chain = checksum(probability.subspan(rows.front(), rows.back() - rows.front()), chain);
      sum += checksum(reward.subspan(choices.front(), rows.size() - 1), chain);
    }
  };
  submit_on_host(runtime, sparse, read(tile.first_choice), read(tile.first_transition), read(tile.successor),
                 read(tile.probability), read(tile.reward));
}

}  // namespace

Fingerprint fingerprint_of(Runtime& runtime, const Model& model, const Options& options, bool normalises) {
  std::atomic<std::uint64_t> sum = 0;
  submit_and_wait(runtime, [&] {
    for (std::size_t tile = 0; tile < model.tiles.size(); ++tile) submit_checksums(runtime, model, tile, sum);
  });
  const auto sums = runtime.ranks().from_each(sum.load());
  std::vector<double> initial;
  for (const auto& [state, probability] : model.info.initial)
    initial.insert(initial.end(), {static_cast<double>(state), probability});

  // Naming every member makes a new one an error here.
  const auto& [objective, horizon, discount, minimize, method, tolerance, relative_tolerance, max_iterations,
               policy_per_step] = options;
  Fingerprint print;
  print.add("number of states", model.states())
      .add_checksum("transitions or rewards", std::reduce(sums.begin(), sums.end()))
      .add_checksum("labelled states", checksum(std::span(model.info.labelled)))
      .add_checksum("initial states", checksum(std::span(initial)))
      .add("objective",
           std::array{"reward", "reach", "until", "total"}.at(static_cast<std::size_t>(objective)))
      .add("discount", discount)
      .add("aim", minimize ? "the minimum" : "the maximum");
  if (normalises) print.add("treatment of rows", "normalised");
  if (horizon) return print.add("horizon", *horizon).add("policy-per-step option", policy_per_step);
  if (max_iterations) print.add("iteration limit", *max_iterations);
  const auto [absolute, relative] = tolerances_of(options);
  if (absolute) print.add("tolerance", *absolute);
  if (relative) print.add("tolerance for relative errors", *relative);
  return print.add("method", std::array{"auto", "value", "policy"}.at(static_cast<std::size_t>(method)));
}

Fingerprint earlier_fingerprint(Fingerprint print) {
  return print.remove("treatment of rows").remove("tolerance for relative errors");
}

}  // namespace triga::mdp
