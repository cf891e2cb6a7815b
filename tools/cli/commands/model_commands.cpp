// `triga calibrate` and `triga models`.

#include <fmt/core.h>

#include "apps/advect/exercise.hpp"
#include "apps/gemm/exercise.hpp"
#include "apps/hydro/exercise.hpp"
#include "apps/krylov/exercise.hpp"
#include "apps/mdp/exercise.hpp"
#include "apps/solve/exercise.hpp"
#include "apps/solve/poisson/exercise.hpp"
#include "perfmodels/model_library.hpp"
#include "runtime/error.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/support/log.hpp"
#include "tools/cli/calibration_report.hpp"
#include "tools/cli/invocation.hpp"
#include "tools/report/charts.hpp"
#include "tools/report/text_file.hpp"

namespace triga::cli {
namespace {

struct CalibrateFlags {
  std::vector<std::string> solvers;
  double seconds = default_calibration_seconds;
};

void exercise_solve(Runtime& runtime, std::int64_t bytes) {
  solve::exercise(runtime, bytes);
  krylov::exercise(runtime, bytes);
}

std::vector<perfmodels::Workload> all_solvers() {
  return {{"mdp", mdp::exercise},
          {"gemm", gemm::exercise},
          {"advect", advect::exercise},
          {"solve", exercise_solve},
          {"poisson", solve::poisson::exercise},
          {"hydro", hydro::exercise}};
}

Report calibrate(Runtime& runtime, const CalibrateFlags& flags) {
  std::vector<perfmodels::Workload> workloads;
  for (const perfmodels::Workload& solver : all_solvers()) {
    if (flags.solvers.empty() || std::ranges::count(flags.solvers, solver.name) > 0)
      workloads.push_back(solver);
  }
  return report_calibration(runtime, workloads, flags.seconds);
}

struct ModelsFlags {
  /// "export FILE" and the like say the same as the flags.
  std::string action = "show";
  std::optional<std::string> file;
  std::optional<std::string> imported;
  std::optional<std::string> exported;
  std::optional<std::string> plot;
};

void write_text(io::OutputFile& output, const std::string& text) {
  report::TextFile file(output);
  file.print("{}", text);
  file.finish();
}

/// Names come from files, which may hold anything.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return text;
}

void describe(const perfmodels::ModelLibrary& library, Report& report) {
  report.result["folder"] = library.folder.string();
  report.result["models"] = Json::array();
  const std::string* device = nullptr;
  for (const perfmodels::ModelCurve& curve : library.curves) {
    if (device == nullptr || *device != curve.device) {
      report.summary += fmt::format("\n{}\n  {:<22} {:>5} {:>7}  {:>20}  {:>20}\n", printable(curve.device),
                                    "Codelet", "Sizes", "Timings", "Least effort, time", "Most effort, time");
    }
    device = &curve.device;
    Json points = Json::array();
    std::int64_t timings = 0;
    for (const auto& [effort, seconds, samples] : curve.points) {
      points.push_back({{"effort", effort}, {"seconds", seconds}, {"samples", samples}});
      timings += samples;
    }
    const auto cell = [](const auto& point) {
      return fmt::format("{:.1e} {:>9}", point.effort, report::format_seconds(point.seconds));
    };
    report.summary +=
        fmt::format("  {:<22} {:>5} {:>7}  {:>20}  {:>20}\n", printable(curve.codelet), curve.points.size(),
                    timings, cell(curve.points.front()), cell(curve.points.back()));
    report.result["models"].push_back({{"device", curve.device},
                                       {"codelet", curve.codelet},
                                       {"version", curve.version},
                                       {"points", points}});
  }
  report.summary += library.curves.empty()
                        ? "There are none yet; every run adds some, and `triga calibrate` all.\n"
                        : "\nA task's effort is its bytes plus half its flops.\n";
}

Report manage_models(ModelsFlags flags) {
  if ((flags.action == "show") == flags.file.has_value())
    throw InputError(flags.file ? "show takes no file" : flags.action + " needs a file");
  if (flags.file)
    (flags.action == "import"   ? flags.imported
     : flags.action == "export" ? flags.exported
                                : flags.plot) = flags.file;
  std::optional<io::OutputFile> exported;
  std::optional<io::OutputFile> plot;
  if (flags.plot) plot.emplace(with_extension(*flags.plot, ".svg"));
  if (flags.exported) perfmodels::require_export_or_nothing(exported.emplace(*flags.exported).path());
  if (flags.imported) io::note_input(*flags.imported);

  Report report;
  if (flags.imported) {
    report.result["imported"] = perfmodels::import_models(*flags.imported);
    report.summary =
        fmt::format("Imported {} models from {}\n", report.result["imported"].dump(), *flags.imported);
  }
  const perfmodels::ModelLibrary library = perfmodels::list_models();
  for (const auto& path : library.damaged_files)
    log::warning("{}: damaged; its models will be measured again", path.string());
  if (exported) write_text(*exported, perfmodels::export_models());
  if (plot) write_text(*plot, report::chart_models(library.curves));
  for (const auto& path : {flags.exported, flags.plot}) {
    if (path) report.summary += fmt::format("Wrote {} models to {}\n", library.curves.size(), *path);
  }
  const std::string done =
      std::exchange(report.summary, fmt::format("Models in {}\n", library.folder.string()));
  describe(library, report);
  if (!done.empty()) report.summary = done;
  return report;
}

}  // namespace

Command add_calibrate_command(CommandLine& line) {
  Flags command = line.add_command("calibrate", "Time every codelet on every device, over many sizes");
  const auto flags = std::make_shared<CalibrateFlags>();
  std::vector<std::string> names;
  for (const auto& solver : all_solvers()) names.push_back(solver.name);
  command.group("Calibration");
  command
      .action("SOLVER", "NAME", "Only the codelets of these (default all)",
              [=](const std::string& name) { flags->solvers.push_back(name); })
      .one_of(names)
      .any_number();
  command.value("--seconds", "X", flags->seconds,
                "Leave out the sizes that would take longer in all (default 75)");
  const auto check = [=] {
    if (flags->seconds <= 0) throw InputError("--seconds must be above 0");
    perfmodels::require_writable_store();
  };
  return {
      .flags = command, .check = check, .run = [=](Runtime& runtime) { return calibrate(runtime, *flags); }};
}

Command add_models_command(CommandLine& line) {
  Flags command = line.add_command("models", "Show, plot, export or import the performance models");
  const auto flags = std::make_shared<ModelsFlags>();
  command.group("Models");
  command.value("ACTION", "NAME", flags->action, "show (default), or a flag below without its dashes")
      .one_of({"show", "plot", "export", "import"});
  command.value("FILE", "FILE", flags->file, "The action's file");
  command.value("--plot", "FILE.svg", flags->plot, "Draw each codelet's time against its size");
  command.value("--export", "FILE", flags->exported, "Write them all to one JSON file");
  command.value("--import", "FILE", flags->imported, "Add those of such a file");
  return {.flags = command, .drive = [=](Ranks& ranks, const std::vector<std::string>& /*words*/) {
            return ranks.rank() == 0 ? manage_models(*flags) : Report{};
          }};
}

}  // namespace triga::cli
