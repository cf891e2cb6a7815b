#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace triga::mdp {

/// Numbers names in the order of their first appearance.
class NameTable {
 public:
  std::int32_t add(std::string_view name);
  [[nodiscard]] std::optional<std::int32_t> find(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  /// A file may name millions of states, so the index holds no second copy of their names.
  struct Entry {
    std::uint32_t hash = 0;
    std::int32_t number = 0;

    bool operator==(const Entry&) const = default;
  };
  struct Query;
  struct StoredHash {
    std::size_t operator()(const auto& key) const { return key.hash; }
  };

  std::vector<std::string> names_;
  tsl::robin_set<Entry, StoredHash, std::equal_to<>> index_;
};

}  // namespace triga::mdp
