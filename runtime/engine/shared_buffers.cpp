#include "runtime/engine/shared_buffers.hpp"
#include <optional>
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

/// The rank that runs the task, or -1 if it writes only private buffers.
int owner_of_output(std::span<const Operand> operands) {
  std::optional<int> owner;
  bool reads_shared = false;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    if (operand.mode == Access::read) {
      reads_shared |= operand.storage->owner() >= 0;
    } else if (owner.value_or(operand.storage->owner()) != operand.storage->owner()) {
      throw Error("the buffers that a task writes must have the same owner");
    } else {
      owner = operand.storage->owner();
    }
  }
  if (reads_shared && owner.value_or(-1) < 0) throw Error("a task that reads a shared buffer must write one");
  return owner.value_or(-1);
}

}  // namespace

bool bring_to_owner(Engine& engine, const Codelet& codelet, std::span<const Operand> operands) {
  const int runner = owner_of_output(operands);
  if (runner < 0) return true;
  const int here = engine.ranks().rank();
  Backend& backend = engine.backend();
  backend.begin_shared_task(codelet, operands, runner);
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    Storage& storage = *operand.storage;
    const int owner = storage.owner();
    if (operand.mode != Access::read) {
      backend.forget_copies(storage);
    } else if (owner >= 0 && owner != runner && (here == owner || here == runner) &&
               backend.note_copy(storage, runner)) {
      here == owner ? backend.send(storage, runner, storage.tag())
                    : backend.receive(storage, owner, storage.tag());
    }
  }
  backend.end_shared_task(operands, runner);
  return runner == here;
}

}  // namespace triga::detail
