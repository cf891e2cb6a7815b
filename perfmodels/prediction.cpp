#include "perfmodels/prediction.hpp"

#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

#include "perfmodels/submission.hpp"

namespace triga::perfmodels {
namespace {

using Kind = GraphStep::Kind;

bool holds_submission(const GraphStep& step) {
  return step.kind == Kind::host_access || step.kind == Kind::wait || step.kind == Kind::lap;
}

struct Dependencies {
  explicit Dependencies(const TaskGraph& graph) : later(graph.steps.size()), missing(graph.steps.size()) {
    constexpr std::int32_t none = -1;
    std::vector<std::int32_t> writers(graph.buffer_bytes.size(), none);
    std::vector<std::vector<std::int32_t>> readers(graph.buffer_bytes.size());
    std::int32_t last_hold = none;
    std::int32_t last_wait = 0;
    std::int32_t last_send = none;
    for (std::int32_t index = 0; index < std::ssize(graph.steps); ++index) {
      const auto follow = [&](std::int32_t earlier) {
        if (earlier == none || earlier == index) return;
        later[earlier].push_back(index);
        ++missing[index];
      };
      const GraphStep& step = graph.steps[index];
      follow(last_hold);
      for (const auto [buffer, mode] : step.uses) {
        follow(writers[buffer]);
        if (mode == Access::read) {
          readers[buffer].push_back(index);
        } else {
          std::ranges::for_each(std::exchange(readers[buffer], {}), follow);
          writers[buffer] = index;
        }
      }
      // The other rank is taken to have sent when this one did.
      if (step.kind == Kind::receive) follow(last_send);
      if (step.kind == Kind::send) last_send = index;
      while (step.kind == Kind::wait && last_wait < index) follow(last_wait++);
      if (holds_submission(step)) last_hold = index;
    }
  }

  std::vector<std::vector<std::int32_t>> later;
  std::vector<std::int32_t> missing;
};

class Schedule {
 public:
  Schedule(const TaskGraph& graph, const Platform& platform)
      : graph_(graph),
        platform_(platform),
        free_at_(graph.workers.size()),
        copies_(graph.buffer_bytes.size(), main_memory),
        laps_(graph.workers.size()) {}

  /// Returns when the step ends.
  double place(const GraphStep& step, double ready) {
    if (step.kind == Kind::lap) laps_.end_lap(step.weight);
    if (step.kind == Kind::task) return std::ranges::max(step.seconds) > 0 ? place_task(step, ready) : ready;
    if (step.uses.empty() || step.kind == Kind::release) return ready;
    const std::int64_t bytes = graph_.buffer_bytes[step.uses[0].buffer];
    if (step.kind == Kind::send) laps_.add_message(bytes);
    ready += fetch_seconds(step, main_memory) +
             (step.kind == Kind::receive ? seconds_over(platform_.network, bytes) : 0);
    note_copies(step, main_memory);
    return ready + step.seconds[0];
  }

  [[nodiscard]] const Forecast& forecast() const { return laps_.total(); }

 private:
  /// A set of memories, with a bit for each.
  using Memories = std::uint64_t;
  static constexpr Memories main_memory = 1;

  static double seconds_over(const Link& link, std::int64_t bytes) {
    return link.latency_seconds + static_cast<double>(bytes) / link.bandwidth;
  }

  /// The accelerators come last.
  [[nodiscard]] Memories memory_of(std::size_t worker) const {
    return graph_.workers[worker] == DeviceKind::cpu ? main_memory
                                                     : Memories{1} << (graph_.workers.size() - worker);
  }

  [[nodiscard]] double fetch_seconds(const GraphStep& step, Memories memory) const {
    double seconds = 0;
    for (const auto [buffer, mode] : step.uses) {
      if (mode != Access::write && (copies_[buffer] & memory) == 0)
        seconds += seconds_over(platform_.bus, graph_.buffer_bytes[buffer]);
    }
    return seconds;
  }

  void note_copies(const GraphStep& step, Memories memory) {
    for (const auto [buffer, mode] : step.uses)
      copies_[buffer] = mode == Access::read ? copies_[buffer] | memory : memory;
  }

  double place_task(const GraphStep& step, double ready) {
    std::size_t best = 0;
    double start = 0;
    double end = std::numeric_limits<double>::infinity();
    for (std::size_t worker = 0; worker < free_at_.size(); ++worker) {
      if (step.worker != GraphStep::any_worker && std::cmp_not_equal(step.worker, worker)) continue;
      const double seconds = step.seconds.at(static_cast<std::size_t>(graph_.workers[worker]));
      const double begin = std::max(free_at_[worker], ready + fetch_seconds(step, memory_of(worker)));
      if (seconds > 0 && begin + seconds < end)
        std::tie(best, start, end) = std::tuple(worker, begin, begin + seconds);
    }
    note_copies(step, memory_of(best));
    laps_.add_task(best, start, end, step.is_compute);
    return free_at_[best] = end;
  }

  const TaskGraph& graph_;
  const Platform& platform_;
  std::vector<double> free_at_;
  std::vector<Memories> copies_;
  LapCounter laps_;
};

}  // namespace

Forecast predict(const TaskGraph& graph, const Platform& platform) {
  Dependencies dependencies(graph);
  Schedule schedule(graph, platform);
  // When each step would be submitted if none held the thread up.
  std::vector<double> submitted;
  submitted.reserve(graph.steps.size());
  for (const GraphStep& step : graph.steps)
    submitted.push_back((submitted.empty() ? 0 : submitted.back()) + submission_seconds(step));
  std::vector<double> ready_at = submitted;
  using Ready = std::pair<double, std::int32_t>;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
  for (std::int32_t index = 0; index < std::ssize(graph.steps); ++index) {
    if (dependencies.missing[index] == 0) ready.emplace(ready_at[index], index);
  }
  while (!ready.empty()) {
    const auto [time, index] = ready.top();
    ready.pop();
    const double end = schedule.place(graph.steps[index], time);
    for (const std::int32_t later : dependencies.later[index]) {
      const double submitting =
          holds_submission(graph.steps[index]) ? submitted[later] - submitted[index] : 0;
      ready_at[later] = std::max(ready_at[later], end + submitting);
      if (--dependencies.missing[later] == 0) ready.emplace(ready_at[later], later);
    }
  }
  return schedule.forecast();
}

}  // namespace triga::perfmodels
