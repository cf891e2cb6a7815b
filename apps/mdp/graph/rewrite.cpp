#include "apps/mdp/graph/rewrite.hpp"

#include <cmath>
#include <numeric>

#include "apps/mdp/model_builder.hpp"

namespace triga::mdp {

Model make_sparse(Runtime& runtime, Model model) {
  if (model.dense_actions == 0) return model;
  const StateSet all(static_cast<std::size_t>(model.states()), 1);
  return keep_rows_of(runtime, std::move(model), all);
}

Model keep_rows_of(Runtime& runtime, Model model, const StateSet& states) {
  const Choice left_out{.reward = -std::numeric_limits<double>::infinity()};
  ModelBuilder builder(runtime);
  builder.begin_like(model);
  ModelInfo info = std::move(model.info);
  if (model.dense_actions == 0) {
    consume_choices(std::move(model), [&](std::int32_t state, std::int32_t index, const Choice& choice) {
      if (states[state] != 0 || index == 0) builder.add_choice(state, states[state] != 0 ? choice : left_out);
    });
    return builder.finish(std::move(info));
  }

  std::vector<std::int32_t> successors;
  std::vector<double> probabilities;
  for (std::size_t index = 0; index < model.tiles.size(); ++index) {
    const Tile tile = std::exchange(model.tiles[index], {});
    const HostView probability(read(tile.probability));
    const HostView reward(read(tile.reward));
    for (std::int64_t row = 0; row < tile.reward.size(); ++row) {
      const std::int64_t state = model.tiling.tiles()[index].begin + row / model.dense_actions;
      if (states[state] == 0) {
        if (row % model.dense_actions == 0) builder.add_choice(state, left_out);
        continue;
      }
      successors.clear();
      probabilities.clear();
      for (std::int32_t successor = 0; successor < model.states(); ++successor) {
        const double entry = probability[row * model.states() + successor];
        if (entry == 0) continue;
        successors.push_back(successor);
        probabilities.push_back(entry);
      }
      builder.add_choice(state, {successors, probabilities, reward[row]});
    }
  }
  return builder.finish(std::move(info));
}

Model stop_at_goal(Runtime& runtime, Model model, const StateSet& goal, bool minimize) {
  const double forbidden = (minimize ? 1 : -1) * std::numeric_limits<double>::infinity();
  ModelBuilder builder(runtime);
  builder.begin_like(model);
  std::vector<double> probabilities;
  consume_choices(std::move(model), [&](std::int32_t state, std::int32_t /*index*/, const Choice& choice) {
    if (std::isinf(choice.reward) || goal[state] != 0) {
      builder.add_choice(state, {.reward = std::isinf(choice.reward) ? forbidden : 1});
      return;
    }
    probabilities.assign(choice.probabilities.begin(), choice.probabilities.end());
    const double sum = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
    for (double& probability : probabilities) probability /= sum;
    builder.add_choice(state, {choice.successors, probabilities});
  });
  return builder.finish();
}

}  // namespace triga::mdp
