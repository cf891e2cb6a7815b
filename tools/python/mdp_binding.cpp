#include "apps/mdp/array_model.hpp"
#include "apps/mdp/solve.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

py::dict solve_mdp(Workers& workers, const std::vector<py::array>& dense,
                   const std::vector<std::array<py::array, 3>>& sparse,
                   const std::optional<py::array>& rewards,
                   const std::optional<std::array<py::array, 2>>& pairs, const Packed<std::int32_t>& labelled,
                   const py::dict& settings) {
  mdp::Options options;
  take_choice(settings, "objective", options.objective);
  take_choice(settings, "method", options.method);
  take(settings, "horizon", options.horizon);
  take(settings, "discount", options.discount);
  take(settings, "minimize", options.minimize);
  take(settings, "tolerance", options.tolerance);
  take(settings, "relative_tolerance", options.relative_tolerance);
  take(settings, "max_iterations", options.max_iterations);
  take(settings, "policy_per_step", options.policy_per_step);
  mdp::validate(options);

  mdp::ArrayModel arrays{.needs_rewards = options.objective != mdp::Objective::reach,
                         .labelled = {span_of(labelled).begin(), span_of(labelled).end()}};
  const auto name = settings["name"].cast<std::string>();
  arrays.layout = {.name = settings["is_named"].cast<bool>() ? std::string_view(name) : "",
                   .action_first_flag = "it as P=, or layout='action-first',",
                   .state_first_flag = "as Q=, or layout='state-first',"};
  if (!settings["layout"].is_none()) take_choice(settings, "layout", arrays.layout.given.emplace());
  take(settings, "has_weighted_rewards", arrays.has_weighted_rewards);
  std::vector<formats::MemoryArray> layers;
  layers.reserve(dense.size());
  for (const py::array& layer : dense) layers.push_back(view(name, layer));
  if (!layers.empty())
    arrays.dense =
        pairs || dense.front().ndim() == 3 ? formats::open_array(layers.front()) : open_stack(name, layers);
  for (const auto& [starts, indices, values] : sparse) {
    const std::string matrix = pairs ? name : name + "[" + std::to_string(arrays.sparse.size()) + "]";
    arrays.sparse.push_back({.rows = starts.size() - 1,
                             .columns = settings["states"].cast<std::int64_t>(),
                             .row_index = numbers(matrix, starts),
                             .indices = numbers(matrix, indices),
                             .values = numbers(matrix, values)});
  }
  if (rewards) arrays.rewards = numbers("R", *rewards);
  if (pairs) {
    arrays.s_indices = numbers("s_indices", pairs->front());
    arrays.a_indices = numbers("a_indices", pairs->back());
  }

  Runtime& runtime = workers.ready(settings);
  mdp::Solution solution = compute([&] { return mdp::solve(runtime, mdp::load(runtime, arrays), options); });
  py::list steps;
  for (auto& step : solution.policy_per_step) steps.append(to_numpy(std::move(step)));
  return py::dict(
      "values"_a = to_numpy(std::move(solution.values)), "policy"_a = to_numpy(std::move(solution.policy)),
      "steps"_a = steps, "iterations"_a = solution.iterations, "sweeps"_a = solution.sweeps,
      "error_bound"_a = solution.error_bound, "relative_error_bound"_a = solution.relative_error_bound,
      "converged"_a = solution.converged, "resumed_from"_a = solution.resumed_from,
      "shortfall"_a = solution.shortfall, "method"_a = static_cast<int>(solution.method));
}

}  // namespace

void bind_mdp(py::class_<Workers>& workers) {
  workers.def("solve_mdp", solve_mdp);
}

}  // namespace triga::python
