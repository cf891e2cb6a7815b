#include "runtime/trace/recorder.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace triga::detail {
namespace {

/// About 160 MB.
constexpr std::int64_t most_events = 4'000'000;

}  // namespace

Recorder::Ticket Recorder::admit(const Codelet& codelet, const std::vector<PerformanceModel*>& models) {
  const auto [number, is_new] = numbers_.try_emplace(&codelet, names_.size());
  if (is_new) {
    names_.emplace_back(codelet.name);
    models_.push_back(&models);
  }
  return {number->second};
}

bool Recorder::has_room() {
  return ++events_ <= most_events;
}

void Recorder::add_task(const Ticket& ticket, TaskEvent event) {
  const std::scoped_lock lock(mutex_);
  if (!has_room()) return;
  double chain = chain_start_;
  for (const auto& [data, mode] : ticket.uses)
    chain = std::max(chain, mode == Access::read ? data->to_write : data->to_use);
  chain += event.is_compute ? event.seconds : 0;
  chain_end_ = std::max(chain_end_, chain);
  for (const auto& [data, mode] : ticket.uses) {
    data->to_use = std::max(data->to_use, chain);
    if (mode != Access::read) *data = {chain, chain, event.end()};
  }

  auto& earlier = tasks_[static_cast<std::size_t>(event.worker)];
  // An accelerator takes its next task while the last one runs.
  const double free_since = std::max(ticket.taken_at, earlier.empty() ? 0 : earlier.back().end());
  event.waited_seconds = static_cast<float>(std::max(0.0, event.start - free_since));
  event.codelet = ticket.codelet;
  earlier.push_back(event);
}

void Recorder::add_message(const Lineage& data, MessageEvent event) {
  const std::scoped_lock lock(mutex_);
  event.start = std::min(std::max(event.start, data.written_at), event.end);
  if (has_room()) messages_.push_back(event);
}

void Recorder::restart_compute() {
  const std::scoped_lock lock(mutex_);
  chain_start_ = chain_end_;
  for (auto& tasks : tasks_) {
    for (TaskEvent& task : tasks) task.is_compute = false;
  }
}

/// For any weights w that add up to 1, a schedule is at least as long as the sum over the tasks of the least
/// w[i] * time[i]. Weights in proportion to the workers' speeds make that tight if all tasks suit them alike.
double Recorder::work_bound(std::span<const TaskEvent> tasks) const {
  const auto for_each_task = [&](auto visit) {
    std::vector<double> seconds(tasks_.size());
    for (const TaskEvent& task : tasks) {
      if (!task.is_compute) continue;
      const auto& models = *models_[task.codelet];
      const Work work{task.flops, task.bytes};
      const PerformanceModel* own = models[static_cast<std::size_t>(task.worker)];
      for (std::size_t worker = 0; worker < models.size(); ++worker) {
        const PerformanceModel* other = models[worker];
        if (other == nullptr) {
          seconds[worker] = std::numeric_limits<double>::infinity();
        } else {
          seconds[worker] = task.seconds * (other == own ? 1 : other->predict(work) / own->predict(work));
        }
      }
      visit(seconds);
    }
  };
  std::vector<double> speeds(tasks_.size(), std::numeric_limits<double>::min());
  for_each_task([&](const std::vector<double>& seconds) {
    const double least = std::ranges::min(seconds);
    for (std::size_t worker = 0; worker < seconds.size() && least > 0; ++worker)
      speeds[worker] += least * least / seconds[worker];
  });
  double bound = 0;
  for_each_task([&](const std::vector<double>& seconds) {
    bound += std::transform_reduce(
        seconds.begin(), seconds.end(), speeds.begin(), std::numeric_limits<double>::infinity(),
        [](double a, double b) { return std::min(a, b); }, std::multiplies{});
  });
  return bound / std::reduce(speeds.begin(), speeds.end());
}

RankTrace Recorder::trace() const {
  RankTrace trace{.codelets = names_,
                  .messages = messages_,
                  .dropped = std::max<std::int64_t>(0, events_ - most_events),
                  .longest_chain_seconds = chain_end_ - chain_start_};
  for (const auto& tasks : tasks_) trace.tasks.insert(trace.tasks.end(), tasks.begin(), tasks.end());
  trace.work_bound_seconds = work_bound(trace.tasks);
  return trace;
}

}  // namespace triga::detail
