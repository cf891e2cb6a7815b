#include "apps/mdp/array_model.hpp"
#include "apps/mdp/solve.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

py::dict solve_mdp(Workers& workers, const std::vector<py::array>& dense,
                   const std::vector<std::array<py::array, 3>>& sparse,
                   const std::optional<py::array>& rewards, const Packed<std::int32_t>& labelled,
                   const py::dict& settings) {
  mdp::Options options;
  take_choice(settings, "objective", options.objective);
  take_choice(settings, "method", options.method);
  take(settings, "horizon", options.horizon);
  take(settings, "discount", options.discount);
  take(settings, "minimize", options.minimize);
  take(settings, "tolerance", options.tolerance);
  take(settings, "max_iterations", options.max_iterations);
  take(settings, "policy_per_step", options.policy_per_step);
  mdp::validate(options);

  mdp::ArrayModel arrays{.needs_rewards = options.objective != mdp::Objective::reach,
                         .labelled = {span_of(labelled).begin(), span_of(labelled).end()}};
  std::vector<formats::MemoryArray> layers;
  layers.reserve(dense.size());
  for (const py::array& layer : dense) layers.push_back(view("P", layer));
  if (!layers.empty())
    arrays.dense = dense.front().ndim() == 3 ? formats::open_array(layers.front()) : open_stack("P", layers);
  for (const auto& [starts, indices, values] : sparse) {
    const std::string name = "P[" + std::to_string(arrays.sparse.size()) + "]";
    arrays.sparse.push_back({.rows = starts.size() - 1,
                             .columns = starts.size() - 1,
                             .row_index = numbers(name, starts),
                             .indices = numbers(name, indices),
                             .values = numbers(name, values)});
  }
  if (rewards) arrays.rewards = numbers("R", *rewards);

  Runtime& runtime = workers.ready(settings);
  mdp::Solution solution = compute([&] { return mdp::solve(runtime, mdp::load(runtime, arrays), options); });
  py::list steps;
  for (auto& step : solution.policy_per_step) steps.append(to_numpy(std::move(step)));
  return py::dict("values"_a = to_numpy(std::move(solution.values)),
                  "policy"_a = to_numpy(std::move(solution.policy)), "steps"_a = steps,
                  "iterations"_a = solution.iterations, "sweeps"_a = solution.sweeps,
                  "error_bound"_a = solution.error_bound, "converged"_a = solution.converged,
                  "resumed_from"_a = solution.resumed_from, "shortfall"_a = solution.shortfall,
                  "method"_a = static_cast<int>(solution.method));
}

}  // namespace

void bind_mdp(py::class_<Workers>& workers) {
  workers.def("solve_mdp", solve_mdp);
}

}  // namespace triga::python
