#include <fmt/core.h>

#include "tools/cli/command.hpp"

namespace triga::cli {
namespace {

/// Such as "0-3,8".
std::string format_threads(std::vector<int> threads) {
  std::ranges::sort(threads);
  std::string text;
  for (auto first = threads.begin(); first != threads.end();) {
    auto last = first;
    while (last + 1 != threads.end() && last[1] == *last + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", *first);
    if (last != first) text += fmt::format("-{}", *last);
    first = last + 1;
  }
  return text;
}

Report describe_devices(Runtime& runtime) {
  Report report;
  for (const RankStatistics& rank : runtime.statistics()) {
    const std::size_t number = report.result["ranks"].size();
    report.summary +=
        fmt::format("Rank {} on {}\n  {}\n  {} of memory, of which this rank may use {}; kernels use {}\n",
                    number, rank.host, rank.topology, format_bytes(rank.node_memory),
                    format_bytes(rank.memory_budget), rank.instruction_set);
    Json workers = Json::array();
    for (const WorkerStatistics& worker : rank.workers) {
      const std::string memory =
          worker.kind == DeviceKind::cpu ? "" : ", " + format_bytes(worker.memory_budget);
      report.summary +=
          fmt::format("  worker {:<3} {:<6}  threads {:<7} {}{}\n", workers.size(), name_of(worker.kind),
                      format_threads(worker.threads), worker.name, memory);
      workers.push_back({{"kind", name_of(worker.kind)},
                         {"name", worker.name},
                         {"threads", worker.threads},
                         {"memory_budget", worker.memory_budget}});
    }
    report.result["ranks"].push_back({{"rank", number},
                                      {"host", rank.host},
                                      {"topology", rank.topology},
                                      {"instruction_set", rank.instruction_set},
                                      {"node_memory", rank.node_memory},
                                      {"memory_budget", rank.memory_budget},
                                      {"workers", workers}});
  }
  return report;
}

}  // namespace

Command add_devices_command(CommandLine& line) {
  return {.flags = line.add_command("devices", "Show the machine, and the workers that each rank gets"),
          .run = describe_devices};
}

}  // namespace triga::cli
