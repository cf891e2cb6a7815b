#include "runtime/machine/node.hpp"
#include <fmt/core.h>
#include <algorithm>
#include "runtime/comm/joint_warning.hpp"
#include "runtime/error.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::detail {
namespace {

void validate(const RuntimeOptions& options, const DriverLimits& limits) {
  if (options.cpus && (*options.cpus < 1 || *options.cpus > limits.cpu_workers)) {
    throw InputError(
        fmt::format("the number of CPU workers must be from 1 to {}, not {}; to use none, leave cpu "
                    "out of the devices",
                    limits.cpu_workers, *options.cpus));
  }
  for (const auto& budget : {options.memory, options.device_memory}) {
    if (budget && *budget < mebibyte) {
      throw InputError(
          fmt::format("a memory budget of {} is too small; the least is 1M", format_bytes(*budget)));
    }
  }
  instruction_set();
}

std::vector<Accelerator> survey(const RuntimeOptions& options, const DriverLimits& limits,
                                const CacheDirectory& cache, Environment& environment, Ranks& ranks) {
  std::vector<Accelerator> found;
  std::vector<std::string> warnings;
  ranks.together([&] {
    validate(options, limits);
    if (!options.rehearses && (options.simulated_node || ranks.is_simulated()))
      throw Error("a simulated machine can only make a dry run");
    const auto space = AddressSpace::measure();
    if (space && std::ranges::count(options.devices, DeviceKind::opencl) > 0)
      space->require(2 * opencl_compiler_bytes, "OpenCL");
    if (!options.simulated_node)
      found = find_accelerators(options.devices, limits, cache, environment, warnings);
  });
  warn_together(ranks, warnings);
  return found;
}

}  // namespace

Node::Node(const RuntimeOptions& options, const DriverLimits& limits, Ranks& ranks)
    : visible_accelerators(survey(options, limits, cache, environment, ranks)),
      placement(options.simulated_node
                    ? place_on(*options.simulated_node, options, ranks)
                    : place(options, topology, admitted_accelerators(visible_accelerators, options.devices),
                            limits.cpu_workers, ranks)) {}

}  // namespace triga::detail
