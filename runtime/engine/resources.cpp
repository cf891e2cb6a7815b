#include "runtime/engine/resources.hpp"

#include <algorithm>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/starpu/spill.hpp"
#include "runtime/runtime.hpp"

namespace triga {

Resources resources_of(const Runtime& runtime) {
  const detail::Engine& engine = *runtime.engine();
  // StarPU takes its limits in whole mebibytes.
  const auto usable = [](std::int64_t budget) { return (budget >> 20 << 20) / 100 * 85; };
  Resources resources{.workers = static_cast<int>(engine.workers().size()),
                      .resident_bytes = usable(engine.placement().memory),
                      .tile_bytes = engine.options().tile_bytes,
                      .scratch = detail::scratch_parent(engine.options()),
                      .checkpoint = engine.options().checkpoint};
  resources.task_bytes = resources.resident_bytes / resources.workers;
  for (const auto& device : engine.placement().accelerators) {
    // The other half holds what is on its way in or out, and a vendor library's work space.
    resources.task_bytes = std::min(resources.task_bytes, usable(device.memory) / 2);
  }
  return resources;
}

}  // namespace triga
