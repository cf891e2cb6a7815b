#include "apps/mdp/graph/end_components.hpp"

#include <algorithm>

#include "apps/mdp/graph/strong_components.hpp"

namespace triga::mdp {

EndComponents find_end_components(const Model& model, const ChoiceGraph& graph, ChoiceSet candidates,
                                  StateSet excluded) {
  ChoiceSet waiting(candidates.size());
  for (std::int64_t state = graph.share().begin; state < graph.share().end; ++state) {
    const IndexRange own = graph.choices_of(state);
    for (std::int64_t choice = own.begin; choice < own.end; ++choice) {
      const bool may_stay = candidates[choice] && excluded[state] == 0 && !graph.stopping()[choice];
      waiting[choice] = may_stay && graph.waiting()[choice];
      candidates[choice] = may_stay && !graph.waiting()[choice];
    }
  }
  const StateSet nobody(excluded.size());
  std::vector<std::int32_t> component;
  for (bool has_split = true; has_split; has_split = graph.ranks().any(has_split)) {
    graph.attract_by_all(excluded, candidates, nobody);
    if (std::ranges::count(excluded, 0) == 0) return {{}, std::move(waiting)};
    component = strong_components(model, candidates, graph.ranks());

    has_split = false;
    std::size_t number = 0;
    visit_choices(model, [&](std::int32_t state, std::int32_t /*index*/, const Choice& choice) {
      const auto leaves = [&](std::int32_t successor) { return component[successor] != component[state]; };
      if (candidates[number] && std::ranges::any_of(choice.successors, leaves)) {
        candidates[number] = false;
        has_split = true;
      }
      ++number;
    });
  }
  for (std::size_t state = 0; state < excluded.size(); ++state) {
    if (excluded[state] != 0) component[state] = EndComponents::none;
  }
  for (std::size_t number = 0; number < waiting.size(); ++number) {
    if (waiting[number]) candidates[number] = true;
  }
  return {std::move(component), std::move(candidates)};
}

}  // namespace triga::mdp
