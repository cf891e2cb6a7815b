#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace triga::mdp {

/// Numbers names in the order of their first appearance.
class NameTable {
 public:
  std::int32_t add(std::string_view name) {
    if (const auto index = find(name)) return *index;
    const auto index = static_cast<std::int32_t>(names_.size());
    indices_.emplace(names_.emplace_back(name), index);
    return index;
  }

  [[nodiscard]] std::optional<std::int32_t> find(std::string_view name) const {
    if (names_.empty()) return std::nullopt;
    const auto found = indices_.find(name);
    return found == indices_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, std::int32_t, Hash, std::equal_to<>> indices_;
};

}  // namespace triga::mdp
