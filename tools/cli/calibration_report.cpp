#include "tools/cli/calibration_report.hpp"

#include <fmt/core.h>

namespace triga::cli {

Report report_calibration(Runtime& runtime, std::vector<perfmodels::Workload> workloads, double seconds) {
  workloads.insert(workloads.begin(), {"runtime", perfmodels::exercise_runtime});
  Report report{.summary = "Rank  Device  Codelets of  Sizes  Largest tile      Time\n"};
  for (const perfmodels::Sweep& sweep : perfmodels::calibrate(runtime, workloads, seconds)) {
    const std::string& name = workloads[static_cast<std::size_t>(sweep.workload)].name;
    report.summary +=
        fmt::format("{:>4}  {:<6}  {:<11}  {:>5}  {:>12}  {:>6.1f} s\n", sweep.rank, name_of(sweep.kind),
                    name, sweep.sizes, format_bytes(sweep.largest_tile), sweep.seconds);
    report.result["sweeps"].push_back({{"rank", sweep.rank},
                                       {"kind", name_of(sweep.kind)},
                                       {"workload", name},
                                       {"sizes", sweep.sizes},
                                       {"largest_tile_bytes", sweep.largest_tile},
                                       {"seconds", sweep.seconds}});
  }
  report.summary += "`triga models` shows what was measured.\n";
  return report;
}

}  // namespace triga::cli
