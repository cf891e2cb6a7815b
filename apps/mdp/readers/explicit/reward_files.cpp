#include "apps/mdp/readers/explicit/reward_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/reward_choice.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

using std::filesystem::path;

struct RewardFileName {
  /// What comes before `.srew`, `.trew`, `.state.rew` or `.trans.rew`.
  std::string stem;
  bool holds_state_rewards = false;
};

std::optional<RewardFileName> split_name(const path& file) {
  const std::string extension = plain_extension(file);
  const path stem = plain_stem(file);
  if (extension == ".srew" || extension == ".trew") return RewardFileName{stem, extension == ".srew"};
  const std::string kind = formats::to_lower(stem.extension().string());
  if (extension != ".rew" || (kind != ".state" && kind != ".trans")) return std::nullopt;
  return RewardFileName{stem.stem(), kind == ".state"};
}

/// What a reward file's stem adds to its model's: nothing, PRISM's number from 1 up, or Storm's `.name`.
std::optional<std::string> structure_tag(std::string_view reward_stem, std::string_view model_stem) {
  if (!reward_stem.starts_with(model_stem)) return std::nullopt;
  const std::string_view tag = reward_stem.substr(model_stem.size());
  const bool is_number = std::ranges::all_of(tag, formats::is_digit) && !tag.starts_with('0');
  return is_number || tag.starts_with('.') ? std::optional<std::string>(tag) : std::nullopt;
}

/// A structure's files, each in all its spellings.
struct Structure {
  Paths states;
  Paths transitions;
};

/// By tag. Takes from `files` those that it can place.
std::map<std::string, Structure> take_structures(const path& model, Paths& files) {
  std::map<std::string, Structure> structures;
  std::erase_if(files, [&](const path& file) {
    const auto name = split_name(file);
    const auto tag = name ? structure_tag(name->stem, plain_stem(model)) : std::nullopt;
    if (tag)
      (name->holds_state_rewards ? structures[*tag].states : structures[*tag].transitions).push_back(file);
    return tag.has_value();
  });
  return structures;
}

/// From `# Reward structure "time"`, which some versions of PRISM write with a colon.
std::string name_in_comment(const Paths& files) {
  for (const path& file : files) {
    formats::LineReader lines(file);
    while (lines.next() && lines.line().starts_with('#')) {
      std::string_view rest = lines.line();
      if (formats::to_lower(formats::take_until(rest, '"')).find("reward structure") != std::string::npos)
        return std::string(formats::take_until(rest, '"'));
    }
  }
  return "";
}

const path& first_file(const Structure& structure) {
  return (structure.states.empty() ? structure.transitions : structure.states).front();
}

RewardName name_structure(const std::string& tag, const Structure& structure, bool is_only_one) {
  if (tag.starts_with('.')) return {.name = tag.substr(1)};
  RewardName reward{name_in_comment(structure.states), formats::parse_count(tag)};
  if (reward.name.empty()) reward.name = name_in_comment(structure.transitions);
  if (tag.empty() && is_only_one) reward.number = 1;
  if (reward.name.empty() && !reward.number) reward.name = first_file(structure).filename().string();
  return reward;
}

RewardFiles files_of(const Structure& structure) {
  const auto partner = [](const Paths& files) { return files.empty() ? "" : "," + files.front().string(); };
  return {one_of_equal_files(structure.states, "--reward", partner(structure.transitions)),
          one_of_equal_files(structure.transitions, "--reward", partner(structure.states))};
}

bool holds_state_rewards(const path& file) {
  if (const auto name = split_name(file)) return name->holds_state_rewards;
  formats::LineReader lines(file);
  for (int line = 0; line < 2 && lines.next_without_comment('#'); ++line) {
    if (formats::count_words(lines.line()) > 2) return false;
  }
  return true;
}

/// The files that `options.reward` names, if it does.
std::optional<RewardFiles> named_files(const ReadOptions& options) {
  RewardFiles files;
  for (const path& file : find_reward_files(options)) {
    auto& slot = holds_state_rewards(file) ? files.states : files.transitions;
    if (slot) {
      throw InputError(
          fmt::format("{} and {} hold the same kind of rewards; name one file of state rewards and one of "
                      "transition rewards",
                      slot->string(), file.string()));
    }
    slot = file;
  }
  return files.states || files.transitions ? std::optional(files) : std::nullopt;
}

/// Throws for one of `strays` that may be the half that `structure` lacks.
void refuse_missing_half(const ReadOptions& options, const Paths& strays, const Structure& structure,
                         const RewardName& name) {
  for (const path& stray : strays) {
    const std::string spelling = formats::to_lower(stray.filename().string());
    const auto has = [&](std::string_view part) { return spelling.find(part) != std::string::npos; };
    const bool may_add_states = structure.states.empty() && !has(".trew") && !has(".trans.");
    const bool may_add_transitions = structure.transitions.empty() && !has(".srew") && !has(".state.");
    if (!may_add_states && !may_add_transitions) continue;
    throw InputError(
        fmt::format("{0}: {1} may hold a part of its rewards; add it with --reward {1},{2}, or leave it "
                    "out with --reward {3}",
                    options.path.string(), stray.string(), first_file(structure).string(),
                    name.number ? std::to_string(*name.number) : name.name));
  }
}

RewardFiles choose_among(const ReadOptions& options, Paths strays, ModelInfo& info) {
  const auto structures = take_structures(options.path, strays);
  std::vector<RewardName> offered;
  offered.reserve(structures.size());
  for (const auto& [tag, structure] : structures)
    offered.push_back(name_structure(tag, structure, structures.size() == 1));

  if (const auto index = match_reward(options, offered)) {
    const auto& [tag, structure] = *std::next(structures.begin(), static_cast<std::ptrdiff_t>(*index));
    if (!options.reward) refuse_missing_half(options, strays, structure, offered[*index]);
    if (!options.reward && !tag.empty())
      info.notes.push_back("the rewards are those of " + first_file(structure).string());
    return files_of(structure);
  }
  if (const auto files = named_files(options)) return *files;
  if (options.reward || !offered.empty()) refuse_reward(options, offered);
  throw InputError(fmt::format(
      "{0}: has no rewards; looked for {1}.srew, {1}.trew, {1}1.srew, {1}1.trew and higher numbers, "
      "{1}.state.rew and {1}.trans.rew; name another file with --reward{2}",
      options.path.string(), plain_stem(options.path),
      strays.empty() ? "" : ", as in --reward " + strays.front().string()));
}

}  // namespace

RewardFiles choose_reward_files(const ReadOptions& options, ModelInfo& info) {
  const Paths beside = companions_of(options.path, Companion::rewards);
  RewardFiles files = choose_among(options, beside, info);
  note_unused(beside, {files.states.value_or(""), files.transitions.value_or("")}, info);
  return files;
}

}  // namespace triga::mdp
