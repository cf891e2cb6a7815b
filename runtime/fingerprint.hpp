#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace triga {

/// What makes a problem the one it is, as named facts, so that a refusal can say which of them differs.
class Fingerprint {
 public:
  Fingerprint() = default;
  /// From what `text` returned.
  explicit Fingerprint(std::string_view text);

  /// A number, a flag or one line of text. `name` is a noun for people, such as "discount".
  template <class T>
  Fingerprint& add(const std::string& name, const T& value) {
    facts_[name] = fmt::format("{}", value);
    return *this;
  }
  /// Data too large to quote; see checksum.hpp.
  Fingerprint& add_checksum(const std::string& name, std::uint64_t checksum);
  Fingerprint& remove(const std::string& name);

  /// As it was formatted; nothing if there is no such fact.
  [[nodiscard]] std::optional<std::string> fact(const std::string& name) const;
  [[nodiscard]] std::string text() const;
  /// Nothing if they are the same, or else words such as "its discount is 0.9, not 0.95".
  [[nodiscard]] std::optional<std::string> difference_of(const Fingerprint& stored) const;

 private:
  std::map<std::string, std::string> facts_;
};

}  // namespace triga
