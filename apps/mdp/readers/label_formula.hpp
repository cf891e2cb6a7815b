#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace triga::mdp {

/// Labels joined by `!`, `&` and `|`, which bind in that order, and by parentheses. A label may be quoted.
class LabelFormula {
 public:
  using StatesOf = std::function<std::vector<std::int32_t>(const std::string& label)>;

  /// Text that is no formula names no labels, and fails in `evaluate`: it may yet turn out to be a label
  /// itself.
  explicit LabelFormula(std::string_view text);

  [[nodiscard]] bool names(std::string_view label) const;
  /// The states, of so many, for which it holds, ascending. Throws `InputError` if the text is no formula.
  [[nodiscard]] std::vector<std::int32_t> evaluate(std::int64_t states, const StatesOf& states_of) const;

 private:
  struct Term {
    /// 0 for a label.
    char operation = 0;
    std::string label;
  };

  /// Returns what is wrong, if anything.
  std::string parse(std::string_view text);

  /// In postfix order.
  std::vector<Term> terms_;
  std::string fault_;
};

}  // namespace triga::mdp
