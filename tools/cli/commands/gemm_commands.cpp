#include <fmt/core.h>

#include <memory>

#include "tools/cli/command.hpp"
#include "tools/cli/commands/gemm_flags.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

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
  return {.flags = command,
          .check = [=] { check_product(command, *flags, !command.has("--dry-run")); },
          .run = [=](Runtime& runtime) { return run_gemm(runtime, *flags); },
          .sizes = {"m", "n", "k", "precision", "passes"}};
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
