#include <fmt/core.h>

#include <memory>

#include "apps/gemm/plan/plan.hpp"
#include "runtime/error.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/commands/gemm_flags.hpp"

namespace triga::cli {
namespace {

struct PlanFlags : GemmFlags {
  std::string nodes;
  gemm::Cluster cluster;
  std::string assignment = "best";
  gemm::ScriptOptions scripts;
};

void declare_cluster(Flags& command, PlanFlags& flags) {
  command.group("Cluster");
  command.value("--nodes", "FILE", flags.nodes, "A line for each node: NAME MEMORY GFLOPS [CORES [QUEUE]]")
      .required();
  const auto declare_rate = [&](const char* name, double& target, const char* help) {
    command.action(name, "SIZE", help,
                   [&target](const std::string& size) { target = static_cast<double>(parse_bytes(size)); });
  };
  declare_rate("--node-bandwidth", flags.cluster.node_bandwidth,
               "To the file system, per second (default 1G)");
  declare_rate("--total-bandwidth", flags.cluster.total_bandwidth, "Of all nodes together (default 8G)");
  command.value("--launch-seconds", "X", flags.cluster.launch_seconds,
                "Between the starts of jobs (default 1)");

  command.group("Jobs");
  std::vector<std::string> names(gemm::assignment_names.begin(), gemm::assignment_names.end());
  names.emplace_back("best");
  command.value("--assign", "WAY", flags.assignment, "How slices go to nodes (default best)").one_of(names);
  command.action("--jobs", "DIR", "Write the job scripts to this new folder; without it, only predict",
                 [&](const std::string& folder) { flags.scripts.folder = folder; });
  command.value("--batch", "NAME", flags.scripts.batch_system, "The batch system (default slurm)")
      .one_of({"slurm", "pbs"});
  command
      .action("--directive", "TEXT", "One more #SBATCH or #PBS line, as in --directive=--account=lab",
              [&](const std::string& text) {
                if (text.find_first_of("\n\r") != std::string::npos) throw InputError("must be one line");
                flags.scripts.directives.push_back(text);
              })
      .repeatable();
  command.toggle("--any-node", flags.scripts.takes_any_node, "Let the batch system choose the nodes");
}

Json describe(const gemm::Assignment& assignment, const gemm::Cluster& cluster, double conversions) {
  Json jobs = Json::array();
  for (const auto& [node, slice, seconds] : assignment.jobs) {
    jobs.push_back({{"node", cluster.nodes[node].name},
                    {"rows", {slice.rows.begin, slice.rows.end}},
                    {"columns", {slice.columns.begin, slice.columns.end}},
                    {"predicted_seconds", seconds}});
  }
  return {{"name", assignment.name}, {"predicted_seconds", assignment.seconds + conversions}, {"jobs", jobs}};
}

Report run_plan(Runtime& runtime, PlanFlags flags) {
  if (runtime.ranks().count() > 1) throw InputError("a plan is made by one process; run it without mpirun");
  flags.cluster.nodes = gemm::read_nodes(flags.nodes);
  gemm::Workspace workspace(runtime, flags.output.path);
  const gemm::Operands operands = gemm::open_operands(workspace, flags.problem, flags.output);
  const auto [m, n, k] = operands.shape();
  const auto assignments = gemm::assign_slices(operands.shape(), operands.precision, flags.cluster);
  const double conversions = gemm::predict_conversions(operands, flags.output, flags.cluster);
  const auto& chosen = flags.assignment == "best"
                           ? *std::ranges::min_element(assignments, {}, &gemm::Assignment::seconds)
                           : *std::ranges::find(assignments, flags.assignment, &gemm::Assignment::name);

  Report report{
      .result = {{"m", m}, {"n", n}, {"k", k}, {"chosen", chosen.name}, {"conversion_seconds", conversions}},
      .summary = fmt::format("Product        {} x {} x {} in {} precision\n\n  {:<20} {:>5} {:>14}\n", m, k,
                             n, name_of(operands.precision), "Assignment", "Nodes", "Predicted")};
  for (const auto& assignment : assignments) {
    report.result["assignments"].push_back(describe(assignment, flags.cluster, conversions));
    report.summary += fmt::format("{} {:<20} {:>5} {:>12.1f} s\n", &assignment == &chosen ? '*' : ' ',
                                  assignment.name, assignment.jobs.size(), assignment.seconds + conversions);
  }
  report.summary +=
      fmt::format("\nEach time includes {:.1f} s to parse any text and to join the parts.\n", conversions);
  if (flags.scripts.folder.empty()) {
    report.summary += "Give --jobs DIR to write the job scripts.\n";
    return report;
  }
  flags.scripts.program = std::filesystem::read_symlink("/proc/self/exe");
  gemm::write_scripts(flags.problem, operands, flags.output, flags.cluster, chosen,
                      chosen.seconds + conversions, flags.scripts);
  report.summary += fmt::format("Start the jobs with {}\n", (flags.scripts.folder / "submit.sh").string());
  return report;
}

}  // namespace

Command add_gemm_plan_command(Flags gemm) {
  Flags command = gemm.add_command("plan", "Cut a product into independent Slurm or PBS jobs");
  const auto flags = std::make_shared<PlanFlags>();
  declare_product(command, *flags);
  declare_cluster(command, *flags);
  const auto check = [=] {
    check_product(command, *flags);
    if (flags->cluster.launch_seconds < 0) throw InputError("--launch-seconds: cannot be negative");
  };
  return {
      .flags = command, .check = check, .run = [=](Runtime& runtime) { return run_plan(runtime, *flags); }};
}

}  // namespace triga::cli
