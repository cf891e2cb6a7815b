#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "apps/advect/examples.hpp"
#include "apps/advect/plot.hpp"
#include "apps/advect/readers/read_problem.hpp"
#include "apps/advect/result_file.hpp"
#include "apps/formats/same_files.hpp"
#include "apps/formats/text.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/stopwatch.hpp"
#include "tools/cli/report.hpp"
#include "tools/cli/resumption.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

struct AdvectFlags {
  std::optional<std::string> example;
  std::vector<std::int64_t> cells;
  advect::ReadOptions reading;
  advect::Options solving;
  std::optional<std::int64_t> steps;
  std::optional<std::string> output;
  std::optional<std::string> plot;
};

advect::Boundary parse_boundary(const std::string& word) {
  if (word == "periodic") return advect::Boundary::periodic;
  if (word == "open") return advect::Boundary::open;
  if (word == "wall") return advect::Boundary::wall;
  throw InputError(formats::quote(word) + " is not periodic, open or wall");
}

advect::Release parse_release(const std::string& text) {
  const auto words = split_at_commas(text);
  if (words.size() != 3) throw InputError(formats::quote(text) + " is not LAT,LON,RADIUS_KM");
  advect::Release release;
  parse_into(release.latitude, words[0]);
  parse_into(release.longitude, words[1]);
  parse_into(release.radius_km, words[2]);
  if (!(std::abs(release.latitude) <= 90)) throw InputError("the latitude must be from -90 to 90");
  if (!(std::abs(release.longitude) <= 360)) throw InputError("the longitude must be from -360 to 360");
  if (!(release.radius_km > 0)) throw InputError("the radius must be above 0");
  return release;
}

void declare_problem(Flags& command, AdvectFlags& flags) {
  advect::ReadOptions& reading = flags.reading;
  command.group("Problem");
  const Flag input = command.action(
      "INPUT", "FILE", "An .npz or NetCDF file of tracers, and of Courant numbers unless --dt is given",
      [&](const std::string& path) { reading.input = path; });
  const Flag example =
      command.value("--example", "NAME", flags.example, "cone, sphere or waves").excludes(input);
  command
      .action("--cells", "LIST", "Of the waves, along each axis (default 1024,1024)",
              [&](const std::string& list) {
                for (const std::string& word : split_at_commas(list))
                  parse_into(flags.cells.emplace_back(), word);
              })
      .needs(example);
  command.value("--steps", "N", flags.steps, "Time steps (for an example, as published)");
  command
      .action("--tracer", "NAME", "An array of INPUT; repeatable (default psi and every psi_...)",
              [&](const std::string& name) {
                if (std::ranges::count(reading.tracers, name) == 0) reading.tracers.push_back(name);
              })
      .repeatable()
      .needs(input);
  command
      .action("--boundary", "LIST", "periodic (default), open or wall; one, or one per axis",
              [&](const std::string& list) {
                for (const std::string& word : split_at_commas(list))
                  reading.boundaries.push_back(parse_boundary(word));
              })
      .repeatable();

  command.group("Real winds");
  const Flag dt = command.value("--dt", "SECONDS", reading.step_seconds, "The time step").excludes(example);
  command
      .action("--wind", "FILE", "A CF NetCDF file; repeatable (default INPUT)",
              [&](const std::string& path) { reading.winds.emplace_back(path); })
      .repeatable()
      .needs(dt);
  command
      .action("--release", "LAT,LON,RADIUS_KM", "A patch of tracer, in place of INPUT; repeatable",
              [&](const std::string& text) { reading.releases.push_back(parse_release(text)); })
      .repeatable()
      .needs(dt)
      .excludes(input);
  command.value("--level", "INDEX", reading.level, "Counted from 0, where there are several").needs(dt);
  command.value("--record", "INDEX", reading.first_record, "The time of the winds to start at (default 0)")
      .needs(dt);
  command.toggle("--steady", reading.steady, "Keep that record's wind throughout").needs(dt);
  command.value("--tracer-record", "INDEX", reading.tracer_record, "The time of INPUT to take (default 0)")
      .needs(dt)
      .needs(input);
  command.value("--u-name", "NAME", reading.u_name, "The eastward wind, if it is not recognised").needs(dt);
  command.value("--v-name", "NAME", reading.v_name, "The northward wind").needs(dt);
}

void declare_method(Flags& command, AdvectFlags& flags) {
  advect::Options& solving = flags.solving;
  command.group("Method");
  command.value("--iterations", "K", solving.scheme.iterations,
                "Passes in a step (default 2; 1 is donor-cell)");
  command.toggle("--nonoscillatory", solving.scheme.nonoscillatory, "Make no new extrema");
  command.toggle("--infinite-gauge", solving.scheme.infinite_gauge, "Linearise about a large background");
  command.toggle("--variable-sign", solving.scheme.variable_sign,
                 "Slopes from |psi|; the default for a tracer with negative values");
  command.toggle("--divergent-flow", solving.scheme.divergent_flow,
                 "Stay second order where the wind diverges");
  command.toggle("--substep", solving.substep, "Divide steps until the Courant number is at most 0.5");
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
  const advect::ReadOptions& reading = flags.reading;
  if (!reading.input && !flags.example && (reading.releases.empty() || reading.winds.empty()))
    throw InputError("give an INPUT file, --wind with --release, or --example NAME");
  if (!flags.cells.empty() && flags.example != "waves")
    throw InputError("--cells: only the waves have no fixed size");
  if (!flags.steps && !flags.example) throw InputError("give --steps N");
  if (const double dt = reading.step_seconds.value_or(1); !(dt > 0 && std::isfinite(dt)))
    throw InputError("--dt must be a number of seconds above 0");
  advect::Options options = flags.solving;
  options.steps = flags.steps.value_or(0);
  advect::validate(options);

  refuse_to_replace(reading.input, flags.output, "an input", "result");
  for (const auto& wind : reading.winds) refuse_to_replace(wind, flags.output, "an input", "result");
}

advect::Problem open_problem(const AdvectFlags& flags, advect::Options& options, bool warns) {
  if (flags.example) {
    advect::Example example =
        flags.cells.empty() ? advect::make_example(*flags.example) : advect::make_waves(flags.cells);
    advect::set_boundaries(example.problem, flags.reading.boundaries);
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
  for (const auto& [name, min, max, mass_change] : result.tracers) {
    report.result["tracers"].push_back(
        {{"name", name}, {"min", min}, {"max", max}, {"mass_change", mass_change}});
    report.summary += fmt::format("Tracer         {}: from {:.9g} to {:.9g}, relative mass change {:.2g}\n",
                                  name, min, max, mass_change);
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
  if (options.substep) report.rehearsal.assumption = "that no step has to be divided";
  return report;
}

}  // namespace

Command add_advect_command(CommandLine& line) {
  Flags command = line.add_command("advect", "Carry tracers along a wind with MPDATA");
  const auto flags = std::make_shared<AdvectFlags>();
  declare_problem(command, *flags);
  declare_method(command, *flags);
  return {.flags = command,
          .check = [=] { check(*flags); },
          .run = [=](Runtime& runtime) { return run(runtime, *flags); },
          .sizes = {"cells", "shape", "steps"}};
}

}  // namespace triga::cli
