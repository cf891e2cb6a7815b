#include "apps/mdp/readers/drn/drn_header.hpp"

#include <fmt/core.h>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

using formats::LineReader;

/// As in `state 0` and a line break.
constexpr int min_line_bytes = 8;

void read_type(const LineReader& lines, std::string_view value, DrnHeader& header) {
  const std::string type = formats::to_lower(value);
  header.is_pomdp = type == "pomdp";
  if (type == "mdp" || type == "dtmc" || header.is_pomdp) return;
  lines.fail(
      fmt::format("the model type {} is not supported; only MDP, DTMC and POMDP are", formats::quote(value)));
}

void check_value_type(const LineReader& lines, std::string_view value) {
  const std::string type = formats::to_lower(value);
  if (type == "double" || type == "rational" || type == "exact") return;
  lines.fail(
      fmt::format("the value type {} is not supported; interval and parametric models cannot be solved",
                  formats::quote(value)));
}

void read_value(const LineReader& lines, std::string_view section, std::string_view value,
                DrnHeader& header) {
  if (section == "@type") {
    read_type(lines, value, header);
  } else if (section == "@value_type") {
    check_value_type(lines, value);
  } else if (section == "@parameters") {
    lines.fail(fmt::format("parametric models are not supported; give values to {}", formats::quote(value)));
  } else if (section == "@placeholders") {
    const std::string_view name = formats::take_until(value, ':');
    if (!name.starts_with('$') || value.empty()) lines.fail_expecting("'$name : value'", lines.line());
    header.placeholders.emplace(name, value);
  } else if (section == "@reward_models") {
    while (!value.empty()) header.reward_names.emplace_back(formats::take_word(value));
  } else if (section == "@nr_states") {
    header.states = lines.count(value, "the number of states");
    check_state_count(lines, header.states);
    check_file_can_hold(lines, header.states, "states", min_line_bytes);
  } else if (section == "@nr_choices") {
    header.choices = lines.count(value, "the number of choices");
    check_file_can_hold(lines, *header.choices, "choices", min_line_bytes);
  } else {
    lines.fail_expecting("a known DRN section, such as '@type: MDP'", section.empty() ? value : section);
  }
}

}  // namespace

DrnHeader read_drn_header(LineReader& lines) {
  DrnHeader header;
  // A section's value is whatever comes before the next section, so an empty one needs no blank line.
  std::string section;
  while (lines.next()) {
    std::string_view value = lines.line();
    if (value.starts_with("//") || value.starts_with('#')) continue;
    if (value.starts_with('@')) {
      section = formats::to_lower(value.substr(0, value.find_first_of(": \t")));
      value = formats::trim(value.substr(section.size()));
      if (value.starts_with(':')) value = formats::trim(value.substr(1));
    }
    if (section == "@model") {
      if (header.states == 0) lines.fail("@nr_states must come before @model");
      return header;
    }
    if (!value.empty()) read_value(lines, section, value, header);
  }
  lines.fail_expecting("@model", "");
}

}  // namespace triga::mdp
