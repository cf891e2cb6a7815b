#include "apps/mdp/readers/explicit/reward_lines.hpp"

#include <fmt/core.h>

#include <utility>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {

using formats::take_word;

RewardLines::RewardLines(const std::filesystem::path& path, Kind kind, const ExplicitHeader& model)
    : lines_(path) {
  // Zero rewards may be left out, but an empty file is more likely a failed export.
  if (!lines_.next_without_comment('#'))
    lines_.fail("the file is empty; for no rewards, give one entry of 0");
  const bool has_choices = kind == Kind::transition && !model.is_chain;
  const std::string extension = plain_extension(path);
  const bool is_prism = !model.is_storm && (extension == ".srew" || extension == ".trew");
  // No entry can start with the number of states.
  std::string_view rest = lines_.line();
  const bool looks_like_header = formats::count_words(rest) == (has_choices ? 3 : 2) &&
                                 formats::parse_count(take_word(rest)) == model.states;
  if (is_prism || (looks_like_header && extension != ".rew")) read_header(has_choices, model);
}

void RewardLines::read_header(bool has_choices, const ExplicitHeader& model) {
  std::string_view rest = lines_.line();
  if (formats::count_words(rest) != (has_choices ? 3 : 2)) {
    lines_.fail_expecting(
        has_choices ? "a header of 'states choices entries'" : "a header of 'states entries'", rest);
  }
  const auto check = [this](std::string_view things, std::int64_t here, std::int64_t in_model) {
    if (here != in_model)
      lines_.fail(fmt::format("the header says {} {}, but the model has {}", here, things, in_model));
  };
  check("states", lines_.count(take_word(rest), "the number of states"), model.states);
  if (has_choices) {
    const std::int64_t choices = lines_.count(take_word(rest), "the number of choices");
    if (!model.is_storm) check("choices", choices, model.choices);
  }
  promised_entries_ = lines_.count(take_word(rest), "the number of entries");
  holds_unread_entry_ = false;
}

std::optional<std::string_view> RewardLines::next() {
  if (std::exchange(holds_unread_entry_, false) || lines_.next_without_comment('#')) {
    ++entries_;
    return lines_.line();
  }
  if (promised_entries_) check_header_count(lines_, "entries", *promised_entries_, entries_);
  return std::nullopt;
}

}  // namespace triga::mdp
