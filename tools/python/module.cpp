// triga._native. The package's Python code checks and converts the arguments, and makes every call here but
// `request_stop` from one thread.

#include "apps/sparse/options.hpp"
#include "runtime/interruption.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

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
  } catch (const sparse::SingularMatrix& error) {
    raise("SingularMatrixError", error);
  } catch (const sparse::NotPositiveDefinite& error) {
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
  py::class_<Workers> workers(module, "Workers");
  workers.def(py::init<const py::dict&>())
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
          released);
  bind_mdp(workers);
  bind_gemm(workers);
  bind_advect(workers);
  bind_hydro(workers);
  bind_solve(module);
}

}  // namespace triga::python
