#include "apps/mdp/iteration/interval_iteration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "apps/mdp/graph/rewrite.hpp"
#include "apps/mdp/iteration/gathering.hpp"
#include "apps/mdp/iteration/relative_bound.hpp"
#include "apps/mdp/iteration/tile_homes.hpp"
#include "codelets/mdp/interval_sweep.hpp"
#include "runtime/all_reduce.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t longest_interval_batch = 64;

class IntervalIteration {
 public:
  explicit IntervalIteration(Iterate& iterate)
      : iterate_(iterate),
        runtime_(iterate.bellman().runtime()),
        model_(make_sparse(runtime_, iterate.bellman().model())),
        plan_(plan_gathering(runtime_, model_)),
        now_{{runtime_, plan_}, {runtime_, plan_}},
        before_{{runtime_, plan_}, {runtime_, plan_}},
        policy_(runtime_, model_.tiling),
        // The sum's roundings, the row's excess, and a few for the reward and the slack itself.
        slack_(static_cast<double>(2 * model_.summary.longest_row + 12) * unit_roundoff +
               model_.summary.row_excess),
        kept_(iterate.journal(), [this](CheckpointState& state) { keep(state); }) {
    // Sparse tiles have their homes already.
    if (iterate.bellman().is_dense()) give_homes(runtime_, model_);
  }

  void assign(const Intervals& intervals) {
    const auto to_tiles = [this]<class T>(const std::vector<T>& share, const TiledVector<T>& vector) {
      vector.assign(reshare(runtime_.ranks(), share, iterate_.first_tiling(), model_.tiling));
    };
    to_tiles(intervals.lower, now_.lower.tiles_to_write());
    to_tiles(intervals.upper, now_.upper.tiles_to_write());
    to_tiles(intervals.policy, policy_);
  }

  [[nodiscard]] Intervals on_host() const {
    const auto from_tiles = [this](const auto& vector) {
      return reshare(runtime_.ranks(), vector.to_host(), model_.tiling, iterate_.first_tiling());
    };
    return {from_tiles(now_.lower.tiles()), from_tiles(now_.upper.tiles()), from_tiles(policy_)};
  }

  void sweep() {
    if (!iterate_.journal().is_replaying()) submit_sweep();
    iterate_.count_sweeps(1);
    iterate_.count_improvements(1);
    iterate_.journal().pause(iterate_.sweeps());
  }

  /// How many intervals are too wide, and how many the last sweep narrowed at more than `pace`.
  [[nodiscard]] Journal::Numbers count(const Tolerances& tolerances, double pace) const {
    const double absolute = tolerances.absolute.value_or(HUGE_VAL);
    const double relative = tolerances.relative.value_or(1);
    std::vector<double> counts(2);
    for (std::size_t tile = 0; tile < model_.tiles.size(); ++tile) {
      const HostView lower(read(now_.lower.tiles()[tile]));
      const HostView upper(read(now_.upper.tiles()[tile]));
      const HostView last_lower(read(before_.lower.tiles()[tile]));
      const HostView last_upper(read(before_.upper.tiles()[tile]));
      for (std::int64_t own = 0; own < policy_[tile].size(); ++own) {
        const double size = std::max({lower[own], -upper[own], 0.0});
        const double allowed = std::min(relative * size, std::max(absolute, 32 * unit_roundoff * size));
        if (upper[own] - lower[own] > std::max(allowed, underflow_error / 2)) ++counts[0];
        const double gained = (lower[own] - last_lower[own]) + (last_upper[own] - upper[own]);
        if (gained > pace * (upper[own] - lower[own])) ++counts[1];
      }
    }
    counts = all_reduce_each(runtime_.ranks(), std::move(counts), std::plus{});
    return {counts[0], counts[1]};
  }

 private:
  struct Bounds {
    GatheredVector lower;
    GatheredVector upper;
  };

  void submit_sweep() {
    std::swap(now_, before_);
    const auto& new_lower = now_.lower.tiles_to_write();
    const auto& new_upper = now_.upper.tiles_to_write();
    const Buffer<double>& lower = before_.lower.gathered();
    const Buffer<double>& upper = before_.upper.gathered();
    for (std::size_t i = 0; i < model_.tiles.size(); ++i) {
      const Tile& tile = model_.tiles[i];
      runtime_.submit(sparse_narrow.over(tile.groups.size() - 1), write(new_lower[i]), write(new_upper[i]),
                      update(policy_[i]), read(tile.groups), read(tile.first_choice),
                      read(tile.first_transition), read(tile.successor), read(tile.probability),
                      read(tile.reward), read(lower), read(upper), plan_->position_of_tile(i),
                      iterate_.bellman().discount(), slack_);
    }
  }

  void keep(CheckpointState& state) {
    const auto keep_vector = [&](const char* name, GatheredVector& vector) {
      state.keep(name, state.is_loading() ? vector.tiles_to_write() : vector.tiles(), model_.tiling);
    };
    keep_vector("lower bounds", now_.lower);
    keep_vector("upper bounds", now_.upper);
    keep_vector("previous lower bounds", before_.lower);
    keep_vector("previous upper bounds", before_.upper);
    state.keep("policy of the bounds", policy_, model_.tiling);
  }

  Iterate& iterate_;
  Runtime& runtime_;
  Model model_;
  std::shared_ptr<const GatherPlan> plan_;
  Bounds now_;
  Bounds before_;
  TiledVector<std::int32_t> policy_;
  double slack_;
  Journal::Scope kept_;
};

}  // namespace

Stop narrow_intervals(Iterate& iterate, Intervals& intervals, const Options& options, double pace,
                      Progress& progress) {
  IntervalIteration iteration(iterate);
  iteration.assign(intervals);
  Stop stop = Stop::iteration_limit;
  double most_wide = 1;
  for (std::int64_t batch = 1; iterations_left(iterate, options) > 0;
       batch = std::min(2 * batch, longest_interval_batch)) {
    for (std::int64_t left = std::min(batch, iterations_left(iterate, options)); left > 0; --left)
      iteration.sweep();
    const auto counts = iterate.journal().recall(
        iterate.sweeps(), [&] { return iteration.count(tolerances_of(options), pace); });
    const double wide = counts[0];
    if (wide == 0 || counts[1] == 0) {
      stop = wide == 0 ? Stop::reached : Stop::rounding;
      break;
    }
    most_wide = std::max(most_wide, wide);
    progress.update(1 - wide / most_wide);
  }
  intervals = iteration.on_host();
  return stop;
}

}  // namespace triga::mdp
