#include "apps/mdp/examples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "apps/mdp/readers/label_formula.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

constexpr std::int32_t usual_actions = 4;

/// SplitMix64 (Steele, Lea and Flood, 2014), which can start anywhere at no cost.
class Random {
 public:
  Random(std::uint64_t seed, std::int64_t stream)
      : state_(mix(mix(seed) + static_cast<std::uint64_t>(stream))) {}

  std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15); }
  /// In (0, 1].
  double uniform() { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U) + 1) * 0x1p-53; }

  void fill_distribution(std::span<double> probabilities) {
    double sum = 0;
    for (double& probability : probabilities) sum += probability = uniform();
    const double scale = 1 / sum;
    for (double& probability : probabilities) probability *= scale;
  }

 private:
  static std::uint64_t mix(std::uint64_t word) {
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111eb;
    return word ^ (word >> 31U);
  }

  std::uint64_t state_;
};

/// The forest of the MDP toolboxes: a state is the stand's age, and a fire resets it.
ModelInfo forest(const Example& example, ModelSink& sink) {
  if (example.states < 2) throw InputError("the forest needs at least 2 states");
  constexpr std::array fire_or_growth{0.1, 0.9};
  constexpr std::array certain{1.0};
  const auto oldest = static_cast<std::int32_t>(example.states - 1);
  const IndexRange share = sink.begin({example.states, 3 * example.states});
  sink.add_share(share, [&](IndexRange states, ModelSink& part) {
    for (auto age = static_cast<std::int32_t>(states.begin); age < states.end; ++age) {
      const std::array successors{0, std::min(age + 1, oldest)};
      const double timber = age == oldest ? 2 : std::min(age, 1);
      part.add_choice(age, {successors, fire_or_growth, age == oldest ? 4.0 : 0.0, 0});
      part.add_choice(age, {std::span(successors).first(1), certain, timber, 1});
    }
  });
  return {.action_names = {"wait", "cut"}};
}

ModelInfo dense(const Example& example, ModelSink& sink) {
  const std::int32_t actions = example.actions.value_or(usual_actions);
  const IndexRange share = sink.begin({.states = example.states, .dense_actions = actions});
  std::vector<double> row(static_cast<std::size_t>(example.states));
  std::vector<double> rewards;
  for (std::int64_t state = share.begin; state < share.end; ++state) {
    for (std::int64_t action = 0; action < actions; ++action) {
      Random random(example.seed, state * actions + action);
      random.fill_distribution(row);
      rewards.push_back(random.uniform());
      sink.add_block({{action, action + 1}, {state, state + 1}, {0, example.states}, row, {0, 0, 1}});
    }
  }
  sink.set_rewards(rewards);
  return {};
}

ModelInfo sparse(const Example& example, ModelSink& sink) {
  const std::int32_t actions = example.actions.value_or(usual_actions);
  constexpr int row_length = 8;
  const IndexRange share = sink.begin({example.states, example.states * actions * row_length});
  sink.add_share(share, [&](IndexRange states, ModelSink& part) {
    std::array<std::int32_t, row_length> successors{};
    std::array<double, row_length> probabilities{};
    for (std::int64_t state = states.begin; state < states.end; ++state) {
      for (std::int64_t action = 0; action < actions; ++action) {
        Random random(example.seed, state * actions + action);
        for (auto& successor : successors) {
          successor = static_cast<std::int32_t>(random.bits() % static_cast<std::uint64_t>(example.states));
        }
        random.fill_distribution(probabilities);
        part.add_choice(state, {successors, probabilities, random.uniform()});
      }
    }
  });
  return {};
}

/// Cells in rows. Each has a door to the north or the west, which connects them all, and some have both.
class Maze {
 public:
  enum Direction : std::uint8_t { north, east, south, west };

  explicit Maze(const Example& example)
      : cells_(example.states),
        width_(static_cast<std::int64_t>(std::ceil(std::sqrt(static_cast<double>(cells_))))),
        seed_(example.seed) {}

  /// Where a step leads: a wall leaves the walker in place.
  [[nodiscard]] std::int32_t step(std::int64_t cell, int direction) const {
    const std::int64_t stride = direction == north || direction == south ? width_ : 1;
    const std::int64_t next = direction == north || direction == west ? cell - stride : cell + stride;
    const bool open = next >= 0 && next < cells_ && has_door(std::max(cell, next), stride == width_);
    return static_cast<std::int32_t>(open ? next : cell);
  }

 private:
  [[nodiscard]] bool has_door(std::int64_t cell, bool northward) const {
    if (cell < width_) return !northward;
    if (cell % width_ == 0) return northward;
    const double draw = Random(seed_, cell).uniform();
    return northward ? draw < 0.65 : draw > 0.35;
  }

  std::int64_t cells_;
  std::int64_t width_;
  std::uint64_t seed_;
};

ModelInfo maze(const Example& example, ModelSink& sink) {
  constexpr std::array ahead_or_aside{0.8, 0.1, 0.1};
  constexpr std::array certain{1.0};
  const Maze layout(example);
  const std::array goal{static_cast<std::int32_t>(example.states - 1)};
  const IndexRange share = sink.begin({example.states, 12 * example.states});
  sink.add_share(share, [&](IndexRange states, ModelSink& part) {
    for (std::int64_t cell = states.begin; cell < states.end; ++cell) {
      for (int direction = 0; direction < 4; ++direction) {
        const std::array successors{layout.step(cell, direction), layout.step(cell, (direction + 1) % 4),
                                    layout.step(cell, (direction + 3) % 4)};
        part.add_choice(cell, cell == goal[0] ? Choice{goal, certain, 0, direction}
                                              : Choice{successors, ahead_or_aside, 1, direction});
      }
    }
  });
  return {.labelled = {goal[0]}, .action_names = {"north", "east", "south", "west"}, .minimize = true};
}

}  // namespace

ModelInfo generate(const Example& example, ModelSink& sink) {
  const bool is_random = example.name == "dense" || example.name == "random";
  if (!is_random && example.name != "forest" && example.name != "maze") {
    throw InputError(
        fmt::format("'{}' is not an example; there are forest, dense, random and maze", example.name));
  }
  if (example.states < 1 || example.states > max_states) {
    throw InputError(fmt::format("an example has from 1 to {} states, not {}", max_states, example.states));
  }
  if (example.actions && !is_random)
    throw InputError(fmt::format("the {} has a fixed number of actions", example.name));
  if (example.actions && (*example.actions < 1 || *example.actions > 1'000'000)) {
    throw InputError(fmt::format("an example has from 1 to 1000000 actions, not {}", *example.actions));
  }
  const auto goal = [&](const std::string& label) {
    if (example.name == "maze" && label == "goal")
      return std::vector{static_cast<std::int32_t>(example.states - 1)};
    throw InputError(fmt::format("the example has no label '{}'; only the maze has one, 'goal'", label));
  };
  std::vector<std::int32_t> labelled;
  if (example.label) labelled = LabelFormula(*example.label).evaluate(example.states, goal);
  if (example.name == "forest") return forest(example, sink);
  if (example.name == "maze") {
    ModelInfo info = maze(example, sink);
    if (example.label) info.labelled = std::move(labelled);
    return info;
  }
  return example.name == "dense" ? dense(example, sink) : sparse(example, sink);
}

}  // namespace triga::mdp
