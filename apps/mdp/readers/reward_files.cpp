#include "apps/mdp/readers/reward_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "apps/formats/line_reader.hpp"
#include "apps/formats/text.hpp"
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

std::map<std::string, RewardFiles> find_structures(const path& model) {
  const std::string stem = plain_stem(model);
  const std::vector<path> files = files_sharing_stem(model);
  std::vector<std::string> longer_model_stems;
  for (const path& file : files) {
    if (plain_extension(file) == ".tra" && plain_stem(file) != stem)
      longer_model_stems.push_back(plain_stem(file));
  }

  std::map<std::string, RewardFiles> structures;
  for (const path& file : files) {
    const auto name = split_name(file);
    const auto tag = name ? structure_tag(name->stem, stem) : std::nullopt;
    const auto claims_file = [&](const std::string& other) {
      return structure_tag(name->stem, other).has_value();
    };
    if (!tag || std::ranges::any_of(longer_model_stems, claims_file)) continue;
    auto& slot = name->holds_state_rewards ? structures[*tag].states : structures[*tag].transitions;
    if (!slot) slot = file;
  }
  return structures;
}

/// From `# Reward structure "time"`, which some versions of PRISM write with a colon.
std::string name_in_comment(const std::optional<path>& file) {
  if (!file) return "";
  formats::LineReader lines(*file);
  while (lines.next() && lines.line().starts_with('#')) {
    std::string_view rest = lines.line();
    if (formats::to_lower(formats::take_until(rest, '"')).find("reward structure") != std::string::npos) {
      return std::string(formats::take_until(rest, '"'));
    }
  }
  return "";
}

RewardName name_structure(const std::string& tag, const RewardFiles& files, bool is_only_one) {
  if (tag.starts_with('.')) return {.name = tag.substr(1)};
  RewardName reward{name_in_comment(files.states), formats::parse_count(tag)};
  if (reward.name.empty()) reward.name = name_in_comment(files.transitions);
  if (tag.empty() && is_only_one) reward.number = 1;
  if (reward.name.empty() && !reward.number) {
    reward.name = (files.states ? *files.states : *files.transitions).filename().string();
  }
  return reward;
}

RewardFiles single_file(const path& file) {
  bool holds_state_rewards = true;
  if (const auto name = split_name(file)) {
    holds_state_rewards = name->holds_state_rewards;
  } else {
    formats::LineReader lines(file);
    for (int line = 0; line < 2 && lines.next_without_comment('#'); ++line) {
      holds_state_rewards = holds_state_rewards && formats::count_words(lines.line()) <= 2;
    }
  }
  return holds_state_rewards ? RewardFiles{.states = file} : RewardFiles{.transitions = file};
}

}  // namespace

RewardFiles choose_reward_files(const ReadOptions& options, ModelInfo& info) {
  const auto structures = find_structures(options.path);
  std::vector<RewardName> offered;
  offered.reserve(structures.size());
  for (const auto& [tag, files] : structures)
    offered.push_back(name_structure(tag, files, structures.size() == 1));

  if (const auto index = match_reward(options, offered)) {
    const auto& [tag, files] = *std::next(structures.begin(), static_cast<std::ptrdiff_t>(*index));
    if (!options.reward && !tag.empty()) {
      info.notes.push_back("the rewards are those of " +
                           (files.states ? *files.states : *files.transitions).string());
    }
    return files;
  }
  if (const auto file = find_reward_file(options)) return single_file(*file);
  if (options.reward || !offered.empty()) refuse_reward(options, offered);
  throw InputError(fmt::format(
      "{0}: has no rewards; looked for {1}.srew, {1}.trew, {1}1.srew, {1}1.trew and higher numbers, "
      "{1}.state.rew and {1}.trans.rew; name another file with --reward",
      options.path.string(), plain_stem(options.path)));
}

}  // namespace triga::mdp
