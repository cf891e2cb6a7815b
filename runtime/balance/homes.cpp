#include "runtime/homes.hpp"

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/models/affinity_plan.hpp"

namespace triga {

Homes::Homes(Runtime& runtime, std::int64_t tiles, double tile_bytes)
    : Homes(runtime, std::vector(static_cast<std::size_t>(tiles), std::max(tile_bytes, 1.0))) {}

Homes::Homes(Runtime& runtime, std::vector<double> tile_bytes) : tiles_(std::ssize(tile_bytes)) {
  const detail::Engine& engine = *runtime.engine();
  if (detail::uses_affinity(engine))
    plan_ = std::make_shared<detail::AffinityPlan>(engine.workers, std::move(tile_bytes));
}

void Homes::foresee(Runtime& runtime, const Codelet& codelet, std::span<const double> items) const {
  if (std::ssize(items) != tiles_) throw Error("a task's items must be foreseen for each tile");
  if (!plan_) return;
  const auto& models = runtime.engine()->models.models_of(codelet);
  if (std::ranges::count(models, nullptr) == 0) plan_->foresee(codelet, models, items);
}

void Homes::settle(detail::Storage& storage, std::int64_t tile) const {
  if (tile < 0 || tile >= tiles_) throw Error("a buffer cannot settle at a tile that is not in the row");
  const detail::Engine& engine = storage.engine();
  const bool by_node = !plan_ && engine.session.heeds_worker_lists();
  storage.settle({plan_, tile, by_node ? engine.numa.domain_of(tile, tiles_) : detail::NumaDomains::any});
}

}  // namespace triga
