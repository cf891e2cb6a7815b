#include "apps/solve/accuracy.hpp"
#include "tools/python/factors.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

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

/// Returns x, its forward error if it was refined, and a warning or an empty string.
py::tuple substitute(Factors& factors, Workers& workers, const Packed<double>& b, bool transposes,
                     bool refines) {
  const auto transpose = transposes ? solve::Transpose::yes : solve::Transpose::no;
  const std::span<const double> vectors = span_of(b);
  solve::Solution solution = compute([&] {
    return factors.use(workers.awake(), [&](solve::Factorisation& it) {
      if (refines) return it.solve(vectors, transpose);
      solve::Solution one_pass{.x = {vectors.begin(), vectors.end()}};
      it.apply_inverse(one_pass.x, transpose);
      return one_pass;
    });
  });
  return py::make_tuple(to_numpy(std::move(solution.x)), solution.forward_error,
                        solve::lost_digits(solution.forward_error).value_or(""));
}

}  // namespace

void bind_solve(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> released;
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
