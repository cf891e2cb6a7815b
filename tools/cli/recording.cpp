#include "tools/cli/recording.hpp"

#include "perfmodels/analysis.hpp"
#include "runtime/support/log.hpp"
#include "tools/report/page.hpp"
#include "tools/report/perfetto.hpp"

namespace triga::cli {
namespace {

Json describe(const perfmodels::Analysis& analysis) {
  Json workers = Json::array();
  for (const auto& worker : analysis.workers) {
    workers.push_back({{"rank", worker.rank},
                       {"tasks", worker.tasks},
                       {"share", worker.share},
                       {"compute_seconds", worker.compute_seconds},
                       {"host_seconds", worker.host_seconds},
                       {"waiting_seconds", worker.waiting_seconds}});
  }
  Json kernels = Json::array();
  for (const auto& kernel : analysis.kernels) {
    kernels.push_back({{"codelet", kernel.codelet},
                       {"kind", name_of(kernel.kind)},
                       {"tasks", kernel.tasks},
                       {"seconds", kernel.seconds},
                       {"predicted_seconds", kernel.predicted_seconds},
                       {"typical_error", kernel.typical_error}});
  }
  return {{"start", analysis.start},
          {"seconds", analysis.seconds},
          {"lower_bound_seconds", analysis.lower_bound_seconds},
          {"longest_chain_seconds", analysis.longest_chain_seconds},
          {"idle_share", analysis.idle_share},
          {"limit", analysis.limit},
          {"explanation", analysis.explanation},
          {"workers", workers},
          {"kernels", kernels}};
}

}  // namespace

Recording::Recording(const CommonFlags& flags, Ranks& ranks) {
  ranks.together([&] {
    if (flags.trace && ranks.rank() == 0) trace_.emplace(*flags.trace);
    if (flags.report && ranks.rank() == 0) page_.emplace(*flags.report);
  });
}

void Recording::finish(Runtime& runtime, const std::string& command_line, Run& run) {
  const std::vector<RankTrace> traces = runtime.trace();
  runtime.ranks().together([&] {
    if (traces.empty()) return;
    if (std::ranges::any_of(traces, [](const RankTrace& trace) { return trace.dropped > 0; }))
      log::warning("the trace holds only the start of the run: a rank keeps four million events");
    run.analysis = describe(perfmodels::analyse(run.ranks, traces));
    if (trace_) report::write_perfetto(*trace_, run.ranks, traces);
    if (!page_) return;
    Json whole = to_json(run);
    whole["command_line"] = command_line;
    report::write_page(*page_, whole, traces);
  });
}

}  // namespace triga::cli
