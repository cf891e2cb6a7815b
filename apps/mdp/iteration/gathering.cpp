#include "apps/mdp/iteration/gathering.hpp"

#include <algorithm>
#include <utility>

namespace triga::mdp {
namespace {

void renumber_successors(Runtime& runtime, Model& model, const std::vector<std::int32_t>& numbers) {
  for (Tile& tile : model.tiles) {
    const auto old = std::exchange(tile.successor, runtime.allocate<std::int32_t>(tile.successor.size()));
    std::ranges::transform(HostView(read(old)), HostView(write(tile.successor)).begin(),
                           [&](std::int32_t state) { return numbers[static_cast<std::size_t>(state)]; });
  }
}

}  // namespace

std::shared_ptr<const GatherPlan> plan_gathering(Runtime& runtime, Model& model) {
  if (model.dense_actions > 0 || runtime.ranks().count() == 1)
    return std::make_shared<GatherPlan>(runtime, model.tiling);
  std::vector<bool> needed(static_cast<std::size_t>(model.states()));
  for (const Tile& tile : model.tiles) {
    for (const std::int32_t successor : HostView(read(tile.successor)))
      needed[static_cast<std::size_t>(successor)] = true;
  }
  auto plan = std::make_shared<GatherPlan>(runtime, model.tiling, std::move(needed));
  if (plan->size() == model.states()) return plan;

  renumber_successors(runtime, model, plan->positions());
  return plan;
}

void restore_successors(Runtime& runtime, Model& model, const GatherPlan& plan) {
  if (plan.size() == model.states()) return;
  std::vector<std::int32_t> states;
  const auto positions = plan.positions();
  for (std::int32_t state = 0; state < model.states(); ++state) {
    if (positions[static_cast<std::size_t>(state)] >= 0) states.push_back(state);
  }
  renumber_successors(runtime, model, states);
}

}  // namespace triga::mdp
