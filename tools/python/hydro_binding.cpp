#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/solve.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

/// In the order of `hydro::Quantity`.
struct GasState {
  double time = 0;
  std::int64_t cycles = 0;
  std::array<std::vector<double>, 8> fields;
};

GasState gather(const hydro::Snapshot& snapshot) {
  GasState state{snapshot.time, snapshot.cycle};
  for (std::size_t index = 0; index < state.fields.size(); ++index) {
    const auto quantity = static_cast<hydro::Quantity>(index);
    std::vector<double>& field = state.fields.at(index);
    field.reserve(Box::of(snapshot.shape_of(quantity)).size() * components_of(quantity));
    for (const Box& slab : slabs_of(snapshot.shape_of(quantity))) {
      const std::vector<double> values = snapshot.gather(quantity, slab);
      field.insert(field.end(), values.begin(), values.end());
    }
  }
  return state;
}

/// `kind` says whether `source` is an example's name, a path or TOML.
py::dict simulate_gas(Workers& workers, const std::string& kind, const std::string& source,
                      const py::dict& settings) {
  std::optional<Index3> zones;
  std::optional<std::string> mesh;
  hydro::Options options;
  take(settings, "zones", zones);
  take(settings, "mesh", mesh);
  take(settings, "max_cycles", options.max_cycles);
  take(settings, "snapshots", options.keeps_series);
  if (zones) hydro::check_zones(*zones);

  Runtime& runtime = workers.ready(settings);
  hydro::Problem problem;
  std::vector<GasState> states;
  const hydro::Result result = compute([&] {
    problem = kind == "example" ? hydro::make_example(source, zones)
              : kind == "path"  ? hydro::read_problem(source, zones)
                                : hydro::parse_problem(source, "problem", zones);
    if (mesh) problem.motion = hydro::parse_mesh_motion(*mesh);
    return hydro::solve(runtime, problem, options, [&](const hydro::Snapshot& snapshot) {
      if (options.keeps_series || snapshot.is_last) states.push_back(gather(snapshot));
    });
  });
  py::list snapshots;
  for (GasState& state : states) {
    py::list fields;
    for (std::vector<double>& field : state.fields) fields.append(to_numpy(std::move(field)));
    snapshots.append(py::make_tuple(state.time, state.cycles, fields));
  }
  return py::dict("snapshots"_a = snapshots, "shape"_a = problem.zones, "mass_change"_a = result.mass_change,
                  "energy_change"_a = result.energy_change, "folded_zones"_a = result.folded_zones,
                  "relaxed_zones"_a = result.relaxed_zones, "resumed_from"_a = result.resumed_from,
                  "failure"_a = py::bytes(result.failure));
}

}  // namespace

void bind_hydro(py::class_<Workers>& workers) {
  workers.def("simulate_gas", simulate_gas);
}

}  // namespace triga::python
