// triga._native. The package's Python code checks and converts the arguments, and makes every call here but
// `request_stop` from one thread.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "apps/advect/readers/array_file.hpp"
#include "apps/advect/solve.hpp"
#include "apps/gemm/arrays.hpp"
#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/solve.hpp"
#include "apps/mdp/array_model.hpp"
#include "apps/mdp/solve.hpp"
#include "codelets/dense/shared_blas.hpp"
#include "runtime/guest.hpp"
#include "runtime/interruption.hpp"
#include "tools/python/factors.hpp"

namespace triga::python {
namespace {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Packed = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// Runs `work` without the GIL.
template <class Work>
auto compute(Work work) {
  const py::gil_scoped_release released;
  const dense::BlasLoan blas;
  return work();
}

/// A setting by name. `None` leaves `target` as it is.
template <class T>
void take(const py::dict& settings, const char* name, T& target) {
  if (settings.contains(name) && !settings[name].is_none()) target = settings[name].cast<T>();
}

template <class Enumeration>
void take_choice(const py::dict& settings, const char* name, Enumeration& target) {
  target = static_cast<Enumeration>(settings[name].cast<int>());
}

formats::MemoryArray view(const std::string& name, const py::array& array) {
  const auto spelling = array.dtype().attr("str").cast<std::string>();
  const auto type = formats::parse_number_type(spelling);
  if (!type) throw py::type_error(name + " has the type " + spelling + ", not a type of real numbers");
  return {name,
          static_cast<const char*>(array.data()),
          *type,
          {array.shape(), array.shape() + array.ndim()},
          {array.strides(), array.strides() + array.ndim()}};
}

formats::NumberArray numbers(const std::string& name, const py::array& array) {
  return formats::open_array(view(name, array));
}

template <class T>
std::span<const T> span_of(const Packed<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// The array takes the vector over.
template <class T>
py::array to_numpy(std::vector<T> values) {
  auto kept = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(
      kept.get(), [](void* it) { std::unique_ptr<std::vector<T>>{static_cast<std::vector<T>*>(it)}; });
  const std::vector<T>& owned = *kept.release();
  return py::array_t<T>(std::ssize(owned), owned.data(), owner);
}

struct Workers {
  explicit Workers(const py::dict& settings) {
    RuntimeOptions options{.devices = parse_devices(settings["devices"].cast<std::string>())};
    take(settings, "cpus", options.cpus);
    take(settings, "sched", options.scheduler);
    take(settings, "memory", options.memory);
    take(settings, "device_memory", options.device_memory);
    if (!settings["scratch"].is_none()) options.scratch = settings["scratch"].cast<std::string>();
    compute([&] { runtime.emplace(start_as_guest(options, std::nullopt, dense::preload_blas)); });
  }

  Runtime& awake() {
    pause.reset();
    return runtime.value();
  }

  /// For one call, which keeps checkpoints if its own `settings` say so.
  Runtime& ready(const py::dict& settings = {}) {
    std::optional<std::string> folder;
    std::optional<double> seconds;
    take(settings, "checkpoint", folder);
    take(settings, "checkpoint_every", seconds);
    keep_checkpoints_in(awake(), folder, seconds);
    return awake();
  }

  std::optional<Runtime> runtime;
  std::optional<Pause> pause;
};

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

void multiply(Workers& workers, const py::array& a, const py::array& b, const std::optional<py::array>& c,
              double alpha, double beta, py::array out) {
  gemm::Operands operands{.a = gemm::view_matrix(view("a", a)),
                          .b = gemm::view_matrix(view("b", b)),
                          .precision = static_cast<gemm::Precision>(out.itemsize())};
  if (c) operands.c = gemm::view_matrix(view("c", *c));
  const std::span result(static_cast<char*>(out.mutable_data()), out.nbytes());
  Runtime& runtime = workers.ready();
  const bool fortran_order = (out.flags() & py::array::c_style) == 0;
  compute([&] { gemm::multiply_into(runtime, std::move(operands), alpha, beta, result, fortran_order); });
}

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
                  "resumed_from"_a = result.resumed_from, "failure"_a = py::bytes(result.failure));
}

Factors make_factors(const py::dict& settings) {
  solve::Options options;
  take_choice(settings, "method", options.method);
  take_choice(settings, "ordering", options.ordering);
  take(settings, "pivot_threshold", options.pivot_threshold);
  take(settings, "tolerance", options.tolerance);
  take(settings, "accept_ill_conditioned", options.accepts_ill_conditioned);
  return Factors(options);
}

py::dict factor(Factors& factors, Workers& workers, const py::array& starts, const py::array& columns,
                const py::array& values, const std::optional<std::string>& saved) {
  std::array arrays{numbers("A", starts), numbers("A", columns), numbers("A", values)};
  const solve::Summary summary = compute([&] {
    factors.assign(arrays[0], arrays[1], arrays[2]);
    if (saved) factors.load(workers.awake(), *saved);
    return factors.use(workers.awake(), [](solve::Factorisation& it) { return it.summary(); });
  });
  return py::dict("method"_a = name_of(summary.method), "nnz"_a = summary.factor_nonzeros,
                  "negative_eigenvalues"_a = summary.negative_eigenvalues);
}

void save(Factors& factors, Workers& workers, const std::string& path) {
  compute([&] { factors.use(workers.awake(), [&](solve::Factorisation& it) { it.save(path); }); });
}

py::array substitute(Factors& factors, Workers& workers, const Packed<double>& b, bool transposes,
                     bool refines) {
  const auto transpose = transposes ? solve::Transpose::yes : solve::Transpose::no;
  const std::span<const double> vectors = span_of(b);
  return to_numpy(compute([&] {
    return factors.use(workers.awake(), [&](solve::Factorisation& it) {
      if (refines) return it.solve(vectors, transpose).x;
      std::vector<double> x(vectors.begin(), vectors.end());
      it.apply_inverse(x, transpose);
      return x;
    });
  }));
}

/// The classes are written in Python, and take the message as bytes: it may quote any file.
void translate(std::exception_ptr failure) {  // NOLINT(performance-unnecessary-value-param)
  const auto raise = [](const char* name, const std::exception& error) {
    const py::object message = py::module_::import("triga._errors").attr("reword")(py::bytes(error.what()));
    py::set_error(py::module_::import("triga._errors").attr(name), message);
  };
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const solve::SingularMatrix& error) {
    raise("SingularMatrixError", error);
  } catch (const solve::NotPositiveDefinite& error) {
    raise("NotPositiveDefiniteError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(translate);
  module.attr("version") = TRIGA_VERSION;
  module.def("request_stop", request_stop);
  module.def("withdraw_stop_request", withdraw_stop_request);
  module.def("parse_bytes", parse_bytes);
  module.def("keep_for_ever", [](const py::handle& object) { object.inc_ref(); });

  const py::call_guard<py::gil_scoped_release> released;
  py::class_<Workers>(module, "Workers")
      .def(py::init<const py::dict&>())
      .def("has_failed", [](Workers& it) { return it.awake().ranks().has_failed(); })
      .def("wake", [](Workers& it) { it.awake(); })
      .def(
          "pause", [](Workers& it) { it.pause.emplace(it.awake()); }, released)
      .def(
          "stop",
          [](Workers& it) {
            it.pause.reset();
            it.runtime.reset();
          },
          released)
      .def("solve_mdp", solve_mdp)
      .def("multiply", multiply)
      .def("transport", transport)
      .def("simulate_gas", simulate_gas);
  py::class_<Factors>(module, "Factors")
      .def(py::init(&make_factors))
      .def("factor", factor)
      .def("save", save)
      .def("substitute", substitute)
      .def("is_resident", &Factors::is_resident)
      .def("release", &Factors::release, released)
      .def("discard", &Factors::discard, released);
}

}  // namespace triga::python
