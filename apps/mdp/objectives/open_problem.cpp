#include "apps/mdp/objectives/open_problem.hpp"

#include <algorithm>

namespace triga::mdp {

Solution solve_open(Runtime& runtime, Model model, const Options& options, const ChoiceGraph& graph,
                    OpenProblem problem, const std::vector<std::int32_t>& settled_policy, Loops loops,
                    Journal* journal) {
  if (std::ranges::count(problem.settled, 0) == 0) {
    return {.values = std::vector<double>(settled_policy.size()),
            .policy = settled_policy,
            .relative_error_bound = 0};
  }
  Quotient quotient(graph, std::move(problem));
  Solution solution =
      solve_shortest_path(runtime, quotient.rewrite(runtime, std::move(model)), options, loops, journal);
  quotient.restore(solution, settled_policy);
  return solution;
}

}  // namespace triga::mdp
