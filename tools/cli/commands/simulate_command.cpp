#include <fmt/core.h>

#include "perfmodels/simulation.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"
#include "tools/cli/commands/catalogue.hpp"
#include "tools/cli/forecasts.hpp"
#include "tools/cli/invocation.hpp"

namespace triga::cli {
namespace {

constexpr int most_nodes = 256;

struct SimulateFlags {
  std::string platform = "here";
  std::int32_t nodes = 1;
  bool lists = false;
  /// For the solver.
  std::vector<std::string> words;
};

Report list_platforms() {
  Report report;
  for (const auto& platform : perfmodels::built_in_platforms()) {
    report.summary += fmt::format("{:<10} {}\n", platform.name, platform.description);
    report.result["platforms"].push_back({{"name", platform.name}, {"description", platform.description}});
  }
  return report;
}

Report simulate(const SimulateFlags& flags, std::vector<std::string> words) {
  const perfmodels::Platform platform = perfmodels::find_platform(flags.platform);
  if (flags.nodes < 1 || flags.nodes > most_nodes)
    throw InputError(fmt::format("--nodes must be from 1 to {}, not {}", most_nodes, flags.nodes));
  words.insert(words.end(), flags.words.begin(), flags.words.end());
  for (const std::string& word : words) {
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "--analyse" || flag == "--trace" || flag == "--report")
      throw InputError(flag + " describes a real run, so simulate does not take it");
  }
  if (std::ranges::count(words, "--dry-run") == 0) words.emplace_back("--dry-run");
  require_solver(words);
  perfmodels::find_simulator();

  const Invocation solver(words, triga_catalogue());
  RuntimeOptions options = solver.flags().runtime;
  options.simulated_node = platform.node;
  options.show_progress = false;
  std::vector<TaskGraph> graphs(static_cast<std::size_t>(flags.nodes));
  Report rehearsed;
  if (solver.command().check) solver.command().check();
  simulate_ranks(flags.nodes, [&](const std::shared_ptr<Ranks>& ranks) {
    Runtime runtime(options, ranks);
    const Report report = solver.command().run(runtime);
    if (ranks->rank() == 0) rehearsed = report;
    graphs[static_cast<std::size_t>(ranks->rank())] = finish_rehearsal(runtime);
  });

  const auto forecasts = perfmodels::simulate(platform, graphs);
  std::vector<Json> ranks;
  ranks.reserve(graphs.size());
  for (std::size_t rank = 0; rank < graphs.size(); ++rank)
    ranks.push_back(describe_forecast(graphs[rank], forecasts[rank]));
  Report report = report_forecasts(solver.command(), rehearsed, ranks, "Simulated");
  report.result.update({{"simulated", true},
                        {"solver", words[0]},
                        {"platform", platform.name},
                        {"nodes", flags.nodes},
                        {"scheduler", graphs[0].scheduler}});
  report.summary = fmt::format("{:<19}{} x {} ({}), scheduled by {}\n{}", "Simulated nodes", flags.nodes,
                               platform.name, platform.description, graphs[0].scheduler, report.summary);
  return report;
}

}  // namespace

Command add_simulate_command(CommandLine& line) {
  Flags command = line.add_command(
      "simulate", "Run a solver's tasks on a simulated cluster: triga simulate -- SOLVER ARGS");
  const auto flags = std::make_shared<SimulateFlags>();
  command.group("Cluster");
  command.value("--platform", "NAME", flags->platform, "A built-in node (default here), or a JSON file");
  command.value("--nodes", "N", flags->nodes, "With one rank each (default 1)");
  command.toggle("--list", flags->lists, "Name the built-in platforms");
  command.group("Machine");
  for (const char* name : {"--devices", "--sched"}) forward_flag(command, name, flags->words);
  forward_machine_flags(command, flags->words);
  const auto drive = [=](Ranks& ranks, const std::vector<std::string>& words) {
    if (ranks.count() > 1) throw InputError("a simulation is one process; give --nodes N, without mpirun");
    return flags->lists ? list_platforms() : simulate(*flags, words);
  };
  return {.flags = command, .drive = drive, .runs_another = true};
}

}  // namespace triga::cli
