#include "apps/mdp/readers/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/model_checks.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

using formats::LineReader;
using formats::take_until;
using formats::take_word;

void sort_without_repeats(std::vector<std::int32_t>& states) {
  std::ranges::sort(states);
  states.erase(std::unique(states.begin(), states.end()), states.end());
}

/// `#DECLARATION`, names, `#END`, then lines of `state name ...`.
void read_storm_labels(LineReader& lines, std::int64_t states, Labels& labels) {
  while (lines.next() && formats::to_lower(lines.line()) != "#end") {
    for (std::string_view rest = lines.line(); !rest.empty();) labels.declare(take_word(rest));
  }
  if (lines.line().empty()) lines.fail_expecting("#END", "");
  while (lines.next()) {
    std::string_view rest = lines.line();
    const std::int32_t state = parse_state(lines, take_word(rest), states);
    while (!rest.empty()) {
      const std::string_view name = take_word(rest);
      if (!labels.is_declared(name))
        lines.fail(fmt::format("the label {} is not declared", formats::quote(name)));
      labels.mark(name, state);
    }
  }
}

/// `0="init" 1="goal"`, then lines of `state: number ...`.
void read_prism_labels(LineReader& lines, std::int64_t states, Labels& labels) {
  constexpr std::string_view declarations = R"(labels such as 0="init" 1="goal", or #DECLARATION)";
  std::map<std::int64_t, std::string> names;
  std::string_view rest = lines.line();
  do {
    const auto number = formats::parse_count(take_until(rest, '='));
    if (!number || !rest.starts_with('"') || rest.find('"', 1) == std::string_view::npos) {
      lines.fail_expecting(declarations, lines.line());
    }
    rest.remove_prefix(1);
    const auto [entry, is_new] = names.emplace(*number, take_until(rest, '"'));
    if (!is_new) lines.fail(fmt::format("label number {} is declared twice", *number));
    labels.declare(entry->second);
  } while (!rest.empty());

  while (lines.next_without_comment('#')) {
    rest = lines.line();
    if (rest.find(':') == std::string_view::npos) lines.fail_expecting("'state: label numbers'", rest);
    const std::int32_t state = parse_state(lines, take_until(rest, ':'), states);
    while (!rest.empty()) {
      const std::int64_t number = lines.count(take_word(rest), "a label's number");
      const auto name = names.find(number);
      if (name == names.end()) lines.fail(fmt::format("label number {} is not declared", number));
      labels.mark(name->second, state);
    }
  }
}

std::optional<std::filesystem::path> choose_label_file(const ReadOptions& options, ModelInfo& info) {
  const auto files = companions_of(options.path, Companion::labels);
  const auto chosen = options.label_file
                          ? options.label_file
                          : one_of_equal_files(with_extension(files, options.path, ".lab"), "--labels");
  if (!chosen && !files.empty()) {
    throw InputError(fmt::format("{0}: {1} may hold its labels; use it with --labels {1}, or move it away",
                                 options.path.string(), files.front().string()));
  }
  if (chosen) note_unused(files, {*chosen}, info);
  return chosen;
}

}  // namespace

void Labels::forget(std::string_view name) {
  states_.erase(std::string(name));
}

void Labels::mark(std::string_view name, std::int32_t state) {
  if (matters(name)) states_[std::string(name)].push_back(state);
}

void Labels::read_companion(std::int64_t states, ModelInfo& info) {
  const auto path = choose_label_file(options_, info);
  if (!path) return;
  LineReader lines(*path);
  while (lines.next() && lines.line().starts_with('#')) {
    if (formats::to_lower(lines.line()) == "#declaration") return read_storm_labels(lines, states, *this);
  }
  read_prism_labels(lines, states, *this);
}

void Labels::apply(ModelInfo& info, std::int64_t states, std::string_view where_looked) {
  const std::vector<std::string>& names = declared_.names();
  for (auto& [name, members] : states_) sort_without_repeats(members);
  const auto states_of = [&](const std::string& name) {
    if (is_declared(name)) return states_[name];
    throw InputError(fmt::format(
        "{}: there is no label {}; {}", options_.path.string(), formats::quote(name),
        names.empty() ? std::string(where_looked) : "the labels are " + formats::quote_list(names)));
  };
  if (options_.label)
    info.labelled =
        is_declared(*options_.label) ? states_of(*options_.label) : formula_.evaluate(states, states_of);

  const std::vector<std::int32_t>& initial = states_["init"];
  if (initial.empty()) {
    if (!names.empty()) info.notes.emplace_back("no state has the label init, so the start is state 0");
    return;
  }
  info.initial.clear();
  for (const std::int32_t state : initial)
    info.initial.emplace_back(state, 1 / static_cast<double>(initial.size()));
  if (initial.size() > 1) {
    info.notes.push_back(
        fmt::format("{} states have the label init; the initial value is their average", initial.size()));
  }
}

std::string describe_label_file(const ReadOptions& options) {
  return fmt::format("looked for labels in {}.lab",
                     (options.path.parent_path() / plain_stem(options.path)).string());
}

}  // namespace triga::mdp
