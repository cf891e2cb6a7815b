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
  if (engine.uses_affinity())
    plan_ = std::make_shared<detail::AffinityPlan>(engine.workers(), std::move(tile_bytes));
}

void Homes::foresee(Runtime& runtime, const Codelet& codelet, std::span<const double> items) const {
  if (std::ssize(items) != tiles_) throw Error("a task's items must be foreseen for each tile");
  if (!plan_) return;
  const auto& models = runtime.engine()->models().models_of(codelet);
  if (std::ranges::count(models, nullptr) == 0) plan_->foresee(codelet, models, items);
}

void Homes::settle(detail::Storage& storage, std::int64_t tile) const {
  if (tile < 0 || tile >= tiles_) throw Error("a buffer cannot settle at a tile that is not in the row");
  storage.set_affinity(
      {plan_, tile, plan_ ? std::span<std::uint32_t>() : storage.engine().numa_workers(tile, tiles_)});
}

}  // namespace triga
