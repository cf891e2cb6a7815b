#include <fmt/core.h>

#include <memory>

#include "apps/gemm/plan/plan.hpp"
#include "runtime/error.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

struct GemmFlags {
  gemm::Problem problem;
  gemm::Output output;
};

struct PlanFlags : GemmFlags {
  std::string nodes;
  gemm::Cluster cluster;
  std::string assignment = "best";
  gemm::ScriptOptions scripts;
};

constexpr const char* formats_help = "An .mtx, .mtx.gz or .npy file, or a .tiles folder";

Flag declare_path(Flags& command, const std::string& name, auto& target, const std::string& help) {
  return command.action(name, "FILE", help, [&target](const std::string& text) { target = text; });
}

void declare_output(Flags& command, GemmFlags& flags) {
  command
      .action("--precision", "NAME", "single or double (default: single only if every input is)",
              [&](const std::string& name) {
                flags.problem.precision =
                    name == "single" ? gemm::Precision::float32 : gemm::Precision::float64;
              })
      .one_of({"single", "double"});
  command.toggle("--fortran-order", flags.output.fortran_order, "Write .npy files column by column");
  command.action("--slice-size", "N", "Rows and columns of each slice of a .tiles folder (default 4096)",
                 [&](const std::string& text) {
                   std::int32_t size = 0;
                   parse_into(size, text);
                   if (size < 1) throw InputError("must be at least 1");
                   flags.output.slice_size = size;
                 });
}

void declare_product(Flags& command, GemmFlags& flags) {
  gemm::Problem& problem = flags.problem;
  command.group("Product");
  declare_path(command, "A", problem.a, formats_help);
  declare_path(command, "B", problem.b, formats_help);
  command.value("--alpha", "X", problem.alpha, "The factor of op(A) op(B) (default 1)");
  command.value("--beta", "X", problem.beta, "The factor of C (default 1 with --c)");
  declare_path(command, "--c", problem.c, "The matrix to add; it may also be the output");
  command.toggle("--transpose-a", problem.transpose_a, "Use the transpose of A");
  command.toggle("--transpose-b", problem.transpose_b, "Use the transpose of B");
  command.group("Result");
  declare_path(command, "-o,--output", flags.output.path, formats_help);
  declare_output(command, flags);
}

void check_product(const Flags& command, GemmFlags& flags, bool needs_output = true) {
  gemm::Problem& problem = flags.problem;
  if (problem.example ? command.has("A") : !command.has("B")) {
    throw InputError(problem.example ? "--example stands in for A and B"
                                     : "give two matrices, A and B; see --help");
  }
  if (problem.example.value_or(0) < 0) throw InputError("--example: a size cannot be negative");
  if (needs_output && !command.has("--output")) throw InputError("give the result's file with -o");
  if (problem.c && !command.has("--beta")) problem.beta = 1;
  if (!problem.c && problem.beta != 0)
    throw InputError("--beta needs the matrix that it scales; give --c FILE");
}

const char* name_of(gemm::Precision precision) {
  return precision == gemm::Precision::float32 ? "single" : "double";
}

Report report_on(const gemm::Outcome& outcome, const gemm::Output& output) {
  return {
      .read_seconds = outcome.read_seconds,
      .write_seconds = outcome.write_seconds,
      .result = {{"m", outcome.shape.m}, {"n", outcome.shape.n}, {"precision", name_of(outcome.precision)}},
      .summary = fmt::format("Result         {}: {} x {} in {} precision\n", output.path.string(),
                             outcome.shape.m, outcome.shape.n, name_of(outcome.precision))};
}

Report run_gemm(Runtime& runtime, const GemmFlags& flags) {
  const gemm::Outcome outcome = gemm::multiply(runtime, flags.problem, flags.output);
  Report report = report_on(outcome, flags.output);
  for (const auto& rank : runtime.statistics()) {
    report.solve_seconds = std::max(report.solve_seconds, rank.compute_seconds);
  }
  const auto [m, n, k] = outcome.shape;
  const double gigaflop =
      2e-9 * static_cast<double>(m * n) * static_cast<double>(k) * (1 - outcome.resumed_share);
  const double gflops = report.solve_seconds > 0 ? gigaflop / report.solve_seconds : 0;
  report.result["k"] = k;
  report.result["passes"] = outcome.passes;
  report.result["gflops"] = gflops;
  report.summary += fmt::format("Product        {} x {} x {} in {} pass{}, at {:.1f} GFLOPS\n", m, k, n,
                                outcome.passes, outcome.passes == 1 ? "" : "es", gflops);
  report.result["resumed_share"] = outcome.resumed_share;
  if (outcome.resumed_share > 0)
    report.summary +=
        fmt::format("Checkpoint     {:.1f}% of the work was done before\n", 100 * outcome.resumed_share);
  return report;
}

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
  gemm::check_output(flags.output);
  flags.cluster.nodes = gemm::read_nodes(flags.nodes);
  gemm::Workspace workspace(runtime, flags.output.path);
  const gemm::Operands operands = gemm::open_operands(workspace, flags.problem);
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

Command add_gemm_command(CommandLine& line) {
  Flags command = line.add_command("gemm", "Multiply matrices from files: alpha op(A) op(B) + beta C");
  const auto flags = std::make_shared<GemmFlags>();
  declare_product(command, *flags);
  command.action("--rows", "FIRST:END", "Only these rows of the result, counting from 0 and without END",
                 [=](const std::string& text) { flags->problem.part.rows = parse_range(text); });
  command.action("--columns", "FIRST:END", "Only these columns",
                 [=](const std::string& text) { flags->problem.part.columns = parse_range(text); });
  command.group("Product");
  command.value("--example", "N", flags->problem.example, "Two built-in N x N matrices in place of A and B");
  const auto check = [=] {
    check_product(command, *flags, !command.has("--dry-run"));
    const auto& c = flags->problem.c;
    if (std::error_code absent; (command.has("--rows") || command.has("--columns")) && c &&
                                std::filesystem::equivalent(*c, flags->output.path, absent)) {
      throw InputError("with --rows or --columns the output holds only that block, so the rest of " +
                       flags->output.path.string() + " would be lost; give -o another file");
    }
  };
  return {.flags = command,
          .check = check,
          .run = [=](Runtime& runtime) { return run_gemm(runtime, *flags); },
          .sizes = {"m", "n", "k", "precision", "passes"}};
}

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

Command add_convert_command(CommandLine& line) {
  Flags command = line.add_command("convert", "Write a matrix in another format");
  const auto flags = std::make_shared<GemmFlags>();
  command.group("Files");
  declare_path(command, "IN", flags->problem.a, formats_help).required();
  declare_path(command, "OUT", flags->output.path, formats_help).required();
  declare_output(command, *flags);
  const auto run = [=](Runtime& runtime) {
    Report report = report_on(
        gemm::convert(runtime, flags->problem.a, flags->output, flags->problem.precision), flags->output);
    report.summary += fmt::format("Time           read {:.3f} s, write {:.3f} s\n", report.read_seconds,
                                  report.write_seconds);
    return report;
  };
  return {.flags = command, .run = run};
}

}  // namespace triga::cli
