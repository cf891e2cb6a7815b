#include "runtime/tiled_vector.hpp"

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"

namespace triga::detail {

void settle_on_numa_node(Storage* storage, std::int64_t tile, std::int64_t tiles) {
  // Beside an accelerator, a vector's tasks follow the `Homes` of their other buffers.
  if (storage == nullptr || storage->engine().uses_affinity() || !storage->affinity().workers.empty()) return;
  storage->set_affinity({nullptr, tile, storage->engine().numa_workers(tile, tiles)});
}

}  // namespace triga::detail
