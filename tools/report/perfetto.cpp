#include "tools/report/perfetto.hpp"

#include <algorithm>
#include <cmath>

#include "tools/report/text_file.hpp"

namespace triga::report {
namespace {

/// Shorter waits are the cost of taking a task, and would double the size of the file.
constexpr double shortest_wait = 20e-6;

/// In microseconds, rounded so that a slice which ends where the next begins still does in the file.
std::string interval(double start, double end) {
  const auto nanoseconds = [](double seconds) { return std::max(0.0, std::round(seconds * 1e9)); };
  return fmt::format(R"("ts":{:.3f},"dur":{:.3f})", nanoseconds(start) / 1e3,
                     std::max(0.0, nanoseconds(end) - nanoseconds(start)) / 1e3);
}

void name_thread(TextFile& file, std::size_t rank, std::size_t thread, const std::string& name) {
  file.print(
      ",\n"
      R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
      rank, thread, compact(name));
}

void write_tasks(TextFile& file, std::size_t rank, const RankTrace& trace) {
  std::vector<std::string> names(trace.codelets.size());
  std::ranges::transform(trace.codelets, names.begin(), compact);
  const TaskEvent* before = nullptr;
  for (const TaskEvent& task : trace.tasks) {
    const double free_since = before != nullptr && before->worker == task.worker ? before->end() : 0;
    const double start = std::max(task.start, free_since);
    if (task.waited_seconds >= shortest_wait) {
      file.print(
          ",\n"
          R"({{"ph":"X","cat":"transfer","name":"waiting for data","pid":{},"tid":{},{}}})",
          rank, task.worker + 1, interval(std::max(free_since, start - task.waited_seconds), start));
    }
    file.print(
        ",\n"
        R"({{"ph":"X","cat":"task","name":{},"pid":{},"tid":{},{},"args":{{"predicted_us":{:.1f},"bytes":{:.0f},"flops":{:.0f}}}}})",
        names[task.codelet], rank, task.worker + 1, interval(start, task.end()), task.predicted_seconds * 1e6,
        task.bytes, task.flops);
    before = &task;
  }
}

/// Slices on one thread may not overlap, so messages that do get further threads.
void write_messages(TextFile& file, std::size_t rank, std::size_t first_thread,
                    std::vector<MessageEvent> messages) {
  std::ranges::sort(messages, {}, &MessageEvent::start);
  std::vector<double> free_at;
  for (const MessageEvent& message : messages) {
    const auto lane = static_cast<std::size_t>(
        std::ranges::find_if(free_at, [&](double time) { return time <= message.start; }) - free_at.begin());
    if (lane == free_at.size()) {
      free_at.emplace_back();
      name_thread(file, rank, first_thread + lane, "messages");
    }
    free_at[lane] = message.end;
    file.print(
        ",\n"
        R"({{"ph":"X","cat":"message","name":"to rank {0}","pid":{1},"tid":{2},{3},"args":{{"to":{0},"bytes":{4}}}}})",
        message.target_rank, rank, first_thread + lane, interval(message.start, message.end), message.bytes);
  }
}

}  // namespace

void write_perfetto(io::OutputFile& output, std::span<const RankStatistics> ranks,
                    std::span<const RankTrace> traces) {
  TextFile file(output);
  file.print(R"({{"displayTimeUnit":"ms","otherData":{{"format":1}},"traceEvents":[)");
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    file.print(
        "{}\n"
        R"({{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":{}}}}})",
        rank > 0 ? "," : "", rank, compact(fmt::format("rank {} on {}", rank, ranks[rank].host)));
    // Perfetto takes thread 0 for a core that is idle.
    std::size_t thread = 1;
    for (const WorkerStatistics& worker : ranks[rank].workers) {
      name_thread(file, rank, thread,
                  fmt::format("{} {}: {}", name_of(worker.kind), thread - 1, worker.name));
      ++thread;
    }
    write_tasks(file, rank, traces[rank]);
    write_messages(file, rank, thread, traces[rank].messages);
  }
  file.print("\n]}}\n");
  file.finish();
}

}  // namespace triga::report
