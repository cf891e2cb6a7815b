#include "apps/mdp/iteration/journal.hpp"

#include <algorithm>
#include <utility>

#include "runtime/checkpoint/checkpoint_policy.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {

Journal::Scope::Scope(Journal& journal, Checkpoint::Keeper keeper) : journal_(journal) {
  journal.keepers_.push_back(std::move(keeper));
}

Journal::Journal(Runtime& runtime, const Fingerprint& problem, const Fingerprint& earlier, bool normalises)
    : checkpoint_(std::in_place, runtime,
                  CheckpointedRun{
                      .workload = "mdp",
                      .problem = problem,
                      .unit = "sweep",
                      .version = version,
                      .earlier = [=](const Fingerprint& stored) -> std::optional<std::string> {
                        if (earlier.difference_of(stored)) return std::nullopt;
                        return normalises ? "from here on the rows are normalised, which changes the values"
                                          : "";
                      }}),
      is_noting_(keeps_checkpoints(runtime)),
      is_replaying_(checkpoint_->resumed_from().has_value()),
      normalises_(normalises),
      may_inherit_(problem.difference_of(earlier).has_value()) {
  // A request to stop waits for the next pause, and so does a checkpoint that is due.
  if (is_noting_) seconds_between_pauses_ = std::min(0.1, CheckpointPolicy(runtime).interval(0) / 4);
  if (checkpoint_->earlier_problem()) inherited_sweeps_ = *checkpoint_->resumed_from();
  checkpoint_->load([&](CheckpointState& state) { keep(state); });
}

void Journal::keep(CheckpointState& state) {
  state.keep("journal", entries_);
  state.keep("final", is_final_);
  if (may_inherit_ && !(state.is_loading() && checkpoint_->earlier_problem()))
    state.keep("inherited sweeps", inherited_sweeps_);
  for (const Checkpoint::Keeper& keeper : keepers_) keeper(state);
}

void Journal::require_agreement(bool agrees) const {
  if (!agrees) throw Error("this build decides otherwise than the one that wrote the checkpoint; remove it");
}

Journal::Numbers Journal::recall(std::int64_t sweeps, const std::function<Numbers()>& measure) {
  if (is_replaying_ && !is_used_up()) {
    require_agreement(entries_[next_].sweeps == sweeps);
    return entries_[next_++].numbers;
  }
  const Numbers numbers = measure();
  require_agreement(!is_replaying_);
  if (is_noting_) entries_.push_back({sweeps, numbers});
  return numbers;
}

void Journal::pause(std::int64_t sweeps) {
  if (!checkpoint_) return;
  if (!is_replaying_) return checkpoint_->offer(sweeps, [&](CheckpointState& state) { keep(state); });
  require_agreement(sweeps <= checkpoint_->resumed_from());
  if (!is_final_ && sweeps == checkpoint_->resumed_from()) catch_up();
}

void Journal::catch_up() {
  require_agreement(is_used_up());
  checkpoint_->load([&](CheckpointState& state) { keep(state); });
  is_replaying_ = false;
}

void Journal::pass_absolute_end(std::int64_t sweeps) {
  if (!is_replaying_ || !is_final_ || !is_used_up() || sweeps != checkpoint_->resumed_from()) return;
  catch_up();
  is_final_ = false;
}

void Journal::finish(std::int64_t sweeps) {
  if (!checkpoint_) return;
  if (is_replaying_) {
    require_agreement(is_final_ && sweeps == checkpoint_->resumed_from());
    catch_up();
  }
  is_final_ = true;
  checkpoint_->finish(sweeps, [&](CheckpointState& state) { keep(state); });
}

}  // namespace triga::mdp
