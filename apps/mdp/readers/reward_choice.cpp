#include "apps/mdp/readers/reward_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

std::string describe(const RewardName& reward) {
  if (reward.name.empty()) return reward.number ? std::to_string(*reward.number) : "one without a name";
  return formats::quote(reward.name) + (reward.number ? fmt::format(" ({})", *reward.number) : "");
}

}  // namespace

std::optional<std::size_t> match_reward(const ReadOptions& options, std::span<const RewardName> offered) {
  if (!options.reward) return offered.size() == 1 ? std::optional<std::size_t>(0) : std::nullopt;
  for (std::size_t index = 0; index < offered.size(); ++index) {
    if (offered[index].name == *options.reward) return index;
  }
  const auto number = formats::parse_count(*options.reward);
  for (std::size_t index = 0; number && index < offered.size(); ++index) {
    if (offered[index].number == number) return index;
  }
  return std::nullopt;
}

void refuse_reward(const ReadOptions& options, std::span<const RewardName> offered) {
  constexpr std::size_t most_listed = 30;
  std::string list;
  for (const RewardName& reward : offered.first(std::min(offered.size(), most_listed)))
    list += (list.empty() ? "" : ", ") + describe(reward);
  if (offered.size() > most_listed) list += " and more";
  if (options.reward) {
    throw InputError(fmt::format("{}: there is no reward {}; the model has {}", options.path.string(),
                                 formats::quote(*options.reward), list.empty() ? "none" : list));
  }
  throw InputError(fmt::format("{}: has several reward structures; choose one with --reward: {}",
                               options.path.string(), list));
}

std::optional<std::filesystem::path> find_reward_file(const ReadOptions& options) {
  if (!options.reward) return std::nullopt;
  for (const auto& file :
       {std::filesystem::path(*options.reward), options.path.parent_path() / *options.reward}) {
    std::error_code unreachable;
    if (exists(file, unreachable) && !is_directory(file, unreachable)) return file;
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> find_reward_files(const ReadOptions& options) {
  if (!options.reward) return {};
  if (const auto file = find_reward_file(options)) return {*file};
  std::vector<std::filesystem::path> files;
  for (std::string_view rest = *options.reward; !rest.empty();) {
    const auto file = find_reward_file({options.path, std::string(formats::take_until(rest, ','))});
    if (!file) return {};
    files.push_back(*file);
  }
  return files;
}

}  // namespace triga::mdp
