#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "apps/formats/same_files.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/hydro/plot.hpp"
#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/result_file.hpp"
#include "apps/hydro/solve.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/stopwatch.hpp"
#include "tools/cli/report.hpp"
#include "tools/cli/resumption.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

struct HydroFlags {
  std::optional<std::string> input;
  std::optional<std::string> example;
  std::optional<Index3> zones;
  std::optional<hydro::MeshMotion> motion;
  hydro::Options solving;
  std::optional<std::string> output;
  std::optional<std::string> plot;
};

Index3 parse_zones(std::string_view list) {
  const auto counts = split_at_commas(list);
  if (counts.size() != 1 && counts.size() != 3)
    throw InputError(formats::quote(list) + " is not N or NX,NY,NZ");
  Index3 zones{};
  for (int axis = 0; axis < 3; ++axis) parse_into(zones[axis], counts[axis % counts.size()]);
  hydro::check_zones(zones);
  return zones;
}

void declare(Flags& command, HydroFlags& flags) {
  command.group("Problem");
  const Flag input = command.value("PROBLEM", "FILE", flags.input, "A .toml file");
  command.value("--example", "NAME", flags.example, "sedov, sod or noh").excludes(input);
  command.action("--zones", "N", "Along each edge, or NX,NY,NZ, in place of the problem's",
                 [&](const std::string& list) { flags.zones = parse_zones(list); });

  command.group("Method");
  command.action("--mesh", "NAME", "auto (default), lagrangian, ale or eulerian",
                 [&](const std::string& name) { flags.motion = hydro::parse_mesh_motion(name); });
  command.value("--max-cycles", "N", flags.solving.max_cycles, "Stop there, if that is before the end time");

  command.group("Output");
  command.value("-o,--output", "FILE", flags.output,
                "The last state as .npz, .vtu or .pvtu, or every output time as .pvd");
  command.value("--plot", "FILE", flags.plot,
                "Draw the density in a .png file: over the exact one if known, or in 2D as a map");
}

void check(const HydroFlags& flags) {
  if (!flags.input && !flags.example) throw InputError("give a PROBLEM.toml file, or --example NAME");
  if (flags.solving.max_cycles < 0)
    throw InputError(fmt::format("--max-cycles must be 0 or more, not {}", flags.solving.max_cycles));
}

void describe(const hydro::Problem& problem, const hydro::Result& result, Report& report) {
  report.result = {{"zones", problem.zone_count()},
                   {"shape", problem.zones},
                   {"mesh", hydro::name_of(problem.motion)},
                   {"cycles", result.cycles},
                   {"repeated_cycles", result.repeated_cycles},
                   {"folded_zones", result.folded_zones},
                   {"relaxed_zones", result.relaxed_zones},
                   {"time", result.time},
                   {"end_time", problem.end_time},
                   {"mass_change", result.mass_change},
                   {"energy_change", result.energy_change},
                   {"mass_escaped", result.mass_escaped},
                   {"energy_escaped", result.energy_escaped}};
  report.summary = fmt::format(
      "Problem        {}: {} x {} x {} zones, {} mesh\nCycles         {}, to time {:.9g}{}\n"
      "Conservation   relative change of mass {:.2g}, of energy {:.2g}\n",
      problem.source, problem.zones[0], problem.zones[1], problem.zones[2], hydro::name_of(problem.motion),
      result.cycles, result.time,
      result.time < problem.end_time ? fmt::format(" of {:.9g}", problem.end_time) : "", result.mass_change,
      result.energy_change);
  if (problem.motion == hydro::MeshMotion::automatic && result.relaxed_zones > 0)
    report.summary +=
        fmt::format("Relaxed        {} of {} zones\n", result.relaxed_zones, problem.zone_count());
  if (std::max(result.mass_escaped, result.energy_escaped) > 1e-9) {
    report.summary +=
        fmt::format("Escaped        {:.3g}% of the mass and {:.3g}% of the energy, counted above\n",
                    100 * result.mass_escaped, 100 * result.energy_escaped);
  }
}

/// Writes the state before a tangle although no `-o` was given, under a name that is free. Says how that
/// went.
std::string rescue(const hydro::Snapshot& snapshot, Ranks& ranks) {
  const std::string stem = std::filesystem::path(snapshot.mesh.problem().source).stem().string();
  std::string name = stem + "-last-good.vtu";
  std::error_code absent;
  for (int copy = 2; ranks.any(std::filesystem::exists(name, absent)); ++copy)
    name = fmt::format("{}-last-good-{}.vtu", stem, copy);
  if (ranks.any(ranks.rank() == 0 && ::access(".", W_OK) != 0))
    return "Give -o FILE to get the last good state";
  hydro::ResultFile(name, ranks).write(snapshot);
  return "The last good state is in " + name;
}

Report run(Runtime& runtime, const HydroFlags& flags) {
  Ranks& ranks = runtime.ranks();
  const Stopwatch opening;
  if (flags.input) formats::require_same_files(ranks, {*flags.input});
  hydro::Problem problem;
  ranks.together([&] {
    problem = flags.example ? hydro::make_example(*flags.example, flags.zones)
                            : hydro::read_problem(*flags.input, flags.zones);
  });
  problem.motion = flags.motion.value_or(problem.motion);
  std::optional<hydro::ResultFile> output;
  if (flags.output && !is_rehearsal(runtime)) output.emplace(*flags.output, ranks);
  std::optional<hydro::DensityPlot> plot;
  if (flags.plot && !is_rehearsal(runtime)) plot.emplace(*flags.plot, ranks);
  Report report{.read_seconds = opening.seconds()};

  hydro::Options options = flags.solving;
  options.keeps_series = output && output->is_series();
  const Stopwatch solving;
  std::string whereabouts = "The last good state is in " + flags.output.value_or("");
  const hydro::Result result = hydro::solve(runtime, problem, options, [&](const hydro::Snapshot& snapshot) {
    const Stopwatch writing;
    if (output) output->write(snapshot);
    if (!output && snapshot.is_before_failure) whereabouts = rescue(snapshot, ranks);
    if (plot && snapshot.is_last) plot->write(snapshot);
    report.write_seconds += writing.seconds();
  });
  report.read_seconds += result.setup_seconds;
  report.solve_seconds = solving.seconds() - result.setup_seconds - report.write_seconds;
  describe(problem, result, report);
  note_resumption(report, result.resumed_from, "cycle");
  report.rehearsal.bytes_per_core = result.scratch_bytes;
  if (result.cycles != flags.solving.max_cycles)
    report.rehearsal.assumption = "that many cycles, which is a guess; --max-cycles gives another";
  if (!result.failure.empty()) report.failure = fmt::format("{}. {}", result.failure, whereabouts);
  return report;
}

}  // namespace

Command add_hydro_command(CommandLine& line) {
  Flags command = line.add_command("hydro", "Shock hydrodynamics on a moving 3D mesh");
  const auto flags = std::make_shared<HydroFlags>();
  declare(command, *flags);
  return {.flags = command,
          .check = [=] { check(*flags); },
          .run = [=](Runtime& runtime) { return run(runtime, *flags); },
          .sizes = {"zones", "shape", "mesh", "cycles"}};
}

}  // namespace triga::cli
