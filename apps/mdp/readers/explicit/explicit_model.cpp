#include <optional>
#include <vector>

#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/explicit/reward_files.hpp"
#include "apps/mdp/readers/explicit/state_files.hpp"
#include "apps/mdp/readers/explicit/transition_file.hpp"
#include "apps/mdp/readers/explicit/transition_rewards.hpp"
#include "apps/mdp/readers/labels.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

/// Reads labels and state names into `info`, and picks the reward files.
RewardFiles read_companions(const ReadOptions& options, TransitionFile& transitions, ModelInfo& info) {
  try {
    const std::int64_t states = transitions.header().states;
    Labels labels(options);
    labels.read_companion(states, info);
    labels.apply(info, states, describe_label_file(options));
    if (options.needs_names) {
      const auto files = with_extension(companions_of(options.path, Companion::states), options.path, ".sta");
      if (const auto path = one_of_equal_files(files, "")) info.state_names = read_state_names(*path, states);
    }
    return options.needs_rewards ? choose_reward_files(options, info) : RewardFiles{};
  } catch (const InputError&) {
    // A fault in the model itself comes first, as far as it can be found without a wait.
    int choices_left = 100'000;
    while (choices_left > 0 && transitions.next() != nullptr) --choices_left;
    throw;
  }
}

}  // namespace

ModelInfo read_explicit_model(const ReadOptions& options, ModelSink& sink) {
  TransitionFile transitions(options.path, options.needs_names);
  const ExplicitHeader& header = transitions.header();
  ModelInfo info;
  const RewardFiles files = read_companions(options, transitions, info);

  const IndexRange kept = sink.begin({.states = header.states, .transitions = header.transitions});
  std::vector<double> state_rewards;
  if (files.states) state_rewards = read_state_rewards(*files.states, header, kept);
  std::optional<TransitionRewards> transition_rewards;
  if (files.transitions) transition_rewards.emplace(*files.transitions, header, kept);
  const auto state_reward = [&](std::int64_t state) {
    return files.states && kept.contains(state) ? state_rewards[state - kept.begin] : 0.0;
  };

  DeadEnds dead_ends;
  std::int32_t unseen = 0;
  const auto add_dead_ends_before = [&](std::int64_t end) {
    for (; unseen < end; ++unseen) dead_ends.add(unseen, state_reward(unseen), kept, sink);
  };
  while (TextChoice* const choice = transitions.next()) {
    add_dead_ends_before(choice->state);
    unseen = choice->state + 1;
    if (!kept.contains(choice->state)) continue;
    const double transition_reward = transition_rewards ? transition_rewards->expected(*choice) : 0;
    choice->pass_to(sink, state_reward(choice->state) + transition_reward, transition_reward);
  }
  if (transition_rewards) transition_rewards->finish();
  add_dead_ends_before(header.states);

  dead_ends.add_note(info);
  info.action_names = transitions.action_names();
  return info;
}

}  // namespace triga::mdp
