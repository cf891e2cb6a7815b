#pragma once

#include <functional>
#include <optional>

#include "runtime/runtime.hpp"

// For a library inside a process that is not ours, such as a Python interpreter.
namespace triga {

/// Starts a runtime that leaves the rest of the process as it was: the environment, the allocator's settings,
/// and the devices that other libraries and later runtimes can see. It does not start MPI, and without a
/// `communicator` it is one rank. `load_libraries` runs while the environment still holds Triga's settings.
///
/// A process that has called this must start every runtime with it.
Runtime start_as_guest(const RuntimeOptions& options, std::optional<Communicator> communicator,
                       const std::function<void()>& load_libraries);

/// Changes `RuntimeOptions::checkpoint` and its interval between two runs, which spares a new runtime.
void keep_checkpoints_in(Runtime& runtime, std::optional<std::filesystem::path> folder,
                         std::optional<double> seconds);

/// While this lives the workers do not wake at all. Nothing may be done with the runtime or its buffers.
class Pause {
 public:
  /// Waits for the tasks first.
  explicit Pause(const Runtime& runtime);
  ~Pause();
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
};

}  // namespace triga
