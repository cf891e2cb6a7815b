#include "runtime/fetch.hpp"

#include <array>
#include <memory>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"

namespace triga::detail {

void fetch_to_host(Storage& storage) {
  Engine& engine = storage.engine();
  if (engine.placement.accelerators.empty() || storage.owner() >= 0 || !storage.has_content()) return;
  if (engine.graph) return engine.graph->add({.kind = GraphStep::Kind::fetch}, std::array{&storage});
  struct Fetch {
    starpu_data_handle_t handle;
    Throttle* activity;
  };
  engine.admit(std::array{LiveViews::Use{storage.handle(), Access::read}});
  auto fetch = std::make_unique<Fetch>(Fetch{storage.handle(), &engine.activity});
  const auto release = [](void* argument) {
    const std::unique_ptr<Fetch> done(static_cast<Fetch*>(argument));
    starpu_data_release(done->handle);
    done->activity->end();
  };
  engine.activity.begin();
  starpu_data_acquire_cb(storage.handle(), STARPU_R, release, fetch.release());
}

}  // namespace triga::detail
