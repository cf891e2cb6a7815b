#include "runtime/guest.hpp"

#include <starpu.h>

#include <cstdlib>
#include <memory>

#include "runtime/engine/engine.hpp"
#include "runtime/support/guest_mode.hpp"

namespace triga {

Runtime start_as_guest(const RuntimeOptions& options, std::optional<Communicator> communicator,
                       const std::function<void()>& load_libraries) {
  detail::become_guest();
  // PoCL sets this when it is loaded.
  constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
  const auto usual_plugins = detail::variable(plugins);
  Runtime runtime(options, communicator ? std::make_shared<Ranks>(*communicator) : std::make_shared<Ranks>());
  load_libraries();
  // StarPU has read the settings by now.
  runtime.engine()->restore_environment();
  if (detail::variable(plugins) != usual_plugins)
    usual_plugins ? setenv(plugins, usual_plugins->c_str(), 1) : unsetenv(plugins);
  // StarPU would keep freed tiles for as long as the runtime lasts. A CUDA GPU's memory is worth it.
  starpu_interface_vector_ops.dontcache = !options.memory && starpu_cuda_worker_get_count() == 0 ? 1 : 0;
  return runtime;
}

void keep_checkpoints_in(Runtime& runtime, std::optional<std::filesystem::path> folder,
                         std::optional<double> seconds) {
  runtime.engine()->keep_checkpoints_in(std::move(folder), seconds);
}

Pause::Pause(const Runtime& runtime) {
  runtime.engine()->backend().wait_until_at_most(0);
  starpu_pause();
}

Pause::~Pause() {
  starpu_resume();
}

}  // namespace triga
