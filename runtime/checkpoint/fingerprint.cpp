#include "runtime/fingerprint.hpp"

#include <sstream>

namespace triga {

Fingerprint::Fingerprint(std::string_view text) {
  std::istringstream lines{std::string(text)};
  for (std::string name, value; std::getline(lines, name, '\t') && std::getline(lines, value);)
    facts_[name] = value;
}

Fingerprint& Fingerprint::add_checksum(const std::string& name, std::uint64_t checksum) {
  return add(name, fmt::format("#{:016x}", checksum));
}

Fingerprint& Fingerprint::remove(const std::string& name) {
  facts_.erase(name);
  return *this;
}

std::optional<std::string> Fingerprint::fact(const std::string& name) const {
  const auto found = facts_.find(name);
  return found == facts_.end() ? std::nullopt : std::optional(found->second);
}

std::string Fingerprint::text() const {
  std::string lines;
  for (const auto& [name, value] : facts_) lines += fmt::format("{}\t{}\n", name, value);
  return lines;
}

std::optional<std::string> Fingerprint::difference_of(const Fingerprint& stored) const {
  auto all = facts_;
  all.insert(stored.facts_.begin(), stored.facts_.end());
  std::optional<std::string> vague;
  for (const auto& fact : all) {
    const auto value_in = [&](const Fingerprint& side) {
      return side.facts_.contains(fact.first) ? side.facts_.at(fact.first) : "unset";
    };
    if (value_in(stored) == value_in(*this)) continue;
    if (!fact.second.starts_with('#'))
      return fmt::format("its {} is {}, not {}", fact.first, value_in(stored), value_in(*this));
    if (!vague) vague = fmt::format("it differs in the {}", fact.first);
  }
  return vague;
}

}  // namespace triga
