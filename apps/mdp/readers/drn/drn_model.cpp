#include <fmt/core.h>

#include <optional>
#include <utility>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/drn/drn_header.hpp"
#include "apps/mdp/readers/labels.hpp"
#include "apps/mdp/readers/model_checks.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "apps/mdp/readers/reward_choice.hpp"
#include "apps/mdp/readers/text_choice.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

using formats::take_until;
using formats::take_word;

/// Which number of each bracket counts.
std::optional<std::size_t> choose_reward(const ReadOptions& options, const DrnHeader& header) {
  if (!options.needs_rewards) return std::nullopt;
  std::vector<RewardName> offered;
  offered.reserve(header.reward_names.size());
  for (const std::string& name : header.reward_names) offered.push_back({name, std::ssize(offered) + 1});
  // Only the body shows whether there is a reward model without a name.
  if (offered.empty() && options.reward.value_or("1") == "1") return 0;
  if (const auto index = match_reward(options, offered)) return index;
  refuse_reward(options, offered);
}

/// The header does not count transitions, but the file's size tells their order of magnitude.
std::int64_t estimate_transitions(const std::filesystem::path& path, const DrnHeader& header) {
  constexpr std::int64_t typical_bytes_each = 24;
  return std::max(io::File::open(path).size() / typical_bytes_each,
                  2 * header.choices.value_or(header.states));
}

class DrnReader {
 public:
  DrnReader(const ReadOptions& options, ModelSink& sink)
      : options_(options),
        sink_(sink),
        lines_(options.path),
        header_(read_drn_header(lines_)),
        reward_index_(choose_reward(options, header_)),
        labels_(options) {}

  ModelInfo read() {
    kept_ =
        sink_.begin({.states = header_.states, .transitions = estimate_transitions(options_.path, header_)});
    while (lines_.next()) read_line();
    end_state();
    check_header_count(lines_, "states", header_.states, state_ + 1);
    if (header_.choices) check_header_count(lines_, "choices", *header_.choices, choices_);
    if (reward_index_ && header_.reward_names.empty() && !has_brackets_) {
      throw InputError(options_.path.string() + ": has no rewards; @reward_models is empty");
    }

    labels_.apply(info_, header_.states, "no state has a label");
    dead_ends_.add_note(info_);
    if (header_.is_pomdp) info_.notes.emplace_back(pomdp_note);
    if (std::ssize(info_.state_names) != header_.states) info_.state_names.clear();
    info_.action_names = actions_.names();
    return std::move(info_);
  }

 private:
  void read_line() {
    std::string_view rest = lines_.line();
    if (formats::is_digit(rest.front())) return read_transition(rest);
    if (rest.starts_with("//")) return read_comment(formats::trim(rest.substr(2)));
    const std::string_view keyword = take_word(rest);
    if (keyword == "action") return read_action(rest);
    if (keyword == "state") return read_state(rest);
    lines_.fail_expecting("'state', 'action' or 'successor : probability'", lines_.line());
  }

  /// Storm writes a state's variables in a comment after it, as `//[x=1 & y=2]`.
  void read_comment(std::string_view comment) {
    if (!options_.needs_names || std::ssize(info_.state_names) != state_ || !comment.starts_with('[')) return;
    checked_name(lines_, comment);
    std::string& name = info_.state_names.emplace_back();
    while (!comment.empty()) name.append(name.empty() ? "" : " ").append(take_word(comment));
  }

  void read_state(std::string_view rest) {
    end_state();
    const std::int32_t state = parse_state(lines_, take_word(rest), header_.states);
    if (state != ++state_) lines_.fail(fmt::format("expected state {} next, found state {}", state_, state));
    state_reward_ = 0;
    state_choices_ = 0;
    while (!rest.empty() && !rest.starts_with("//")) {
      if (rest.starts_with('[')) {
        state_reward_ = take_reward(rest);
      } else if (rest.starts_with('{')) {
        take_enclosed(rest, '}');  // A POMDP's observation.
      } else if (rest.starts_with('!')) {
        lines_.fail("exit rates belong to CTMCs and Markov automata, which are not supported");
      } else {
        const std::string_view label = rest.starts_with('"') ? take_enclosed(rest, '"') : take_word(rest);
        labels_.declare(label);
        labels_.mark(label, state);
      }
    }
  }

  void read_action(std::string_view rest) {
    if (state_ < 0) lines_.fail("an action comes before the first state");
    end_choice();
    choice_.restart(state_, state_choices_++, lines_.line_number());
    ++choices_;
    rest = rest.substr(0, rest.find("//"));
    const std::size_t bracket = std::min(rest.find('['), rest.size());
    const std::string_view name = formats::trim(rest.substr(0, bracket));
    // Storm writes a choice's position where the model has no names.
    if (!name.empty() && name != "__NOLABEL__" && formats::parse_count(name) != choice_.index) {
      choice_.name = actions_.add(options_.needs_names ? checked_name(lines_, name) : name);
    }
    rest.remove_prefix(bracket);
    action_reward_ = rest.empty() ? 0 : take_reward(rest);
    lines_.expect_end(rest);
  }

  void read_transition(std::string_view rest) {
    if (state_choices_ == 0) lines_.fail("a transition comes before its state's first action");
    const std::int32_t successor = parse_state(lines_, take_until(rest, ':'), header_.states);
    const std::string_view value = formats::trim(rest.substr(0, rest.find("//")));
    choice_.add(successor, parse_probability(lines_, resolve(value)));
  }

  void end_choice() {
    if (state_choices_ == 0) return;
    choice_.check_sum(lines_);
    if (kept_.contains(state_)) choice_.pass_to(sink_, state_reward_ + action_reward_);
  }

  void end_state() {
    end_choice();
    if (state_ >= 0 && state_choices_ == 0) dead_ends_.add(state_, state_reward_, kept_, sink_);
  }

  /// Removes an opening mark, the text after it and `closing` from `rest`.
  std::string_view take_enclosed(std::string_view& rest, char closing) const {
    rest.remove_prefix(1);
    if (rest.find(closing) == std::string_view::npos)
      lines_.fail_expecting(fmt::format("a closing {}", closing), "");
    return take_until(rest, closing);
  }

  double take_reward(std::string_view& rest) {
    std::string_view values = take_enclosed(rest, ']');
    if (!reward_index_ || values.empty()) return 0;
    has_brackets_ = true;
    double reward = 0;
    std::size_t count = 0;
    for (; !values.empty(); ++count) {
      const std::string_view value = take_until(values, ',');
      if (count == reward_index_) reward = parse_reward(lines_, resolve(value));
    }
    if (count != std::max<std::size_t>(header_.reward_names.size(), 1)) {
      lines_.fail(
          fmt::format("found {} rewards, but @reward_models names {}", count, header_.reward_names.size()));
    }
    return reward;
  }

  [[nodiscard]] std::string_view resolve(std::string_view value) const {
    if (!value.starts_with('$')) return value;
    const auto found = header_.placeholders.find(value);
    if (found == header_.placeholders.end()) {
      lines_.fail(fmt::format("{} is not among the @placeholders", formats::quote(value)));
    }
    return found->second;
  }

  const ReadOptions& options_;
  ModelSink& sink_;
  formats::LineReader lines_;
  DrnHeader header_;
  std::optional<std::size_t> reward_index_;
  Labels labels_;
  NameTable actions_;
  DeadEnds dead_ends_;
  ModelInfo info_;
  IndexRange kept_;
  std::int64_t choices_ = 0;
  bool has_brackets_ = false;

  std::int32_t state_ = -1;
  std::int64_t state_choices_ = 0;
  double state_reward_ = 0;
  double action_reward_ = 0;
  TextChoice choice_;
};

}  // namespace

ModelInfo read_drn_model(const ReadOptions& options, ModelSink& sink) {
  return DrnReader(options, sink).read();
}

}  // namespace triga::mdp
