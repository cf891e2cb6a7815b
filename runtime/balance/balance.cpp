#include "runtime/balance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/engine/engine.hpp"
#include "runtime/models/device_subsets.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/partition.hpp"

namespace triga {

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
  const std::vector<double> seconds = detail::task_seconds(*runtime.engine(), task, usual_tile_bytes);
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
  struct Reading {
    Load load;
    double window_seconds;
    double run_seconds;
    double busy_seconds;
  };
  runtime_.wait();
  const auto rounds = static_cast<double>(rounds_);
  const bool is_first = busy_before_.empty();
  const auto readings =
      runtime_.ranks().from_each(Reading{load_(), window_.seconds(), run_.seconds(), start_window()});
  const double seconds = readings.front().window_seconds;
  const double wanted =
      std::max(std::clamp(readings.front().run_seconds / 50, shortest_window, longest_window),
               moves_per_window * move_seconds_.value_or(0));
  window_rounds_ = std::llround(std::clamp(rounds * wanted / seconds, 1.0, 8 * rounds));
  if (is_first || seconds < shortest_window / 2) return;

  std::vector<double> speeds;
  double work = 0;
  double slowest = 0;
  double move_seconds = 0;
  for (const Reading& reading : readings) {
    if (!(reading.load.work > 0 && reading.busy_seconds > 0)) return;
    speeds.push_back(reading.load.work / reading.busy_seconds);
    work += reading.load.work;
    slowest = std::max(slowest, reading.busy_seconds);
    move_seconds = std::max(move_seconds, move_seconds_.value_or(reading.load.move_seconds));
  }
  const double all_speeds = std::reduce(speeds.begin(), speeds.end());
  const auto saving = [&] { return slowest - work / all_speeds; };
  const auto pays = [&] {
    return saving() > least_gain * seconds && saving() / rounds * rounds_left > payback * move_seconds;
  };
  for (double& speed : speeds) speed /= all_speeds;
  const std::vector<double> earlier = std::exchange(suspected_, pays() ? speeds : std::vector<double>{});
  if (earlier.empty() || suspected_.empty()) return;

  // Two windows in a row must agree, and their mean must still call for the move.
  slowest = 0;
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    speeds[rank] = (speeds[rank] + earlier[rank]) / 2;
    slowest = std::max(slowest, readings[rank].load.work / (speeds[rank] * all_speeds));
  }
  if (!pays()) return;
  const Stopwatch moving;
  const double work_before = load_().work;
  move_(speeds);
  runtime_.wait();
  move_seconds_ = std::ranges::max(runtime_.ranks().from_each(moving.seconds()));
  if (load_().work != work_before) {
    runtime_.engine()->count_migration();
    log::info("rank {} now has {:.0f}% of the work, after a move of {:.3f} s", runtime_.ranks().rank(),
              100 * load_().work / work, *move_seconds_);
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
