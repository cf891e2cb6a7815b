#include "runtime/grid/slabs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "runtime/engine/engine.hpp"
#include "runtime/models/device_subsets.hpp"
#include "runtime/support/partition.hpp"

namespace triga::detail {
namespace {

constexpr double least_gain = 1.04;
/// A thinner slab is mostly halo.
constexpr std::int64_t thinnest_in_rims = 3;

/// A slow worker that is late holds all the others up, and the slower it is, the less it costs to be early.
double slack_for(double slowness) {
  return slowness <= 2 ? 1 : std::min(0.95 + slowness / 20, 1.5);
}

/// What the workers of this rank take over parts of a share.
class SlabModel {
 public:
  SlabModel(const TileHints::Slabs& slabs, const Index3& share, const Index3& across)
      : rim_(slabs.rim), share_(share), across_(across) {
    thickest_ = slabs.most_cells / (divide_up(share[1], across[1]) * divide_up(share[2], across[2]));
  }

  [[nodiscard]] bool allows_slabs() const {
    return share_[0] >= 2 * thinnest_in_rims * rim_ &&
           thickest_ >= std::min(share_[0], 2 * thinnest_in_rims * rim_);
  }

  /// The cells that one tile works on, if the share is cut into `counts` of them.
  [[nodiscard]] double work_of_tile(const Index3& counts) const {
    double cells = 1;
    for (int axis = 0; axis < 3; ++axis)
      cells *= static_cast<double>(divide_up(share_[axis], counts[axis]) + (counts[axis] > 1 ? rim_ : 0));
    return cells;
  }

  /// The time of a round with slabs, for workers whose times for a cell are as `by_worker`.
  double cut(std::span<const double> by_worker, std::vector<double>& slabs) const {
    const std::vector<double> seconds = team_up(by_worker);
    const double plane =
        work_of_tile(across_) * static_cast<double>(across_[1] * across_[2]) / static_cast<double>(share_[0]);
    std::vector<std::int64_t> planes(seconds.size());
    const auto fits = [&](double limit) {
      std::int64_t left = share_[0];
      // The quickest first, so that they are not left with a remainder.
      for (const std::size_t worker : by_speed(seconds)) {
        const auto with_rims = static_cast<std::int64_t>(limit / (seconds[worker] * plane));
        planes[worker] = with_rims >= share_[0] && thickest_ >= share_[0]
                             ? share_[0]
                             : with_rims - rim_ * divide_up(with_rims, thickest_ + rim_);
        planes[worker] = std::min(left, planes[worker] < thinnest_in_rims * rim_ ? 0 : planes[worker]);
        left -= planes[worker];
      }
      return left == 0;
    };
    const double end =
        least_makespan(4 * std::ranges::min(seconds) * plane * static_cast<double>(share_[0] + rim_), fits);
    fits(end);
    slabs.clear();
    for (const std::int64_t own : planes) {
      const std::int64_t count = divide_up(own, thickest_);
      for (std::int64_t slab = 0; slab < count; ++slab)
        slabs.push_back(static_cast<double>(even_part({0, own}, slab, count).size()));
    }
    return end;
  }

 private:
  /// Like workers share a slab, tile by tile, so that it is thicker. Returns the teams' times.
  [[nodiscard]] std::vector<double> team_up(std::span<const double> seconds) const {
    std::vector<double> teams;
    while (!seconds.empty()) {
      auto members =
          std::ranges::find_if(seconds, [&](double each) { return each != seconds[0]; }) - seconds.begin();
      while (across_[1] * across_[2] % members != 0) --members;
      teams.push_back(seconds[0] / static_cast<double>(members));
      seconds = seconds.subspan(members);
    }
    return teams;
  }

  static std::vector<std::size_t> by_speed(std::span<const double> seconds) {
    std::vector<std::size_t> order(seconds.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t worker) { return seconds[worker]; });
    return order;
  }

  std::int64_t rim_;
  Index3 share_;
  Index3 across_;
  std::int64_t thickest_ = 0;
};

/// With slack, where the penalty beside a GPU does not leave enough.
std::vector<double> with_slack(std::vector<double> seconds, std::span<const Worker> workers) {
  const double quickest = std::ranges::min(seconds);
  for (std::size_t worker = 0; worker < seconds.size(); ++worker)
    seconds[worker] *=
        std::max(1.0, slack_for(seconds[worker] / quickest) / time_penalty(workers[worker], workers));
  return seconds;
}

std::vector<double> slabs_for_this_rank(Engine& engine, const TileHints& hints, const Index3& share,
                                        const Index3& equal_counts, const Index3& across) {
  if (!engine.uses_affinity() || engine.options().tile_bytes) return {};
  const SlabModel model(*hints.slabs, share, across);
  const std::vector<double> modelled = seconds_per_byte(
      engine.models(), *hints.codelet, hints.items_per_cell / static_cast<double>(hints.bytes_per_cell));
  if (!model.allows_slabs() || std::isinf(std::ranges::max(modelled))) return {};
  const std::vector<double> per_byte = with_slack(modelled, engine.workers());

  double best = std::numeric_limits<double>::infinity();
  for (const auto& subset : device_subsets) {
    const auto equal_tiles = ListScheduler::with_equal_tasks(
        seconds_in_subset(per_byte, engine.workers(), subset), Box::of(equal_counts).size());
    best = std::min(best, model.work_of_tile(equal_counts) * equal_tiles.makespan());
  }
  std::vector<double> chosen;
  for (const auto& subset : device_subsets) {
    const std::vector<double> seconds = seconds_in_subset(per_byte, engine.workers(), subset);
    if (std::isinf(std::ranges::min(seconds))) continue;
    std::vector<double> slabs;
    // Cores alone risk nothing by fewer tiles.
    const double needed = subset.has_accelerators ? least_gain : 1;
    if (const double end = model.cut(seconds, slabs); end * needed < best) {
      // Like GPUs on their own do better with tiles that are not cut across.
      const bool is_for_like_gpus =
          !subset.has_cores && std::ranges::any_of(engine.workers(), &Worker::is_gpu) &&
          std::ranges::all_of(
              seconds, [&](double each) { return std::isinf(each) || each == std::ranges::min(seconds); });
      std::tie(best, chosen) = std::pair(end, is_for_like_gpus ? std::vector<double>() : slabs);
    }
  }
  return chosen;
}

}  // namespace

std::vector<double> choose_slabs(Runtime& runtime, const TileHints& hints, const Index3& share,
                                 const Index3& equal_counts, const Index3& across) {
  if (!hints.slabs || hints.codelet == nullptr) return {};
  Engine& engine = *runtime.engine();
  Ranks& ranks = runtime.ranks();
  std::vector<double> slabs = slabs_for_this_rank(engine, hints, share, equal_counts, across);
  // Each further slab has messages of its own for the neighbouring ranks.
  if (ranks.count() > 1 && std::ssize(slabs) * across[1] * across[2] > 2 * Box::of(equal_counts).size())
    slabs.clear();
  // Neighbouring ranks share their cuts, so all must be alike, and they follow the first.
  const auto workers = ranks.from_each(slabs.empty() ? 0 : engine.workers().size());
  if (std::ranges::min(workers) == 0 || std::ranges::min(workers) != std::ranges::max(workers)) return {};
  if (ranks.rank() > 0) slabs.clear();
  return ranks.all_gather<double>(slabs);
}

}  // namespace triga::detail
