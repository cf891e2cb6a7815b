#include "apps/mdp/readers/label_formula.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

std::size_t precedence(char operation) {
  return std::string_view("(|&!").find(operation);
}

std::string expected(std::string_view what, std::string_view rest) {
  return fmt::format("expected {}, found {}", what, rest.empty() ? "the end" : formats::quote(rest));
}

}  // namespace

LabelFormula::LabelFormula(std::string_view text) {
  const std::string fault = parse(formats::trim(text));
  if (fault.empty()) return;
  fault_ = fmt::format("{} is neither a label nor a formula of labels: {}", formats::quote(text), fault);
  terms_.clear();
}

// Dijkstra's shunting yard.
std::string LabelFormula::parse(std::string_view text) {
  std::string waiting;
  const auto apply_down_to = [&](char operation) {
    for (; !waiting.empty() && precedence(waiting.back()) >= precedence(operation); waiting.pop_back())
      terms_.push_back({waiting.back()});
  };
  const auto take = [&](std::string_view symbols) {
    const char symbol =
        !text.empty() && symbols.find(text.front()) != std::string_view::npos ? text.front() : '\0';
    if (symbol != 0) text = formats::trim(text.substr(1));
    return symbol;
  };
  while (true) {
    while (const char prefix = take("!(")) waiting += prefix;
    const bool is_quoted = text.starts_with('"');
    const std::size_t end =
        is_quoted ? text.find('"', 1) : std::min(text.find_first_of("!&|()\""), text.size());
    if (end == std::string_view::npos) return expected("a closing quote", "");
    if (end == 0) return expected("a label", text);
    terms_.push_back(
        {.label = std::string(is_quoted ? text.substr(1, end - 1) : formats::trim(text.substr(0, end)))});
    text = formats::trim(text.substr(is_quoted ? end + 1 : end));

    for (; take(")") != 0; waiting.pop_back()) {
      apply_down_to('|');
      if (waiting.empty()) return "a ')' closes nothing";
    }
    const char operation = take("&|");
    apply_down_to(operation != 0 ? operation : '|');
    if (operation == 0) break;
    take({&operation, 1});
    waiting += operation;
  }
  if (!text.empty()) return expected("'&' or '|'", text);
  return waiting.empty() ? "" : expected("')'", "");
}

bool LabelFormula::names(std::string_view label) const {
  return std::ranges::any_of(terms_,
                             [&](const Term& term) { return term.operation == 0 && term.label == label; });
}

std::vector<std::int32_t> LabelFormula::evaluate(std::int64_t states, const StatesOf& states_of) const {
  if (!fault_.empty()) throw InputError(fault_);
  std::vector<std::vector<bool>> stack;
  for (const auto& [operation, label] : terms_) {
    if (operation == 0) {
      stack.emplace_back(states);
      for (const std::int32_t state : states_of(label)) stack.back()[state] = true;
    } else if (operation == '!') {
      stack.back().flip();
    } else {
      const std::vector<bool> right = std::move(stack.back());
      stack.pop_back();
      for (std::int64_t state = 0; state < states; ++state) {
        if (right[state] == (operation == '|')) stack.back()[state] = right[state];
      }
    }
  }
  std::vector<std::int32_t> members;
  for (std::int32_t state = 0; state < states; ++state) {
    if (stack.back()[state]) members.push_back(state);
  }
  return members;
}

}  // namespace triga::mdp
