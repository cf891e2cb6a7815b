#include "apps/advect/readers/array_file.hpp"
#include "apps/advect/solve.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

/// Each snapshot goes into the next part of `out`.
py::dict transport(Workers& workers, const py::array& psi, const std::vector<py::array>& courant,
                   const std::optional<py::array>& g_factor, const std::vector<int>& boundaries,
                   const py::dict& settings, py::array out) {
  advect::Options options{.single_precision = out.itemsize() == sizeof(float)};
  take(settings, "steps", options.steps);
  take(settings, "substep", options.substep);
  take(settings, "snapshot_every", options.snapshot_every);
  take(settings, "iterations", options.scheme.iterations);
  take(settings, "nonoscillatory", options.scheme.nonoscillatory);
  take(settings, "infinite_gauge", options.scheme.infinite_gauge);
  take(settings, "variable_sign", options.scheme.variable_sign);
  take(settings, "divergent_flow", options.scheme.divergent_flow);

  advect::Problem problem{.source = "advect", .dimensions = static_cast<int>(psi.ndim())};
  problem.tracers.push_back({"psi", advect::from_numpy(numbers("psi", psi))});
  problem.tracers[0].form = static_cast<advect::Form>(settings["form"].cast<int>());
  take(settings, "inflow", problem.tracers[0].inflow);
  if (g_factor) problem.g_factor = advect::from_numpy(numbers("g_factor", *g_factor));
  advect::WindRecord& wind = problem.winds.emplace_back();
  for (int axis = 0; axis < problem.dimensions; ++axis) {
    problem.shape.at(axis) = psi.shape(axis);
    problem.boundaries.at(axis) = static_cast<advect::Boundary>(boundaries.at(axis));
    wind.courant.push_back(
        advect::from_numpy(numbers("courant[" + std::to_string(axis) + "]", courant.at(axis))));
  }

  void* const memory = out.mutable_data();
  const auto keep = [&](const advect::Snapshot& snapshot) {
    std::int64_t at =
        options.snapshot_every ? divide_up(snapshot.step, *options.snapshot_every) * problem.cells() : 0;
    for (const Box& slab : slabs_of(problem.shape)) {
      const std::vector<double> values = snapshot.gather(0, slab);
      if (options.single_precision) {
        std::ranges::copy(values, static_cast<float*>(memory) + at);
      } else {
        std::ranges::copy(values, static_cast<double*>(memory) + at);
      }
      at += slab.size();
    }
  };
  Runtime& runtime = workers.ready(settings);
  const advect::Result result = compute([&] { return advect::solve(runtime, problem, options, keep); });
  return py::dict("mass_change"_a = result.tracers.at(0).mass_change, "courant"_a = result.courant,
                  "resumed_from"_a = result.resumed_from, "substeps"_a = result.substeps);
}

}  // namespace

void bind_advect(py::class_<Workers>& workers) {
  workers.def("transport", transport);
}

}  // namespace triga::python
