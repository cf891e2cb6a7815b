#include "runtime/balance.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/all_reduce.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/models/device_subsets.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/partition.hpp"

namespace triga {
namespace {

/// Of a window, for one rank or for several.
struct Reading {
  /// These two are the first rank's.
  double window_seconds = 0;
  double run_seconds = 0;
  double work = 0;
  double speed = 0;
  /// The busy seconds of the busiest worker.
  double slowest = 0;
  double move_seconds = 0;
  bool has_worked = false;
};

Reading combine_readings(Reading earlier, const Reading& later) {
  earlier.work += later.work;
  earlier.speed += later.speed;
  earlier.slowest = std::max(earlier.slowest, later.slowest);
  earlier.move_seconds = std::max(earlier.move_seconds, later.move_seconds);
  earlier.has_worked = earlier.has_worked && later.has_worked;
  return earlier;
}

}  // namespace

using detail::usual_tile_bytes;

std::vector<double> detail::task_seconds(Engine& engine, const TypicalTask& task, double bytes) {
  // A tile also has smaller tasks: its halos, its part of a reduction.
  constexpr double tasks_per_tile = 4;
  const double worked_bytes = (task.growth ? task.growth(bytes) : 1) * bytes;
  const std::vector<double> per_byte = seconds_per_byte(engine.models(), *task.codelet, task.items_per_byte);
  std::vector<double> seconds;
  for (std::size_t worker = 0; worker < per_byte.size(); ++worker) {
    if (std::isinf(per_byte[worker])) continue;
    const double overhead = ModelRegistry::overhead_seconds(engine.workers()[worker].statistics.kind);
    seconds.push_back((tasks_per_tile * overhead + worked_bytes * per_byte[worker]) *
                      time_penalty(engine.workers()[worker], engine.workers()));
  }
  return seconds;
}

double modelled_span(Runtime& runtime, const TypicalTask& task, double items, std::int64_t count) {
  /// With more, the last ones no longer matter.
  constexpr std::int64_t most_scheduled = 4096;
  const std::vector<double> seconds =
      detail::task_seconds(*runtime.engine(), task, items / task.items_per_byte);
  if (seconds.empty() || count < 1) return 0;
  const std::int64_t scheduled = std::min(count, most_scheduled);
  return ListScheduler::with_equal_tasks(seconds, scheduled).makespan() * static_cast<double>(count) /
         static_cast<double>(scheduled);
}

int count_useful_workers(Runtime& runtime, const TypicalTask& task) {
  constexpr double far_slower = 4;
  constexpr double next_to_nothing = 0.08;
  // On a smaller tile, starting the task would be half of a GPU's time.
  constexpr double large_tile_bytes = 8 * detail::usual_tile_bytes;
  const std::vector<double> seconds = detail::task_seconds(*runtime.engine(), task, large_tile_bytes);
  if (seconds.empty()) return 1;
  const double slow = far_slower * std::ranges::min(seconds);
  std::array<double, 2> speeds{};
  for (const double each : seconds) speeds.at(each > slow ? 1 : 0) += 1 / each;
  const bool all_count = speeds[1] >= next_to_nothing * speeds[0];
  return static_cast<int>(
      std::ranges::count_if(seconds, [&](double each) { return all_count || each <= slow; }));
}

std::vector<double> modelled_speeds(Runtime& runtime, const TypicalTask& task) {
  detail::Engine& engine = *runtime.engine();
  Ranks& ranks = runtime.ranks();
  if (ranks.count() == 1 || task.codelet == nullptr) return std::vector<double>(ranks.count(), 1);
  double speed = 0;
  for (const double seconds : detail::task_seconds(engine, task, usual_tile_bytes)) speed += 1 / seconds;
  std::string hardware;
  for (const detail::Worker& worker : engine.workers()) hardware += worker.device_type;

  std::vector<double> speeds = ranks.from_each(speed);
  const auto kinds = ranks.from_each(std::hash<std::string>()(hardware));
  if (ranks.any(!engine.options().balances || speed == 0)) return std::vector<double>(speeds.size(), 1);
  for (std::size_t rank = 0; rank < speeds.size(); ++rank)
    speeds[rank] = speeds[static_cast<std::size_t>(std::ranges::find(kinds, kinds[rank]) - kinds.begin())];
  return speeds;
}

bool follows_measured_speeds(const Runtime& runtime) {
  const RuntimeOptions& options = runtime.engine()->options();
  return runtime.ranks().count() > 1 && !runtime.ranks().any(!options.balances || options.rehearses);
}

Balancer::Balancer(Runtime& runtime, std::function<Load()> load, Move move)
    : runtime_(runtime), load_(std::move(load)), move_(std::move(move)) {
  if (!follows_measured_speeds(runtime)) window_rounds_ = std::numeric_limits<std::int64_t>::max();
}

void Balancer::end_round(double rounds_left) {
  if (++rounds_ >= window_rounds_ && rounds_left > 0) review(rounds_left);
}

double Balancer::start_window() {
  const auto workers = runtime_.engine()->workers();
  busy_before_.resize(workers.size());
  double busiest = 0;
  for (std::size_t worker = 0; worker < workers.size(); ++worker) {
    const double busy = workers[worker].statistics.busy_seconds;
    busiest = std::max(busiest, busy - std::exchange(busy_before_[worker], busy));
  }
  window_ = {};
  rounds_ = 0;
  return busiest;
}

void Balancer::review(double rounds_left) {
  // A window spans many of the operating system's time slices. In a long run it grows, and costs ever less.
  constexpr double shortest_window = 0.06;
  constexpr double longest_window = 5;
  /// Speeds that never settle then cost at most a tenth of the time.
  constexpr double moves_per_window = 5;
  constexpr double least_gain = 0.07;
  /// A move must pay for itself this many times over, since speeds may change again.
  constexpr double payback = 3;
  runtime_.wait();
  const auto rounds = static_cast<double>(rounds_);
  const bool is_first = busy_before_.empty();
  Ranks& ranks = runtime_.ranks();
  const Load load = load_();
  Reading mine{.window_seconds = window_.seconds(), .run_seconds = run_.seconds(), .work = load.work};
  mine.slowest = start_window();
  mine.move_seconds = move_seconds_.value_or(load.move_seconds);
  mine.has_worked = mine.work > 0 && mine.slowest > 0;
  mine.speed = mine.has_worked ? mine.work / mine.slowest : 0;
  const Reading all = all_reduce(ranks, mine, combine_readings);
  const double seconds = all.window_seconds;
  const double wanted = std::max(std::clamp(all.run_seconds / 50, shortest_window, longest_window),
                                 moves_per_window * move_seconds_.value_or(0));
  window_rounds_ = std::llround(std::clamp(rounds * wanted / seconds, 1.0, 8 * rounds));
  if (is_first || seconds < shortest_window / 2 || !all.has_worked) return;

  const auto pays = [&](double slowest) {
    const double saving = slowest - all.work / all.speed;
    return saving > least_gain * seconds && saving / rounds * rounds_left > payback * all.move_seconds;
  };
  // Only a move needs every rank's speed.
  std::vector<double> speeds =
      pays(all.slowest) ? ranks.from_each(mine.speed / all.speed) : std::vector<double>{};
  const std::vector<double> earlier = std::exchange(suspected_, speeds);
  if (earlier.empty() || speeds.empty()) return;

  // Two windows in a row must agree, and their mean must still call for the move.
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) speeds[rank] = (speeds[rank] + earlier[rank]) / 2;
  if (!pays(max_over(ranks, mine.work / (speeds[ranks.rank()] * all.speed)))) return;
  const Stopwatch moving;
  const double work_before = load_().work;
  move_(speeds);
  runtime_.wait();
  move_seconds_ = max_over(ranks, moving.seconds());
  if (load_().work != work_before) {
    runtime_.engine()->count_migration();
    log::info("rank {} now has {:.0f}% of the work, after a move of {:.3f} s", runtime_.ranks().rank(),
              100 * load_().work / all.work, *move_seconds_);
  }
  suspected_.clear();
  start_window();
}

void detail::hand_over(Runtime& runtime, Storage* storage, int from, int to) {
  Engine& engine = *runtime.engine();
  const std::int64_t tag = engine.take_tags(1);
  if (runtime.ranks().rank() == from) engine.backend().send(*storage, to, tag);
  if (runtime.ranks().rank() == to) engine.receive(*storage, from, tag);
}

void confine(Runtime& runtime, DeviceKind kind, std::int64_t tile_bytes) {
  runtime.engine()->confine(kind, tile_bytes);
}

}  // namespace triga
