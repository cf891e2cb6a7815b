#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/kernel/operand.hpp"
#include "runtime/models/performance_model.hpp"
#include "runtime/ranks.hpp"
#include "runtime/support/stopwatch.hpp"
#include "runtime/trace/trace.hpp"

namespace triga::detail {

/// What the recorder knows of a buffer. Tasks keep it, since they may outlive the buffer.
struct Lineage {
  /// The longest chains of tasks that end in its last write, and in any use since.
  double to_write = 0;
  double to_use = 0;
  double written_at = 0;
};

/// Keeps the events of one rank. Any thread may add to them.
class Recorder {
 public:
  /// What is noted of a task when it is submitted.
  struct Ticket {
    std::uint16_t codelet = 0;
    std::vector<std::pair<std::shared_ptr<Lineage>, Access>> uses;
    /// When a worker took the task, and began to fetch its data.
    double taken_at = 0;
  };

  explicit Recorder(std::size_t workers) : tasks_(workers) {}

  [[nodiscard]] double now() const { return clock_.seconds(); }
  [[nodiscard]] double started_at() const { return clock_.started_at(); }
  /// `models` are by worker, and must outlive this. The caller adds the uses.
  Ticket admit(const Codelet& codelet, const std::vector<PerformanceModel*>& models);
  /// `event` lacks only what the ticket knows.
  void add_task(const Ticket& ticket, TaskEvent event);
  void add_message(const Lineage& data, MessageEvent event);
  /// What has run so far no longer counts as computing.
  void restart_compute();

  /// No task may be running.
  [[nodiscard]] RankTrace trace() const;

 private:
  bool has_room();
  [[nodiscard]] double work_bound(std::span<const TaskEvent> tasks) const;

  Stopwatch clock_;
  std::map<const Codelet*, std::uint16_t> numbers_;
  std::vector<std::string> names_;
  std::vector<const std::vector<PerformanceModel*>*> models_;

  std::mutex mutex_;
  std::vector<std::vector<TaskEvent>> tasks_;
  std::vector<MessageEvent> messages_;
  std::int64_t events_ = 0;
  double chain_start_ = 0;
  double chain_end_ = 0;
};

/// Collective. Gives rank 0 the events of all ranks.
std::vector<RankTrace> gather_traces(Ranks& ranks, const Recorder& recorder);

}  // namespace triga::detail
