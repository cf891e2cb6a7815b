#include "apps/mdp/readers/name_table.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace triga::mdp {
namespace {

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

}  // namespace

std::int32_t NameTable::add(std::string_view name) {
  if (2 * names_.size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[place_of(name, hash)];
  if (slot.number < 0) {
    names_.emplace_back(name);
    slot = {hash, static_cast<std::int32_t>(names_.size() - 1)};
  }
  return slot.number;
}

std::optional<std::int32_t> NameTable::find(std::string_view name) const {
  if (names_.empty()) return std::nullopt;
  const Slot& slot = slots_[place_of(name, hash_of(name))];
  return slot.number < 0 ? std::nullopt : std::optional(slot.number);
}

std::size_t NameTable::place_of(std::string_view name, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = hash & mask;
  while (slots_[place].number >= 0 && (slots_[place].hash != hash || names_[slots_[place].number] != name))
    place = (place + 1) & mask;
  return place;
}

void NameTable::grow() {
  std::vector<Slot> larger(std::max<std::size_t>(16, 2 * slots_.size()));
  for (const Slot& slot : std::exchange(slots_, std::move(larger))) {
    if (slot.number < 0) continue;
    std::size_t place = slot.hash & (slots_.size() - 1);
    while (slots_[place].number >= 0) place = (place + 1) & (slots_.size() - 1);
    slots_[place] = slot;
  }
}

}  // namespace triga::mdp
