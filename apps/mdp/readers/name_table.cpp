#include "apps/mdp/readers/name_table.hpp"

namespace triga::mdp {

struct NameTable::Query {
  std::string_view name;
  const std::vector<std::string>* names = nullptr;
  std::uint32_t hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(name));

  bool operator==(const Entry& entry) const { return entry.hash == hash && (*names)[entry.number] == name; }
};

std::int32_t NameTable::add(std::string_view name) {
  const Query query{name, &names_};
  if (const auto found = index_.find(query); found != index_.end()) return found->number;
  const auto number = static_cast<std::int32_t>(names_.size());
  names_.emplace_back(name);
  index_.insert({query.hash, number});
  return number;
}

std::optional<std::int32_t> NameTable::find(std::string_view name) const {
  const auto found = index_.find(Query{name, &names_});
  return found == index_.end() ? std::nullopt : std::optional(found->number);
}

}  // namespace triga::mdp
