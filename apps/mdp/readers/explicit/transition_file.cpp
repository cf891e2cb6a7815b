#include "apps/mdp/readers/explicit/transition_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

using formats::take_word;

bool starts_with_row_entry(std::string_view text) {
  const std::string_view word = take_word(text);
  return std::ranges::find(word, ':') != word.end();
}

}  // namespace

TransitionFile::TransitionFile(const std::filesystem::path& path, bool checks_names)
    : lines_(path), header_(read_explicit_header(lines_)), checks_names_(checks_names) {
  start_line();
}

TextChoice* TransitionFile::next() {
  if (!has_line_) {
    check_header_count(lines_, "transitions", header_.transitions, transitions_);
    if (!header_.is_storm && !header_.is_chain)
      check_header_count(lines_, "choices", header_.choices, choices_);
    return nullptr;
  }
  check_order();
  choice_.restart(line_state_, line_choice_, lines_.line_number());
  if (line_is_row_) {
    read_row();
    start_line();
  } else {
    do {
      read_transition();
      start_line();
    } while (has_line_ && !line_is_row_ && line_state_ == choice_.state && line_choice_ == choice_.index);
  }
  // Lines out of order split a row, and are the better thing to report than its sum.
  if (has_line_) check_order();
  if (header_.is_storm) refuse_repeated_successors();
  choice_.check_sum(lines_);
  ++choices_;
  transitions_ += std::ssize(choice_.successors);
  return &choice_;
}

void TransitionFile::start_line() {
  has_line_ = lines_.next_without_comment('#');
  if (!has_line_) return;
  rest_ = lines_.line();
  line_state_ = parse_state(lines_, take_word(rest_), header_.states);
  line_is_row_ = starts_with_row_entry(rest_);
  if (header_.is_chain) {
    line_choice_ = 0;
  } else if (line_is_row_) {
    line_choice_ = line_state_ == choice_.state ? choice_.index + 1 : 0;
  } else {
    line_choice_ = lines_.count(take_word(rest_), "a choice's index");
  }
}

void TransitionFile::check_order() const {
  const std::int64_t expected = line_state_ == choice_.state ? choice_.index + 1 : 0;
  if (line_state_ >= choice_.state && line_choice_ == expected) return;
  const std::string place = describe_choice(line_state_, line_choice_);
  if (line_state_ < choice_.state || line_choice_ < expected) {
    lines_.fail(fmt::format("{}: comes after {}, so it is defined twice or out of order; both must ascend",
                            place, describe_choice(choice_.state, choice_.index)));
  }
  lines_.fail(
      fmt::format("{}: expected action {} here; each state's actions count up from 0", place, expected));
}

void TransitionFile::read_transition() {
  const std::int32_t successor = parse_state(lines_, take_word(rest_), header_.states);
  choice_.add(successor, parse_probability(lines_, take_word(rest_)));
  // A header that is slightly off is best told the true count, at the end.
  if (transitions_ + std::ssize(choice_.successors) > header_.transitions + unchecked_count)
    lines_.fail(
        fmt::format("the header promises {} transitions, but the file has far more", header_.transitions));
  read_action_name();
}

void TransitionFile::read_row() {
  while (starts_with_row_entry(rest_)) {
    std::string_view entry = take_word(rest_);
    const double probability = parse_probability(lines_, formats::take_until(entry, ':'));
    choice_.add(parse_state(lines_, entry, header_.states), probability);
  }
  read_action_name();
}

void TransitionFile::read_action_name() {
  const std::string_view name = take_word(rest_);
  lines_.expect_end(rest_);
  // A chain names single transitions, and has no choice to report.
  if (name.empty() || header_.is_chain) return;
  if (choice_.name == unnamed) {
    choice_.name = actions_.add(checks_names_ ? checked_name(lines_, name) : name);
  } else if (const std::string& earlier = actions_.names()[choice_.name]; name != earlier) {
    lines_.fail(fmt::format("{}: is named both {} and {}", describe_choice(choice_.state, choice_.index),
                            formats::quote(earlier), formats::quote(name)));
  }
}

void TransitionFile::refuse_repeated_successors() {
  if (std::ranges::adjacent_find(choice_.successors, std::greater_equal()) == choice_.successors.end())
    return;
  sorted_successors_ = choice_.successors;
  std::ranges::sort(sorted_successors_);
  if (const auto twice = std::ranges::adjacent_find(sorted_successors_); twice != sorted_successors_.end()) {
    lines_.fail_at(choice_.first_line, fmt::format("{}: the transition to state {} is given twice",
                                                   describe_choice(choice_.state, choice_.index), *twice));
  }
}

}  // namespace triga::mdp
