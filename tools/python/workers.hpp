#pragma once

#include "codelets/dense/shared_blas.hpp"
#include "runtime/guest.hpp"
#include "tools/python/conversions.hpp"

namespace triga::python {

/// Runs `work` without the GIL.
template <class Work>
auto compute(Work work) {
  const py::gil_scoped_release released;
  const dense::SingleThreadedBlas blas;
  return work();
}

/// The runtime that Python keeps between calls.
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

/// Each adds one solver to the module.
void bind_mdp(py::class_<Workers>& workers);
void bind_gemm(py::class_<Workers>& workers);
void bind_advect(py::class_<Workers>& workers);
void bind_hydro(py::class_<Workers>& workers);
void bind_solve(py::module_& module);

}  // namespace triga::python
