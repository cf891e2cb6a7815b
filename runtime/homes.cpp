#include "runtime/homes.hpp"

#include "runtime/detail/engine.hpp"
#include "runtime/detail/home_plan.hpp"
#include "runtime/detail/storage.hpp"
#include "runtime/error.hpp"

namespace triga {

Homes::Homes(Runtime& runtime, std::int64_t tiles, double tile_bytes) : tiles_(tiles) {
  const detail::Engine& engine = *runtime.engine();
  // Another policy is asked for to see what it does.
  if (!engine.placement.accelerators.empty() && engine.workers.size() > 1 && runtime.scheduler() == "dmdas")
    plan_ = std::make_shared<detail::HomePlan>(engine.workers, tiles, tile_bytes);
}

void Homes::settle(detail::Storage& storage, std::int64_t tile) const {
  if (tile < 0 || tile >= tiles_) throw Error("a buffer cannot settle at a tile that is not in the row");
  const detail::Engine& engine = storage.engine();
  const bool by_node = !plan_ && engine.session.heeds_worker_lists();
  storage.settle({plan_, tile, by_node ? engine.numa.domain_of(tile, tiles_) : detail::NumaDomains::any});
}

}  // namespace triga
