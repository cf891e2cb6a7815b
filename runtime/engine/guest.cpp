#include "runtime/guest.hpp"

#include <starpu.h>

#include <atomic>
#include <cstdlib>
#include <memory>

#include "runtime/engine/engine.hpp"
#include "runtime/support/guest_mode.hpp"

namespace triga {
namespace {

// It is a fact about the process.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
constinit std::atomic<bool> has_been_guest = false;

}  // namespace

bool detail::is_guest() {
  return has_been_guest;
}

Runtime start_as_guest(const RuntimeOptions& options, std::optional<Communicator> communicator,
                       const std::function<void()>& load_libraries) {
  has_been_guest = true;
  // PoCL sets this when it is loaded.
  constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
  const auto usual_plugins = detail::variable(plugins);
  Runtime runtime(options, communicator ? std::make_shared<Ranks>(*communicator) : std::make_shared<Ranks>());
  load_libraries();
  // StarPU has read the settings by now.
  runtime.engine()->environment.restore();
  if (detail::variable(plugins) != usual_plugins)
    usual_plugins ? setenv(plugins, usual_plugins->c_str(), 1) : unsetenv(plugins);
  // StarPU would keep freed tiles for as long as the runtime lasts. Pinned memory is worth it.
  starpu_interface_vector_ops.dontcache = !options.memory && starpu_cuda_worker_get_count() == 0 ? 1 : 0;
  return runtime;
}

void keep_checkpoints_in(Runtime& runtime, std::optional<std::filesystem::path> folder,
                         std::optional<double> seconds) {
  runtime.engine()->options.checkpoint = std::move(folder);
  runtime.engine()->options.checkpoint_seconds = seconds;
}

Pause::Pause(const Runtime& runtime) {
  runtime.engine()->activity.wait_until_idle();
  starpu_pause();
}

Pause::~Pause() {
  starpu_resume();
}

}  // namespace triga
