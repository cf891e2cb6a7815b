#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace triga::mdp {

/// Numbers names in the order of their first appearance. A file may name millions of states, so the index is
/// flat: a look-up misses the cache once, where `std::unordered_map` follows a chain.
class NameTable {
 public:
  std::int32_t add(std::string_view name);
  [[nodiscard]] std::optional<std::int32_t> find(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t number = -1;
  };

  /// The slot that holds `name`, or the empty one that would.
  [[nodiscard]] std::size_t place_of(std::string_view name, std::uint32_t hash) const;
  void grow();

  std::vector<std::string> names_;
  /// A power of two of them, at most half full.
  std::vector<Slot> slots_;
};

}  // namespace triga::mdp
