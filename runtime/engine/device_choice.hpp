#pragma once

#include "runtime/options.hpp"

namespace triga {

/// For work that a core does far better by itself than through OpenCL. If `options` name both the CPU and
/// OpenCL, and every OpenCL device is itself a CPU, this takes OpenCL out so that it does not occupy a core.
/// It returns whether it did, and throws `InputError` if a named kind is absent. Call it before making the
/// `Runtime`.
bool leave_out_opencl_on_cpus(RuntimeOptions& options);

}  // namespace triga
