#include "apps/mdp/graph/zero_values.hpp"

#include <cmath>

#include "apps/mdp/graph/rewrite.hpp"
#include "apps/mdp/row_sum.hpp"

namespace triga::mdp {
namespace {

bool surely_loses(const Choice& choice, double discount, std::span<const double> upper) {
  double value = choice.reward;
  double size = std::abs(choice.reward);
  for (std::size_t i = 0; i < choice.successors.size(); ++i) {
    const double term = discount * choice.probabilities[i] * upper[choice.successors[i]];
    value += term;
    size += std::abs(term);
  }
  return value < -static_cast<double>(4 * choice.successors.size() + 8) * unit_roundoff * size;
}

}  // namespace

std::vector<std::int32_t> find_zero_values(Runtime& runtime, Model model, double discount,
                                           std::span<const double> lower, std::span<const double> upper) {
  StateSet doubtful(lower.size());
  StateSet may_gain(lower.size());
  for (std::size_t state = 0; state < lower.size(); ++state) {
    doubtful[state] = lower[state] <= 0 && upper[state] >= 0 ? 1 : 0;
    may_gain[state] = lower[state] > 0 ? 1 : 0;
  }
  const Model rows = keep_rows_of(runtime, std::move(model), doubtful);
  const ChoiceGraph graph(rows, runtime.ranks());

  ChoiceSet tempting;
  ChoiceSet free;
  std::vector<std::int32_t> earning;
  visit_choices(rows, [&](std::int32_t state, std::int32_t /*index*/, const Choice& choice) {
    tempting.push_back(std::isfinite(choice.reward) && !surely_loses(choice, discount, upper));
    free.push_back(choice.reward == 0);
    if (tempting.back() && choice.reward > 0) earning.push_back(state);
  });
  for (const std::int32_t state : runtime.ranks().all_gather<std::int32_t>(earning)) may_gain[state] = 1;
  graph.attract_by_some(may_gain, tempting);

  StateSet nonzero = std::move(may_gain);
  graph.attract_by_all(nonzero, free, StateSet(nonzero.size()));
  std::vector<std::int32_t> choices;
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state)
    choices.push_back(nonzero[state] != 0 ? -1 : graph.first_of(state, free));
  return choices;
}

}  // namespace triga::mdp
