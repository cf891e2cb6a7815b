#include "perfmodels/simulation.hpp"

#include <fmt/core.h>

#include <fstream>

#include "perfmodels/platform_files.hpp"
#include "perfmodels/process.hpp"
#include "perfmodels/simulator/exchange.hpp"
#include "runtime/error.hpp"
#include "runtime/io/files.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/log.hpp"

namespace triga::perfmodels {
namespace {

namespace fs = std::filesystem;

/// Those that the runtime would give StarPU, and where the simulated node is described.
std::vector<std::string> starpu_settings(const TaskGraph& graph) {
  const auto pending = std::max<std::size_t>(512, 64 * graph.workers.size());
  return {"STARPU_HOSTNAME=node", "STARPU_PERF_MODEL_DIR=.", "STARPU_SILENT=1", "STARPU_WORKERS_NOBIND=1",
          "STARPU_MPI_NOBIND=1", "STARPU_MPI_GPUDIRECT=0",
          // The replay charges the measured cost.
          "STARPU_SIMGRID_TASK_SUBMIT_COST=0", fmt::format("STARPU_LIMIT_MAX_SUBMITTED_TASKS={}", pending),
          fmt::format("STARPU_LIMIT_MIN_SUBMITTED_TASKS={}", pending / 2), "TMPDIR=."};
}

/// Only a checkout's build folder has the script, which `tools/setup/configure` links there.
void build_simulator_if_possible(const fs::path& folder) {
  const fs::path script = folder / "build-simulator";
  if (std::error_code absent; !fs::exists(script, absent)) return;
  log::warning("building the simulator, once; this takes about a minute");
  const Finished finished = run_process({script, folder}, {}, std::numeric_limits<double>::infinity());
  if (finished.status != 0) throw Error("the simulator could not be built: " + finished.cause());
}

}  // namespace

fs::path find_simulator() {
  std::error_code absent;
  const fs::path folder = fs::read_symlink("/proc/self/exe", absent).parent_path();
  const fs::path installed = folder.parent_path() / "lib/triga/triga-simulator.so";
  const auto named = detail::variable("TRIGA_SIMULATOR");
  fs::path path = named.value_or(fs::exists(installed, absent) ? installed : folder / "triga-simulator.so");
  if (!named && !fs::exists(path, absent)) build_simulator_if_possible(folder);
  if (!fs::exists(path, absent))
    throw Error(path.string() +
                " is missing: this build has no simulator. It needs SimGrid; see docs/building.md");
  return path;
}

std::vector<Forecast> simulate(const Platform& platform, std::span<const TaskGraph> graphs) {
  const detail::TemporaryFolder temporary(fs::temp_directory_path());
  const fs::path& folder = temporary.path();
  write_platform_files(folder, platform, static_cast<int>(graphs.size()), graphs.front());
  // SimGrid's launcher is a shell script that splits paths at spaces, so it is run from within the folder.
  fs::create_symlink(fs::absolute(find_simulator()), folder / "simulator");
  for (std::size_t rank = 0; rank < graphs.size(); ++rank) {
    std::ofstream file(folder / fmt::format("{}.graph", rank), std::ios::binary);
    transfer(file, graphs[rank]);
    if (!file.flush()) throw Error(folder.string() + ": the task graphs cannot be written there");
  }

  const Finished finished =
      run_process({"env",
                   "-C",
                   folder,
                   "smpirun",
                   "-platform",
                   "platform.xml",
                   "-hostfile",
                   "hosts",
                   "-np",
                   std::to_string(graphs.size()),
                   "--cfg=smpi/simulate-computation:no",
                   "--cfg=smpi/host-speed:1Gf",
                   "--cfg=smpi/tmpdir:.",
                   "--cfg=contexts/stack-size:512",
                   "--cfg=network/model:CM02",
                   "--cfg=network/TCP-gamma:-1",
                   "--cfg=network/crosstraffic:0",
                   "--cfg=surf/precision:1e-9",
                   "--log=root.threshold:error",
                   "./simulator",
                   "."},
                  starpu_settings(graphs.front()), std::numeric_limits<double>::infinity());
  log::debug("the simulator said: {}", finished.errors);
  if (finished.errors.starts_with("env: ") && finished.errors.find("smpirun") != std::string::npos)
    throw Error("simulating needs SimGrid's smpirun on the PATH; in Debian it is in libsimgrid-dev");
  std::vector<Forecast> forecasts(graphs.size());
  for (std::size_t rank = 0; rank < graphs.size(); ++rank) {
    std::ifstream file(folder / fmt::format("{}.forecast", rank), std::ios::binary);
    transfer(file, forecasts[rank]);
    if (!file) throw Error("the simulator failed (-vv shows all that it said): " + finished.cause());
  }
  return forecasts;
}

}  // namespace triga::perfmodels
