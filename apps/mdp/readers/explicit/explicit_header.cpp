#include "apps/mdp/readers/explicit/explicit_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

using formats::LineReader;
using formats::take_word;

/// As in ` 1:0`, in the form with one choice per line.
constexpr int min_transition_bytes = 4;
constexpr std::string_view expected_header = "a header of 'states choices transitions', or the word 'mdp'";

[[noreturn]] void refuse_model_type(const LineReader& lines, std::string_view type) {
  lines.fail(
      fmt::format("this is {}; .tra files are read only for MDPs and discrete-time Markov chains", type));
}

void refuse_other_types(const LineReader& lines, std::string_view type) {
  if (type == "ctmc" || type == "ctmdp") refuse_model_type(lines, "a CTMC, with rates for probabilities");
  if (type == "ma") refuse_model_type(lines, "a Markov automaton");
  if (type == "pomdp") refuse_model_type(lines, "a POMDP");
  if (type == "imdp" || type == "idtmc") refuse_model_type(lines, "an interval model");
  if (type == "smg" || type == "stpg") refuse_model_type(lines, "a stochastic game");
}

/// A transition names two states, so beyond some allowance the others can only come from a wrong number.
void check_states_are_used(const LineReader& lines, std::int64_t line_number, const ExplicitHeader& header) {
  if (header.states <= unchecked_count + 2 * header.transitions) return;
  lines.fail_at(line_number, fmt::format("{} states are too many for a model with {} transitions",
                                         header.states, header.transitions));
}

void count_storm_model(const std::filesystem::path& path, ExplicitHeader& header) {
  LineReader lines(path);
  lines.next_without_comment('#');
  std::int64_t line_of_last_state = 0;
  while (lines.next_without_comment('#')) {
    std::string_view rest = lines.line();
    const std::int64_t source = parse_state(lines, take_word(rest), max_states);
    if (!header.is_chain) take_word(rest);
    const std::int64_t last = std::max<std::int64_t>(source, parse_state(lines, take_word(rest), max_states));
    if (last >= header.states) {
      header.states = last + 1;
      line_of_last_state = lines.line_number();
    }
    ++header.transitions;
  }
  if (header.transitions == 0) lines.fail_expecting("a transition", "");
  check_states_are_used(lines, line_of_last_state, header);
}

ExplicitHeader parse_prism_counts(const LineReader& lines) {
  std::string_view rest = lines.line();
  const int words = formats::count_words(rest);
  const auto states = formats::parse_count(take_word(rest));
  if (words == 4 && states.value_or(0) > 0)
    refuse_model_type(lines, "a POMDP, with four numbers in its header");
  if (!states || words < 2 || words > 3) lines.fail_expecting(expected_header, lines.line());

  ExplicitHeader header{.is_chain = words == 2, .states = *states};
  if (!header.is_chain) header.choices = lines.count(take_word(rest), "the number of choices");
  header.transitions = lines.count(take_word(rest), "the number of transitions");
  check_state_count(lines, header.states);
  check_file_can_hold(lines, header.transitions, "transitions", min_transition_bytes);
  check_file_can_hold(lines, header.choices, "choices", min_transition_bytes);
  check_states_are_used(lines, lines.line_number(), header);
  return header;
}

}  // namespace

ExplicitHeader read_explicit_header(LineReader& lines) {
  while (lines.next() && lines.line().starts_with('#')) {
    const std::string comment = formats::to_lower(lines.line());
    std::string_view rest = comment;
    if (formats::take_until(rest, '(') == "# transitions")
      refuse_other_types(lines, formats::take_until(rest, ')'));
  }
  lines.cut_comment('#');
  const std::string type = formats::to_lower(lines.line());
  refuse_other_types(lines, type);
  if (type != "mdp" && type != "dtmc") return parse_prism_counts(lines);
  ExplicitHeader header{.is_storm = true, .is_chain = type == "dtmc"};
  count_storm_model(lines.path(), header);
  return header;
}

}  // namespace triga::mdp
