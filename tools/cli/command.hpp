#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "runtime/runtime.hpp"
#include "tools/cli/flags.hpp"

namespace triga::cli {

using Json = nlohmann::ordered_json;

/// What a command has to say. Only rank 0's is printed.
struct Report {
  double read_seconds = 0;
  /// The whole solver call, of which the runtime measures the part spent on tasks.
  double solve_seconds = 0;
  double write_seconds = 0;
  Json result = Json::object();
  /// For people, in place of the JSON.
  std::string summary;
  /// Why there is no good answer, if there is none. It makes the exit status 1.
  std::string failure;
  /// What a dry run took for granted, and what its tasks do not show.
  struct {
    std::string assumption;
    double host_seconds = 0;
    std::int64_t host_bytes = 0;
    /// For each that gets a task.
    std::int64_t bytes_per_core = 0;
  } rehearsal;
};

struct Command {
  Flags flags;
  /// Throws `InputError` for flags that do not fit together, before anything is started.
  std::function<void()> check;
  /// Collective.
  std::function<Report(Runtime&)> run;
  /// If set, it has the last word on the devices.
  std::function<void(RuntimeOptions&, const Ranks&)> adjust;
  /// Of a solver: the fields of its result that also hold after a dry run.
  std::vector<std::string> sizes;
  /// Collective. In place of `run`, for a command that needs no runtime of its own.
  std::function<Report(Ranks&, const std::vector<std::string>& words)> drive;
  /// Whether `drive` is given the words after "--".
  bool runs_another = false;

  [[nodiscard]] bool is_solver() const { return !sizes.empty(); }
};

Command add_advect_command(CommandLine& line);
Command add_calibrate_command(CommandLine& line);
Command add_compare_command(CommandLine& line);
Command add_devices_command(CommandLine& line);
Command add_convert_command(CommandLine& line);
Command add_gemm_command(CommandLine& line);
Command add_gemm_plan_command(Flags gemm);
Command add_hydro_command(CommandLine& line);
Command add_mdp_command(CommandLine& line);
Command add_models_command(CommandLine& line);
Command add_poisson_command(CommandLine& line);
Command add_simulate_command(CommandLine& line);
Command add_solve_command(CommandLine& line);

}  // namespace triga::cli
