#include "runtime/vectors/partitioned_vector.hpp"

#include <algorithm>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"

namespace triga::detail {

std::shared_ptr<Storage> resident_storage(Runtime& runtime, std::int64_t bytes) {
  return std::make_shared<Storage>(runtime.engine(), bytes, allocate_resident(bytes));
}

std::shared_ptr<Storage> part_of_storage(Runtime& runtime, const Storage& resident, std::int64_t offset,
                                         std::int64_t bytes) {
  const std::shared_ptr<std::byte> place(resident.place(), resident.place().get() + offset);
  return std::make_shared<Storage>(runtime.engine(), bytes, place);
}

std::byte* place_of(const Storage& storage) {
  return storage.place().get();
}

void hand_on(std::vector<Storage*> from, const std::vector<Storage*>& to) {
  // A buffer that nothing has used yet has no state.
  if (from == to || std::ranges::none_of(from, &Storage::has_state)) return;
  from.insert(from.end(), to.begin(), to.end());
  from.front()->engine().backend().fence(from);
}

}  // namespace triga::detail
