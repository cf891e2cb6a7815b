#include "tools/cli/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include "runtime/support/plural.hpp"

namespace triga::cli {
namespace {

double compute_seconds(const Run& run) {
  return std::ranges::max(run.ranks, {}, &RankStatistics::compute_seconds).compute_seconds;
}

std::int64_t total(const Run& run, std::int64_t RankStatistics::*counter) {
  std::int64_t sum = 0;
  for (const RankStatistics& rank : run.ranks) sum += rank.*counter;
  return sum;
}

/// Such as "2 cpu workers (120 tasks)", for each kind in use.
std::string describe_workers(const Run& run) {
  std::string text;
  for (const DeviceKind kind : device_kinds) {
    int workers = 0;
    std::int64_t tasks = 0;
    for (const RankStatistics& rank : run.ranks) {
      for (const WorkerStatistics& worker : rank.workers) {
        workers += worker.kind == kind ? 1 : 0;
        tasks += worker.kind == kind ? worker.tasks : 0;
      }
    }
    if (workers == 0) continue;
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ",
                        counted(workers, fmt::format("{} worker", name_of(kind))), counted(tasks, "task"));
  }
  return run.ranks.size() > 1 ? fmt::format("{} on {} ranks", text, run.ranks.size()) : text;
}

std::string describe_analysis(const Json& analysis) {
  if (analysis.is_null()) return "";
  const auto number = [&](const char* name) { return analysis[name].get<double>(); };
  return fmt::format(
      "Schedule       {:.3f} s against a bound of {:.3f} s; {:.1f}% idle\nLimit          {}: {}\n",
      number("seconds"), number("lower_bound_seconds"), 100 * number("idle_share"),
      analysis["limit"].get<std::string>(), analysis["explanation"].get<std::string>());
}

}  // namespace

Json json_number(double number) {
  return std::isfinite(number) ? Json(number) : Json(fmt::format("{}", number));
}

Json to_json(const Run& run) {
  Json workers = Json::array();
  Json peaks = Json::array();
  for (std::size_t rank = 0; rank < run.ranks.size(); ++rank) {
    peaks.push_back(run.ranks[rank].peak_memory);
    for (const WorkerStatistics& worker : run.ranks[rank].workers) {
      workers.push_back({{"rank", rank},
                         {"kind", name_of(worker.kind)},
                         {"name", worker.name},
                         {"tasks", worker.tasks},
                         {"busy_seconds", worker.busy_seconds}});
    }
  }
  Json whole{{"command", run.command},
             {"ranks", run.ranks.size()},
             {"scheduler", run.scheduler},
             {"seconds",
              {{"total", run.total_seconds},
               {"read", run.report.read_seconds},
               {"prepare", std::max(0.0, run.report.solve_seconds - compute_seconds(run))},
               {"compute", compute_seconds(run)},
               {"submit", std::ranges::max(run.ranks, {}, &RankStatistics::submit_seconds).submit_seconds},
               {"write", run.report.write_seconds}}},
             {"workers", workers},
             {"bytes_moved",
              {{"device", total(run, &RankStatistics::device_bytes)},
               {"network", total(run, &RankStatistics::network_bytes)},
               {"disk", total(run, &RankStatistics::disk_bytes)}}},
             {"peak_memory_bytes", peaks},
             {"migrations", std::ranges::max(run.ranks, {}, &RankStatistics::migrations).migrations},
             {"result", run.report.result}};
  if (!run.analysis.is_null()) whole["analysis"] = run.analysis;
  return whole;
}

std::string as_json(const Run& run) {
  return to_json(run).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_text(const Run& run) {
  if (run.report.solve_seconds == 0) return run.report.summary;
  return run.report.summary +
         fmt::format(
             "Time           {:.3f} s: read {:.3f}, solve {:.3f}, write {:.3f}\n"
             "Workers        {}, scheduled by {}\n",
             run.total_seconds, run.report.read_seconds, run.report.solve_seconds, run.report.write_seconds,
             describe_workers(run), run.scheduler) +
         describe_analysis(run.analysis);
}

}  // namespace triga::cli
