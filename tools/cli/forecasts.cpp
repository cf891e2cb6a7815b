#include "tools/cli/forecasts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "perfmodels/prediction.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/plural.hpp"
#include "tools/report/charts.hpp"

namespace triga::cli {
namespace {

/// The program, its libraries and StarPU, as measured on a run of three states.
constexpr std::int64_t baseline_bytes = 24 << 20;

std::string describe_sizes(const Json& sizes) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : sizes.items())
    parts.push_back(name + " " + (value.is_string() ? value.get<std::string>() : value.dump()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_workers(const Json& workers, double seconds) {
  struct Kind {
    int workers = 0;
    double tasks = 0;
    double busy_seconds = 0;
  };
  std::map<std::string, Kind> kinds;
  for (const Json& worker : workers) {
    Kind& kind = kinds[worker["kind"]];
    kind = {kind.workers + 1, kind.tasks + worker["tasks"].get<double>(),
            kind.busy_seconds + worker["busy_seconds"].get<double>()};
  }
  std::vector<std::string> parts;
  parts.reserve(kinds.size());
  for (const auto& [name, kind] : kinds) {
    parts.push_back(
        fmt::format("{} {} ({}, {:.0f}% busy)", kind.workers, name, counted(std::llround(kind.tasks), "task"),
                    seconds > 0 ? std::min(100.0, 100 * kind.busy_seconds / kind.workers / seconds) : 0));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

Json describe_forecast(const TaskGraph& graph, const perfmodels::Forecast& forecast) {
  Json workers = Json::array();
  for (std::size_t worker = 0; worker < graph.workers.size(); ++worker) {
    workers.push_back({{"kind", name_of(graph.workers[worker])},
                       {"tasks", std::llround(forecast.workers[worker].tasks)},
                       {"busy_seconds", forecast.workers[worker].busy_seconds}});
  }
  const std::int64_t resident = std::min(graph.peak_bytes, graph.memory_budget);
  return {{"seconds", forecast.seconds},
          {"memory_bytes", resident + baseline_bytes},
          {"disk_bytes", resident < graph.peak_bytes ? graph.peak_bytes : 0},
          {"network_bytes", forecast.network_bytes},
          {"untimed", graph.untimed},
          {"workers", workers}};
}

Report report_forecasts(const Command& solver, const Report& rehearsed, std::span<const Json> ranks,
                        const std::string& adjective) {
  Report report{.read_seconds = rehearsed.read_seconds};
  for (const std::string& size : solver.sizes) {
    if (rehearsed.result.contains(size)) report.result[size] = rehearsed.result[size];
  }
  const std::string sizes = describe_sizes(report.result);
  double seconds = 0;
  double network_bytes = 0;
  std::int64_t tasks = 0;
  std::int64_t memory = 0;
  std::int64_t disk = 0;
  std::set<std::string> untimed;
  Json workers = Json::array();
  for (const Json& rank : ranks) {
    seconds = std::max(seconds, rank["seconds"].get<double>());
    network_bytes += rank["network_bytes"].get<double>();
    const auto working_cores = std::ranges::count_if(
        rank["workers"], [](const Json& worker) { return worker["kind"] == "cpu" && worker["tasks"] > 0; });
    memory = std::max(memory, rank["memory_bytes"].get<std::int64_t>() +
                                  working_cores * rehearsed.rehearsal.bytes_per_core);
    disk = std::max(disk, rank["disk_bytes"].get<std::int64_t>());
    untimed.merge(rank["untimed"].get<std::set<std::string>>());
    for (Json worker : rank["workers"]) {
      tasks += worker["tasks"].get<std::int64_t>();
      worker["rank"] = &rank - ranks.data();
      workers.push_back(std::move(worker));
    }
  }
  const double task_seconds = seconds;
  seconds += rehearsed.rehearsal.host_seconds;
  memory += rehearsed.rehearsal.host_bytes;
  report.result.update({{"predicted_seconds", seconds},
                        {"tasks", tasks},
                        {"memory_bytes", memory},
                        {"disk_bytes", disk},
                        {"network_bytes", std::llround(network_bytes)},
                        {"untimed_codelets", untimed},
                        {"assumption", rehearsed.rehearsal.assumption},
                        {"workers", workers}});

  const auto add = [&](const std::string& name, const std::string& text) {
    report.summary += fmt::format("{:<19}{}\n", name, text);
  };
  if (!sizes.empty()) add("Problem", sizes);
  add(adjective + " time",
      fmt::format("{} of computing, in {}", report::format_seconds(seconds), counted(tasks, "task")));
  add(adjective + " memory", format_bytes(memory) +
                                 (disk > 0 ? " and " + format_bytes(disk) + " of disk" : "") +
                                 (ranks.size() > 1 ? " on the fullest rank" : ""));
  add(adjective + " workers", describe_workers(workers, task_seconds));
  if (ranks.size() > 1) add(adjective + " network", format_bytes(std::llround(network_bytes)));
  if (!rehearsed.rehearsal.assumption.empty()) add("Assuming", rehearsed.rehearsal.assumption);
  if (!untimed.empty())
    add("Rough", fmt::format("{} never ran here; `triga calibrate` times them", fmt::join(untimed, ", ")));
  return report;
}

Report predict_run(Runtime& runtime, const Command& solver, const Report& rehearsed) {
  const TaskGraph graph = finish_rehearsal(runtime);
  const Json mine =
      describe_forecast(graph, perfmodels::predict(graph, perfmodels::built_in_platforms().front()));
  std::vector<Json> ranks;
  for (const std::string& text : runtime.ranks().text_from_each(mine.dump()))
    ranks.push_back(Json::parse(text));
  Report report = report_forecasts(solver, rehearsed, ranks, "Predicted");
  report.result["dry_run"] = true;
  return report;
}

}  // namespace triga::cli
