#pragma once

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/formats/text/text.hpp"
#include "apps/hydro/problem.hpp"
#include "runtime/error.hpp"

namespace triga::hydro {

/// A value of a TOML file, with what a message about it needs.
class TomlValue {
 public:
  /// Squares and products of such numbers stay far from overflow.
  static constexpr double largest = 1e70;

  TomlValue(const toml::node& node, std::string name, const std::string& source)
      : node_(&node), name_(std::move(name)), source_(&source) {}

  /// Throws `InputError` as `file:line: name cause`.
  [[noreturn]] void fail(std::string_view cause) const { fail_at(node_->source(), cause); }

  [[nodiscard]] bool is_array() const { return node_->is_array(); }

  [[nodiscard]] double number() const {
    const auto* integer = node_->as_integer();
    if (integer == nullptr && !node_->is_floating_point()) fail("must be a number");
    const double value = integer != nullptr ? static_cast<double>(**integer) : **node_->as_floating_point();
    if (!(std::abs(value) <= largest))
      fail(fmt::format("must be finite and within {}, not {}", largest, value));
    return value;
  }

  [[nodiscard]] double at_least(double bound) const {
    if (number() < bound) fail(fmt::format("must be {} or more, not {}", bound, number()));
    return number();
  }

  [[nodiscard]] double above(double bound) const {
    if (number() <= bound) fail(fmt::format("must be above {}, not {}", bound, number()));
    return at_least(1 / largest);
  }

  /// The place of the text among `words`.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& words) const {
    const auto* text = node_->as_string();
    const auto found = text != nullptr ? std::ranges::find(words, **text) : words.end();
    if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
    fail(fmt::format("must be one of {}{}", formats::quote_list(words),
                     text != nullptr ? ", not " + formats::quote(**text) : ""));
  }

  [[nodiscard]] std::vector<TomlValue> elements(std::string_view expected) const {
    if (!is_array()) fail(fmt::format("must be {}", expected));
    std::vector<TomlValue> values;
    for (const toml::node& element : *node_->as_array()) values.emplace_back(element, name_, *source_);
    return values;
  }

  /// `count` values, for which one may stand if `may_be_one`.
  [[nodiscard]] std::vector<TomlValue> several(std::size_t count, bool may_be_one,
                                               std::string_view expected) const {
    if (may_be_one && !is_array()) return {count, *this};
    std::vector<TomlValue> values = elements(expected);
    if (values.size() != count) fail(fmt::format("must be {}", expected));
    return values;
  }

  [[nodiscard]] Point point() const {
    const auto values = several(3, false, "three numbers, as [x, y, z]");
    return {values[0].number(), values[1].number(), values[2].number()};
  }

  /// Fails unless this is a table that has no other keys.
  void allow(const std::vector<std::string_view>& keys) const {
    for (const auto& [key, value] : table()) {
      if (std::ranges::count(keys, key.str()) > 0) continue;
      std::string known;
      for (const std::string_view word : keys) known += fmt::format("{}{}", known.empty() ? "" : ", ", word);
      fail_at(key.source(), fmt::format("has no key {}; its keys are {}", formats::quote(key.str()), known));
    }
  }

  [[nodiscard]] std::optional<TomlValue> find(std::string_view key) const {
    const toml::node* value = table().get(key);
    if (value == nullptr) return std::nullopt;
    return TomlValue(*value, fmt::format("{}{}{}", name_, name_.empty() ? "" : ".", key), *source_);
  }

  TomlValue operator[](std::string_view key) const {
    if (const auto value = find(key)) return *value;
    fail(fmt::format("needs the key '{}'", key));
  }

 private:
  [[nodiscard]] const toml::table& table() const {
    if (!node_->is_table()) fail("must be a table");
    return *node_->as_table();
  }

  [[noreturn]] void fail_at(const toml::source_region& place, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {} {}", *source_, std::max<toml::source_index>(place.begin.line, 1),
                                 name_.empty() ? "the problem" : name_, cause));
  }

  const toml::node* node_;
  std::string name_;
  const std::string* source_;
};

}  // namespace triga::hydro
