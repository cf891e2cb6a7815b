#include "perfmodels/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/models/performance_model.hpp"

namespace triga::perfmodels {
namespace {

void find_window(std::span<const RankTrace> traces, Analysis& analysis) {
  double first = std::numeric_limits<double>::infinity();
  double last = -first;
  for (const RankTrace& trace : traces) {
    for (const TaskEvent& task : trace.tasks) {
      if (!task.is_compute) continue;
      first = std::min(first, task.start);
      last = std::max(last, task.end());
    }
  }
  if (last > first) std::tie(analysis.start, analysis.seconds) = std::pair(first, last - first);
}

void add_up_tasks(std::span<const RankStatistics> ranks, std::span<const RankTrace> traces,
                  Analysis& analysis) {
  const auto within = [&](double begin, double end) {
    return std::max(0.0, std::min(end, analysis.start + analysis.seconds) - std::max(begin, analysis.start));
  };
  std::map<std::pair<std::string_view, DeviceKind>, std::pair<Analysis::Kernel, std::vector<double>>> kernels;
  double all_effort = 0;
  for (int rank = 0; rank < std::ssize(traces); ++rank) {
    const std::size_t first_worker = analysis.workers.size();
    for (int number = 0; number < std::ssize(ranks[rank].workers); ++number)
      analysis.workers.push_back({rank, number});
    for (const TaskEvent& task : traces[rank].tasks) {
      Analysis::Worker& worker = analysis.workers[first_worker + task.worker];
      (task.is_compute ? worker.compute_seconds : worker.host_seconds) += within(task.start, task.end());
      worker.waiting_seconds += within(task.start - task.waited_seconds, task.start);
      if (!task.is_compute) continue;
      const double effort = detail::Work{task.flops, task.bytes}.effort();
      ++worker.tasks;
      worker.share += effort;
      all_effort += effort;
      auto& [kernel, errors] =
          kernels[{traces[rank].codelets[task.codelet], ranks[rank].workers[task.worker].kind}];
      ++kernel.tasks;
      kernel.seconds += task.seconds;
      kernel.predicted_seconds += task.predicted_seconds;
      errors.push_back(task.seconds > 0 ? std::abs(task.predicted_seconds / task.seconds - 1) : 0);
    }
  }
  for (Analysis::Worker& worker : analysis.workers) worker.share /= std::max(all_effort, 1.0);
  for (auto& [key, found] : kernels) {
    auto& [kernel, errors] = found;
    std::tie(kernel.codelet, kernel.kind) = key;
    kernel.typical_error = detail::median_of(std::move(errors));
    analysis.kernels.push_back(kernel);
  }
  std::ranges::sort(analysis.kernels, std::greater{}, &Analysis::Kernel::seconds);
}

template <class T>
double total_of(const Analysis& analysis, T Analysis::Worker::*part) {
  double total = 0;
  for (const Analysis::Worker& worker : analysis.workers) total += static_cast<double>(worker.*part);
  return total;
}

/// Work could be distributed so that every rank ends at once. A rank's speed is its share over its bound.
double bound_over_ranks(std::span<const RankTrace> traces, const Analysis& analysis) {
  double speed = 0;
  for (const Analysis::Worker& worker : analysis.workers) {
    if (worker.share > 0) speed += worker.share / traces[worker.rank].work_bound_seconds;
  }
  return speed > 0 ? std::min(1 / speed, analysis.seconds) : 0;
}

/// The first cause that accounts for the distance from the bound.
std::pair<const char*, std::string> find_limit(std::span<const RankTrace> traces, const Analysis& analysis,
                                               double work_bound) {
  constexpr double most = 0.8;
  constexpr double notable = 0.1;
  constexpr double short_task_seconds = 100e-6;
  if (analysis.kernels.empty()) return {"nothing", "No task computed anything."};
  const auto percent = [&](double seconds) { return std::lround(100 * seconds / analysis.seconds); };
  const auto workers = static_cast<double>(analysis.workers.size());
  const double computing = total_of(analysis, &Analysis::Worker::compute_seconds);
  const Analysis::Kernel& top = analysis.kernels.front();
  if (work_bound >= most * analysis.seconds) {
    return {
        "kernels",
        fmt::format(
            "A perfect schedule would still take {}% of the time. {} on {} is {:.0f}% of the kernels' time.",
            percent(work_bound), top.codelet, name_of(top.kind), 100 * top.seconds / computing)};
  }
  const auto busiest = std::ranges::max_element(traces, {}, &RankTrace::work_bound_seconds);
  if (busiest->work_bound_seconds >= work_bound + 2 * notable * analysis.seconds) {
    return {
        "imbalance",
        fmt::format("Rank {} needs {}% of the time for its share; with shares by speed each would need {}%.",
                    busiest - traces.begin(), percent(busiest->work_bound_seconds), percent(work_bound))};
  }
  if (analysis.longest_chain_seconds >= most * analysis.seconds) {
    return {"dependencies", fmt::format("One chain of tasks that wait for each other takes {}% of the time. "
                                        "Smaller tiles may shorten it.",
                                        percent(analysis.longest_chain_seconds))};
  }
  if (const double host = total_of(analysis, &Analysis::Worker::host_seconds) / workers;
      host >= notable * analysis.seconds)
    return {"files",
            fmt::format("Reading, parsing and writing take {}% of the workers' time.", percent(host))};
  if (const double mean = computing / total_of(analysis, &Analysis::Worker::tasks);
      mean < short_task_seconds) {
    return {"overhead", fmt::format("A task takes {:.1f} microseconds on average, too few to hide its "
                                    "scheduling. Larger tiles or fewer workers may be quicker.",
                                    1e6 * mean)};
  }
  if (const double waiting = total_of(analysis, &Analysis::Worker::waiting_seconds) / workers;
      waiting >= notable * analysis.seconds)
    return {"transfers",
            fmt::format("The workers wait {}% of the time for data from another memory or from disk.",
                        percent(waiting))};
  const bool has_messages =
      std::ranges::any_of(traces, [](const RankTrace& trace) { return !trace.messages.empty(); });
  return {has_messages ? "network" : "waiting",
          fmt::format("The workers are idle {:.0f}% of the time, waiting for {}.", 100 * analysis.idle_share,
                      has_messages ? "messages from other ranks"
                                   : "each other or for the thread that submits tasks")};
}

}  // namespace

Analysis analyse(std::span<const RankStatistics> ranks, std::span<const RankTrace> traces) {
  Analysis analysis;
  find_window(traces, analysis);
  add_up_tasks(ranks, traces, analysis);
  for (const RankTrace& trace : traces)
    analysis.longest_chain_seconds = std::max(analysis.longest_chain_seconds, trace.longest_chain_seconds);
  const double work_bound = bound_over_ranks(traces, analysis);
  analysis.lower_bound_seconds = std::max(work_bound, analysis.longest_chain_seconds);
  if (analysis.seconds > 0) {
    const double busy = total_of(analysis, &Analysis::Worker::compute_seconds) +
                        total_of(analysis, &Analysis::Worker::host_seconds);
    analysis.idle_share =
        std::max(0.0, 1 - busy / analysis.seconds / static_cast<double>(analysis.workers.size()));
  }
  std::tie(analysis.limit, analysis.explanation) = find_limit(traces, analysis, work_bound);
  return analysis;
}

}  // namespace triga::perfmodels
