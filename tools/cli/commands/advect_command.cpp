#include <fmt/core.h>

#include <memory>

#include "apps/advect/examples.hpp"
#include "apps/advect/plot.hpp"
#include "apps/advect/readers/read_problem.hpp"
#include "apps/advect/result_file.hpp"
#include "apps/formats/same_files.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/stopwatch.hpp"
#include "tools/cli/commands/advect_input_flags.hpp"
#include "tools/cli/report.hpp"
#include "tools/cli/resumption.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

struct AdvectFlags : AdvectInput {
  advect::Options solving;
  std::optional<std::string> output;
  std::optional<std::string> plot;
};

void declare_method(Flags& command, AdvectFlags& flags) {
  advect::Options& solving = flags.solving;
  command.group("Method");
  command.value("--iterations", "K", solving.scheme.iterations,
                "Passes in a step (default 2; 1 is donor-cell)");
  command.toggle("--nonoscillatory", solving.scheme.nonoscillatory, "Make no new extrema");
  command.toggle("--infinite-gauge", solving.scheme.infinite_gauge,
                 "Linearise about a large background (default for a tracer of both signs)");
  command.toggle("--variable-sign", solving.scheme.variable_sign,
                 "Take slopes from |psi| instead, which is first order");
  command.toggle("--divergent-flow", solving.scheme.divergent_flow,
                 "Add the term for divergent flow (default where the wind diverges)");
  command.toggle("--substep", solving.substep,
                 "Divide steps beyond what is stable, to a Courant number of 0.5");
  command
      .action("--precision", "NAME", "double (default) or single",
              [&](const std::string& name) { solving.single_precision = name == "single"; })
      .one_of({"double", "single"});
  command.value("--steps-per-exchange", "N", solving.steps_per_exchange,
                "Changes only the speed (default: chosen for the tiles)");

  command.group("Output");
  const Flag output =
      command.value("-o,--output", "FILE", flags.output, "Write the tracers to an .npz or .nc file");
  command
      .value("--snapshot-every", "N", solving.snapshot_every,
             "Also write the start and every Nth step to the .nc file")
      .needs(output);
  command.value("--plot", "FILE", flags.plot, "Draw the first tracer in a .png file");
}

void check(const AdvectFlags& flags) {
  check_advect_input(flags);
  advect::Options options = flags.solving;
  options.steps = flags.steps.value_or(0);
  advect::validate(options);
}

advect::Problem open_problem(const AdvectFlags& flags, advect::Options& options, bool warns) {
  if (flags.example) {
    advect::Example example =
        flags.cells.empty() ? advect::make_example(*flags.example) : advect::make_waves(flags.cells);
    advect::set_boundaries(example.problem, flags.reading.boundaries);
    advect::apply_flags(example.problem, flags.reading);
    options.steps = flags.steps.value_or(example.steps);
    return example.problem;
  }
  advect::ReadOptions reading = flags.reading;
  reading.steps = options.steps = *flags.steps;
  reading.warns = warns;
  return advect::read_problem(reading);
}

void describe(const advect::Problem& problem, const advect::Options& options, const advect::Result& result,
              Report& report) {
  const advect::TracerSummary first =
      result.tracers.empty() ? advect::TracerSummary{} : result.tracers.front();
  report.result = {{"cells", problem.cells()},
                   {"shape", problem.trimmed(problem.shape)},
                   {"steps", options.steps},
                   {"min", first.min},
                   {"max", first.max},
                   {"mass_change", first.mass_change},
                   {"courant", result.courant},
                   {"substeps", result.substeps},
                   {"steps_per_exchange", result.steps_per_exchange},
                   {"tracers", Json::array()}};
  std::string shape;
  for (const std::int64_t cells : problem.trimmed(problem.shape))
    shape += fmt::format("{}{}", shape.empty() ? "" : " x ", cells);
  report.summary = fmt::format(
      "Problem        {}: {} cells\nSteps          {}{}, at a Courant number of {:.3g}\n", problem.source,
      shape, options.steps, result.substeps > 1 ? fmt::format(" in {} parts each", result.substeps) : "",
      result.courant / static_cast<double>(result.substeps));
  for (std::size_t index = 0; index < result.tracers.size(); ++index) {
    const auto& [name, min, max, mass_change] = result.tracers[index];
    const bool is_density = problem.tracers[index].form == advect::Form::density;
    report.result["tracers"].push_back({{"name", name},
                                        {"form", is_density ? "density" : "mixing-ratio"},
                                        {"min", min},
                                        {"max", max},
                                        {"mass_change", mass_change}});
    report.summary +=
        fmt::format("Tracer         {}: from {:.9g} to {:.9g}, {}\n", name, min, max,
                    is_density ? fmt::format("relative mass change {:.2g}", mass_change) : "a mixing ratio");
  }
}

Report run(Runtime& runtime, const AdvectFlags& flags) {
  Ranks& ranks = runtime.ranks();
  const Stopwatch opening;
  std::optional<advect::PlotFile> plot;
  if (flags.plot && !is_rehearsal(runtime)) plot.emplace(*flags.plot, ranks);
  std::optional<advect::ResultFile> output;
  advect::Options options = flags.solving;
  advect::Problem problem;
  std::vector<std::filesystem::path> inputs(flags.reading.winds.begin(), flags.reading.winds.end());
  if (flags.reading.input) inputs.emplace_back(*flags.reading.input);
  formats::require_same_files(ranks, inputs);
  ranks.together([&] { problem = open_problem(flags, options, ranks.rank() == 0); });
  if (flags.output && !is_rehearsal(runtime)) output.emplace(*flags.output, ranks, options).prepare(problem);
  Report report{.read_seconds = opening.seconds()};

  const Stopwatch solving;
  const advect::Result result =
      advect::solve(runtime, problem, options, [&](const advect::Snapshot& snapshot) {
        const Stopwatch writing;
        if (output) output->write(problem, snapshot);
        if (plot && snapshot.step == options.steps) plot->write(problem, snapshot);
        report.write_seconds += writing.seconds();
      });
  report.read_seconds += result.read_seconds;
  report.solve_seconds = solving.seconds() - result.read_seconds - report.write_seconds;
  describe(problem, options, result, report);
  note_resumption(report, result.resumed_from, "step");
  if (!flags.example || options.substep) report.rehearsal.assumption = "that no step has to be divided";
  return report;
}

}  // namespace

Command add_advect_command(CommandLine& line) {
  Flags command = line.add_command("advect", "Carry tracers along a wind with MPDATA");
  const auto flags = std::make_shared<AdvectFlags>();
  declare_advect_input(command, *flags);
  declare_method(command, *flags);
  return {.flags = command,
          .check = [=] { check(*flags); },
          .run = [=](Runtime& runtime) { return run(runtime, *flags); },
          .sizes = {"cells", "shape", "steps"}};
}

}  // namespace triga::cli
