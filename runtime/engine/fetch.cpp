#include "runtime/fetch.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"

namespace triga::detail {

void fetch_to_host(Storage& storage) {
  const Engine& engine = storage.engine();
  if (engine.placement().accelerators.empty() || storage.owner() >= 0 || !storage.has_content()) return;
  engine.backend().fetch(storage);
}

}  // namespace triga::detail
