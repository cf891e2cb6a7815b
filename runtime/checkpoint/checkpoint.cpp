#include "runtime/checkpoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

#include "runtime/all_reduce.hpp"
#include "runtime/checkpoint/checkpoint_policy.hpp"
#include "runtime/checkpoint/manifests.hpp"
#include "runtime/checkpoint/sync_points.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/interruption.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/log.hpp"

namespace triga {
namespace {

/// A stop takes about three of these, and `mpirun` allows one second.
double seconds_between_syncs(const Runtime& runtime) {
  if (!keeps_checkpoints(runtime)) return 0.25;
  return std::clamp(runtime.engine()->options().checkpoint_seconds.value_or(1) / 4, 1e-6, 0.1);
}

}  // namespace

/// A checkpoint goes through two stages beside the run: every rank writes its parts, and then rank 0
/// publishes the manifest. The ranks learn at their synchronisations that a stage is over.
class Checkpoint::Saver {
 public:
  Saver(Runtime& runtime, CheckpointedRun run)
      : runtime_(runtime),
        ranks_(runtime.ranks()),
        run_(std::move(run)),
        sync_points_(*runtime.engine(), seconds_between_syncs(runtime)),
        policy_(runtime) {
    if (!keeps_checkpoints(runtime)) return;
    found = manifests_.emplace(*runtime.engine()->options().checkpoint, run_, ranks_).find();
    manifest_.stem = manifests_->next_stem();
    if (!found) return;
    manifest_.history_parts = found->manifest.history_parts;
    is_saved_ = true;
    earlier_problem = found->manifest.earlier_problem;
    if (ranks_.rank() != 0) return;
    log::info("going on from the checkpoint at {} {}", run_.unit, found->manifest.position);
    if (!found->manifest.change.empty())
      log::warning("the checkpoint is of an earlier release: {}", found->manifest.change);
  }

  void load(const Keeper& keeper) {
    if (!found) return;
    CheckpointState state(runtime_, found->parts);
    ranks_.together([&] { keeper(state); });
  }

  void offer(std::int64_t position, const Keeper& keeper) {
    if (!manifests_) {
      // A synchronisation carries any rank's failure or stop request to the others.
      if (ranks_.count() > 1 && !is_rehearsal(runtime_)) sync_points_.end_round();
      // A lone rank would otherwise submit all its rounds before it learnt of a failure.
      if (ranks_.count() == 1 && ranks_.has_failed()) runtime_.wait();
      return;
    }
    if (policy_.defer_stop()) since_save_ = {};
    is_saved_ = false;
    if (!sync_points_.end_round() && !(ranks_.count() == 1 && is_stop_requested())) return;

    struct News {
      bool wants_stop;
      bool is_busy;
      bool is_due;
    };
    const News news = all_reduce(
        ranks_, News{is_stop_requested(), is_busy(), since_save_.seconds() >= policy_.interval(cost_)},
        [](News earlier, News later) {
          return News{earlier.wants_stop || later.wants_stop, earlier.is_busy || later.is_busy,
                      earlier.is_due};
        });
    if (news.wants_stop) return finish(position, &keeper);
    if (news.is_busy) return;
    if (!parts_.empty()) return publish();
    if (news.is_due) start(position, keeper);
  }

  void add_to_history(const Keeper& keeper) {
    if (!manifests_) return;
    ranks_.together([&] {
      if (!history_) history_ = open_part("history");
    });
    CheckpointState state(runtime_, history_);
    ranks_.together([&] { keeper(state); });
  }

  /// Saves `keeper`'s state, if there is one, and throws `Interrupted` if a stop was asked for by then.
  void finish(std::int64_t position, const Keeper* keeper) {
    if (!manifests_) return;
    policy_.defer_stop();
    complete();
    if (keeper != nullptr && !is_saved_) {
      start(position, *keeper);
      complete();
    }
    policy_.conclude(policy_.agree_on_stop() && keeper != nullptr,
                     fmt::format(" at {} {}", run_.unit, position));
  }

  std::optional<detail::Manifests::Found> found;
  std::optional<Fingerprint> earlier_problem;

 private:
  [[nodiscard]] std::string part_name(const char* kind, int rank) const {
    return fmt::format("{}.{}-{}", manifest_.stem, kind, rank);
  }

  [[nodiscard]] std::shared_ptr<detail::PartWriter> open_part(const char* kind) const {
    return std::make_shared<detail::PartWriter>(manifests_->path() / part_name(kind, ranks_.rank()));
  }

  [[nodiscard]] bool is_busy() const {
    return !std::ranges::all_of(parts_, &detail::PartWriter::is_done) ||
           (publishing_.valid() &&
            publishing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  }

  void start(std::int64_t position, const Keeper& keeper) {
    since_save_ = {};
    ranks_.together([&] {
      if (publishing_.valid()) publishing_.get();
      parts_ = {open_part("state")};
    });
    CheckpointState state(runtime_, parts_.front());
    ranks_.together([&] { keeper(state); });
    manifest_.position = position;
    manifest_.state_parts.clear();
    for (int rank = 0; rank < ranks_.count(); ++rank) {
      manifest_.state_parts.push_back(part_name("state", rank));
      if (history_) manifest_.history_parts.push_back(part_name("history", rank));
    }
    if (history_) parts_.push_back(std::move(history_));
    for (const auto& part : parts_) part->release();
    unpublished_ = manifest_;
    manifest_.stem = manifests_->next_stem();
    is_saved_ = true;
  }

  void publish() {
    double seconds = 0;
    // A task that failed on any rank, and so spoiled what another has saved, also comes to light here.
    ranks_.together([&] {
      for (const auto& part : std::exchange(parts_, {})) seconds += part->finish();
    });
    cost_ = max_over(ranks_, seconds);
    if (ranks_.rank() != 0) return;
    publishing_ = std::async(std::launch::async, [this, manifest = unpublished_, cost = cost_] {
      manifests_->publish(manifest);
      log::info("saved a checkpoint at {} {}, in {:.3f} s", run_.unit, manifest.position, cost);
    });
  }

  void complete() {
    if (!parts_.empty()) {
      runtime_.wait();
      publish();
    }
    ranks_.together([&] {
      if (publishing_.valid()) publishing_.get();
    });
  }

  Runtime& runtime_;
  Ranks& ranks_;
  const CheckpointedRun run_;
  detail::SyncPoints sync_points_;
  CheckpointPolicy policy_;
  std::optional<detail::Manifests> manifests_;
  Stopwatch since_save_;
  double cost_ = 0;
  /// No round has passed since the newest checkpoint was begun or found.
  bool is_saved_ = false;
  /// Of the next checkpoint, with the history that it will have.
  detail::Manifest manifest_;
  std::shared_ptr<detail::PartWriter> history_;
  /// Of the one that is being written.
  detail::Manifest unpublished_;
  std::vector<std::shared_ptr<detail::PartWriter>> parts_;
  std::future<void> publishing_;
};

Checkpoint::Checkpoint(Runtime& runtime, CheckpointedRun run)
    : saver_(std::make_unique<Saver>(runtime, std::move(run))) {}

Checkpoint::~Checkpoint() = default;

std::optional<std::int64_t> Checkpoint::resumed_from() const {
  return saver_->found ? std::optional(saver_->found->manifest.position) : std::nullopt;
}

const std::optional<Fingerprint>& Checkpoint::earlier_problem() const {
  return saver_->earlier_problem;
}

void Checkpoint::load(const Keeper& keeper) {
  saver_->load(keeper);
}

void Checkpoint::offer(std::int64_t position, const Keeper& keeper) {
  saver_->offer(position, keeper);
}

void Checkpoint::add_to_history(const Keeper& keeper) {
  saver_->add_to_history(keeper);
}

void Checkpoint::finish(std::int64_t position, const Keeper& keeper) {
  saver_->finish(position, &keeper);
}

void Checkpoint::close() {
  saver_->finish(0, nullptr);
}

bool keeps_checkpoints(const Runtime& runtime) {
  return runtime.engine()->options().checkpoint && !runtime.engine()->options().rehearses;
}

}  // namespace triga
