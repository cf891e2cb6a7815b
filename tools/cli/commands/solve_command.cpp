#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>

#include "apps/formats/same_files.hpp"
#include "apps/solve/accuracy.hpp"
#include "apps/solve/examples.hpp"
#include "apps/solve/factor_file.hpp"
#include "apps/solve/factorisation.hpp"
#include "apps/solve/matrix_files.hpp"
#include "apps/solve/schur_complement.hpp"
#include "codelets/dense/host_blas.hpp"
#include "runtime/engine/device_choice.hpp"
#include "runtime/host_task.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/plural.hpp"
#include "runtime/support/stopwatch.hpp"
#include "tools/cli/commands/decomposition_flags.hpp"
#include "tools/cli/commands/solve_rehearsal.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

struct SolveFlags {
  std::optional<std::string> matrix, right_sides, output, example;
  std::optional<std::string> factors, saved_factors;
  std::int64_t edge = 20;
  std::string method = "auto";
  std::string ordering = "auto";
  bool transpose = false;
  /// Counted from 1, with both ends.
  std::vector<std::pair<std::int32_t, std::int32_t>> schur_ranges;
  solve::Options options;
  DecompositionFlags subdomains;
  std::optional<Flags> given;
};

struct System {
  solve::SparseMatrix matrix;
  std::vector<double> b;
  solve::Unrounded unrounded;
};

/// The matrix to write, column by column.
struct Answer {
  solve::Index rows = 0;
  std::vector<double> values;
};

void declare(Flags& command, SolveFlags& flags) {
  solve::Options& options = flags.options;
  flags.given = command;
  command.group("System");
  const Flag matrix = command.value("A", "FILE", flags.matrix, "A square matrix, as .mtx or .mtx.gz");
  const Flag right_sides =
      command.value("B", "FILE", flags.right_sides, "Right-hand sides, also as .npy (default: A times ones)");
  const Flag example = command.value("--example", "NAME", flags.example, "A built-in matrix on a cube")
                           .one_of({"poisson", "convection"})
                           .excludes(matrix);
  command.value("--edge", "N", flags.edge, "Its unknowns along each edge (default 20)").needs(example);
  const Flag transpose = command.toggle("--transpose", flags.transpose, "Solve with the transpose of A");

  command.group("Method");
  const std::vector<std::string> methods = DecompositionFlags::method_names(false);
  command.value("--method", "NAME", flags.method, "By default chosen from the matrix").one_of(methods);
  command.value("--ordering", "NAME", flags.ordering, "By default chosen from the graph")
      .one_of({solve::ordering_names.begin(), solve::ordering_names.end()});
  command.value("--pivot-threshold", "U", options.pivot_threshold,
                "A pivot's least share of its column (default 0.01)");
  command.value("--tolerance", "E", options.tolerance, "The backward error to reach (default 1e-14)");
  command.value("--refine", "N", options.refinement_steps,
                "The most steps of iterative refinement (default 100)");
  command.toggle(
      "--accept-ill-conditioned", options.accepts_ill_conditioned,
      "Go on with a matrix that is singular to working precision, or a solution with no correct digits");
  command.value("--factors", "FILE", flags.factors, "Load the factors of A in place of computing them");

  flags.subdomains.declare(command, false);

  command.group("Result");
  command.value("-o,--output", "FILE", flags.output, "An .mtx, .mtx.gz or .npy file");
  command.value("--save-factors", "FILE", flags.saved_factors, "Also write the factors, for --factors");
  command
      .action("--schur-complement", "LIST", "In place of a solution, that on unknowns such as 3,10-20",
              [&](const std::string& list) {
                std::ranges::copy(parse_counted_ranges(list), std::back_inserter(flags.schur_ranges));
              })
      .excludes(right_sides)
      .excludes(transpose);
}

void check(const SolveFlags& flags) {
  if (!flags.matrix && !flags.example) throw InputError("give a matrix or --example; see --help");
  if (flags.subdomains.options(flags.method, flags.options.tolerance) && !flags.schur_ranges.empty())
    throw InputError("--schur-complement needs a direct --method");
  if ((flags.factors || flags.saved_factors) &&
      flags.subdomains.options(flags.method, flags.options.tolerance))
    throw InputError("--factors and --save-factors need a direct --method");
  if (flags.output) solve::check_vectors_format(*flags.output);
}

/// Naming a scheduler asks for it to weigh every device.
void choose_devices(RuntimeOptions& options, const Ranks& ranks) {
  if (options.scheduler || !leave_out_opencl_on_cpus(options) || ranks.rank() > 0) return;
  log::warning(
      "OpenCL is left idle, because its device is this CPU and would slow the run; --sched dmdas uses it");
}

System read_system(const SolveFlags& flags) {
  System system{flags.example ? solve::example_matrix(*flags.example, flags.edge)
                              : solve::read_sparse_matrix(*flags.matrix)};
  const solve::Index size = system.matrix.size;
  if (flags.right_sides) {
    system.b = solve::read_vectors(*flags.right_sides, size);
  } else {
    system.b = flags.transpose ? row_sums(transposed(system.matrix), system.unrounded)
                               : row_sums(system.matrix, system.unrounded);
    const auto overflow = std::ranges::find_if(system.b, [](double sum) { return !std::isfinite(sum); });
    if (overflow != system.b.end()) {
      throw InputError(
          fmt::format("{}: the sum of {} {} is not finite, so b = A times ones cannot be formed; give B",
                      flags.matrix.value_or("the example"), flags.transpose ? "column" : "row",
                      overflow - system.b.begin() + 1));
    }
  }
  return system;
}

std::vector<solve::Index> schur_unknowns(const SolveFlags& flags, solve::Index size) {
  std::vector<solve::Index> unknowns;
  for (const auto& [first, last] : flags.schur_ranges) {
    if (last > size)
      throw InputError(fmt::format("--schur-complement: the matrix has no unknown {}, only {}", last, size));
    for (solve::Index unknown = first - 1; unknown < last; ++unknown) unknowns.push_back(unknown);
  }
  return unknowns;
}

void describe(const solve::Factorisation& factorisation, const solve::Solution& solution, Report& report) {
  const solve::SparseMatrix& matrix = factorisation.matrix();
  const solve::Summary& summary = factorisation.summary();
  report.result = {{"n", matrix.size},
                   {"method", name_of(summary.method)},
                   {"factor_nonzeros", summary.factor_nonzeros},
                   {"analyse_seconds", summary.analyse_seconds},
                   {"factor_seconds", summary.factor_seconds},
                   {"solve_seconds", solution.seconds},
                   {"iterations", solution.iterations},
                   {"nonzeros", matrix.entries()},
                   {"ordering", name_of(summary.ordering)},
                   {"flops", summary.flops},
                   {"fronts", summary.fronts},
                   {"tiled_fronts", summary.tiled_fronts},
                   {"largest_front", summary.largest_front},
                   {"delayed_pivots", summary.delayed_pivots},
                   {"attempts", summary.attempts},
                   {"factor_nonzeros_by_rank", summary.nonzeros_by_rank}};
  if (summary.method != solve::Method::lu)
    report.result["negative_eigenvalues"] = summary.negative_eigenvalues;
  report.summary = fmt::format(
      "Matrix         {0} x {0}, with {1} entries\n"
      "Analysis       {2:.3f} s: ordered by {3}, into {4} of up to {5}\n"
      "Factor         {6:.3f} s: {7}, with {8} entries and {9}\n",
      matrix.size, matrix.entries(), summary.analyse_seconds, name_of(summary.ordering),
      counted(summary.fronts, "front"), counted(summary.largest_front, "row"), summary.factor_seconds,
      name_of(summary.method), summary.factor_nonzeros, counted(summary.delayed_pivots, "delayed pivot"));
}

solve::Options direct_options(const SolveFlags& flags, solve::Index size) {
  solve::Options options = flags.options;
  options.method = choice_of<solve::Method>(solve::method_names, flags.method);
  options.ordering = choice_of<solve::Ordering>(solve::ordering_names, flags.ordering);
  options.schur_unknowns = schur_unknowns(flags, size);
  return options;
}

Answer find_solution(Runtime& runtime, solve::Factorisation& factorisation, const System& system,
                     const SolveFlags& flags, Report& report) {
  solve::Solution solution = factorisation.solve(
      system.b, flags.transpose ? solve::Transpose::yes : solve::Transpose::no, system.unrounded);
  describe(factorisation, solution, report);
  report.summary +=
      fmt::format("Solution       {:.3f} s: backward error {:.1e} after {} of refinement\n", solution.seconds,
                  solution.backward_error, counted(solution.iterations, "step"));
  describe_errors(runtime.ranks(), solution.backward_error, solution.forward_error, report);
  return {factorisation.matrix().size, std::move(solution.x)};
}

Answer find_schur_complement(Runtime& runtime, solve::Factorisation& factorisation,
                             const solve::Options& options, Report& report) {
  auto [values, forward_error, trial] =
      solve::checked_schur_complement(factorisation, options.schur_unknowns);
  if (solve::correct_digits(forward_error) == 0 && !options.accepts_ill_conditioned) {
    throw Error(fmt::format(
        "the Schur complement may have no correct digits: its forward error is estimated at {:.2g}, because "
        "the matrix or its interior block is nearly singular; --accept-ill-conditioned writes it anyway",
        forward_error));
  }
  describe(factorisation, trial, report);
  report.summary += fmt::format("Complement     {0} x {0}\n", options.schur_unknowns.size());
  describe_errors(runtime.ranks(), trial.backward_error, forward_error, report);
  return {static_cast<solve::Index>(options.schur_unknowns.size()), std::move(values)};
}

Answer solve_directly(Runtime& runtime, System system, const SolveFlags& flags, Report& report) {
  const solve::Index size = system.matrix.size;
  const solve::Options options = direct_options(flags, size);
  const Stopwatch loading;
  solve::Factorisation factorisation =
      flags.factors ? solve::Factorisation::load(runtime, *flags.factors, std::move(system.matrix), options)
                    : solve::Factorisation(runtime, std::move(system.matrix), options);
  if (flags.factors) report.read_seconds += loading.seconds();
  Answer answer = options.schur_unknowns.empty()
                      ? find_solution(runtime, factorisation, system, flags, report)
                      : find_schur_complement(runtime, factorisation, options, report);
  if (factorisation.summary().attempts == 0)
    report.summary +=
        fmt::format("Loaded         the analysis and the factor, from {}\n", flags.factors.value_or(""));
  if (flags.saved_factors) {
    const Stopwatch saving;
    factorisation.save(*flags.saved_factors);
    report.write_seconds = saving.seconds();
  }
  return answer;
}

Answer solve_system(Runtime& runtime, System system, const SolveFlags& flags, Report& report) {
  flags.subdomains.warn_of_unused(runtime.ranks(), flags.method);
  const auto options = flags.subdomains.options(flags.method, flags.options.tolerance);
  if (!options) return solve_directly(runtime, std::move(system), flags, report);
  for (const char* name : {"--ordering", "--pivot-threshold", "--refine", "--accept-ill-conditioned"}) {
    if (runtime.ranks().rank() == 0 && flags.given->has(name))
      log::warning("{} does nothing without a direct --method", name);
  }
  if (flags.transpose) system.matrix = transposed(system.matrix);
  auto result =
      solve::decomposition::solve(runtime, system.matrix, system.b, *options, nullptr, system.unrounded);
  report.result = {{"n", system.matrix.size}, {"nonzeros", system.matrix.entries()}};
  report.summary = fmt::format("Matrix         {0} x {0}, with {1} entries\n", system.matrix.size,
                               system.matrix.entries());
  cli::describe(runtime.ranks(), *options, result, report);
  return {system.matrix.size, std::move(result.x)};
}

Report run(Runtime& runtime, const SolveFlags& flags) {
  Report report;
  std::optional<io::OutputFile> output;
  System system;
  const Stopwatch reading;
  std::vector<std::filesystem::path> inputs;
  for (const auto& input : {flags.matrix, flags.right_sides, flags.factors}) {
    if (input) inputs.emplace_back(*input);
  }
  formats::require_same_files(runtime.ranks(), inputs);
  submit_and_wait(runtime, [&] {
    if (runtime.ranks().rank() == 0 && !is_rehearsal(runtime)) {
      if (flags.output) output.emplace(*flags.output);
      if (flags.saved_factors) solve::check_factor_path(*flags.saved_factors);
    }
    submit_on_host(runtime, [] { dense::load_blas(); });
    system = read_system(flags);
  });
  report.read_seconds = reading.seconds();
  if (is_rehearsal(runtime)) {
    if (flags.factors) throw InputError("--factors leaves no factorisation for a dry run to predict");
    require_direct_method(flags.method);
    rehearse_factorisation(runtime, system.matrix, direct_options(flags, system.matrix.size), report);
    return report;
  }

  const Answer answer = solve_system(runtime, std::move(system), flags, report);
  report.solve_seconds = reading.seconds() - report.read_seconds - report.write_seconds;

  const Stopwatch writing;
  if (output) solve::write_vectors(*output, answer.rows, answer.values);
  report.write_seconds += writing.seconds();
  return report;
}

}  // namespace

Command add_solve_command(CommandLine& line) {
  Flags command = line.add_command("solve", "Solve a sparse linear system A X = B");
  const auto flags = std::make_shared<SolveFlags>();
  declare(command, *flags);
  return {.flags = command,
          .check = [flags] { check(*flags); },
          .run = [flags](Runtime& runtime) { return run(runtime, *flags); },
          .adjust = choose_devices,
          .sizes = {"n", "nonzeros", "method", "factor_nonzeros", "flops", "analyse_seconds"}};
}

}  // namespace triga::cli
