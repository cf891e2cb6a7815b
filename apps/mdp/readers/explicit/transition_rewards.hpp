#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "apps/mdp/readers/explicit/reward_lines.hpp"
#include "apps/mdp/readers/text_choice.hpp"

namespace triga::mdp {

/// A `.trew` or `.trans.rew`. A sorted one is read in step with the model; of any other, the entries of the
/// kept states are held in memory.
class TransitionRewards {
 public:
  TransitionRewards(const std::filesystem::path& path, const ExplicitHeader& model, IndexRange kept);

  /// The rewards of `choice`'s transitions, weighted by probability. Call it for each kept choice, in order.
  double expected(const TextChoice& choice);
  /// Fails if an entry has matched no choice.
  void finish();

 private:
  using ChoiceKey = std::pair<std::int32_t, std::int64_t>;

  struct Entry {
    ChoiceKey choice;
    std::int32_t successor = 0;
    bool is_used = false;
    double reward = 0;
    std::int64_t line = 0;
  };

  ChoiceKey take_key(const formats::LineReader& lines, std::string_view& rest) const;
  [[nodiscard]] bool is_sorted(const std::filesystem::path& path) const;
  std::optional<Entry> read_entry();
  void advance();
  void gather(const ChoiceKey& choice);
  void check_unmatched(const Entry& entry) const;

  ExplicitHeader model_;
  IndexRange kept_;
  RewardLines file_;
  bool in_step_;
  /// Unless `in_step_`, the entries still to come, the next one last.
  std::vector<Entry> held_;
  std::optional<Entry> next_;
  std::vector<Entry> of_choice_;
};

}  // namespace triga::mdp
