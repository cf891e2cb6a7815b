#include "runtime/engine/starpu/capabilities.hpp"
#include <fmt/format.h>
#include <starpu.h>
#include <algorithm>
#include <array>
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

/// These need tasks that span several cores, or set-up calls by one kind of program. Otherwise they abort or
/// hang.
constexpr std::array<std::string_view, 5> unfit_schedulers{"pheft", "graph_test", "modular-gemm",
                                                           "modular-heteroprio", "modular-heteroprio-heft"};

void validate_scheduler(const std::string& name) {
  const auto known = scheduler_names();
  if (std::ranges::count(known, name) > 0) return;
  throw InputError(
      fmt::format("'{}' is not a scheduler{}; there are: {}", name,
                  std::ranges::count(unfit_schedulers, name) > 0 ? " for general task graphs" : "",
                  fmt::join(known, ", ")));
}

}  // namespace

DriverLimits driver_limits() {
  DriverLimits limits{.cpu_workers = STARPU_MAXCPUS,
                      .cuda_devices = STARPU_MAXCUDADEVS,
                      .opencl_devices = STARPU_MAXOPENCLDEVS};
#ifdef STARPU_SKIPS_UNUSED_CUDA
  // Only our own build does.
  limits.skips_unused_cuda = true;
#endif
  return limits;
}

std::string choose_scheduler(const RuntimeOptions& options, const Placement& placement, Ranks& ranks) {
  // Work stealing costs least, and is enough while all workers are alike.
  const char* usual = placement.accelerators.empty() ? "lws" : "dmdas";
  std::string name = options.scheduler.value_or(variable("STARPU_SCHED").value_or(usual));
  ranks.together([&] { validate_scheduler(name); });
  return name;
}

bool heeds_worker_lists(const std::string& scheduler) {
  return scheduler == "lws" || scheduler == "eager" || scheduler.starts_with("dmda");
}

}  // namespace triga::detail

std::vector<std::string> triga::scheduler_names() {
  std::vector<std::string> names;
  for (auto* const* policy = starpu_sched_get_predefined_policies(); *policy != nullptr; ++policy) {
    if (std::ranges::count(detail::unfit_schedulers, (*policy)->policy_name) == 0)
      names.emplace_back((*policy)->policy_name);
  }
  return names;
}
