#include "tools/cli/commands/solve_rehearsal.hpp"

#include <algorithm>

#include "apps/solve/rehearse.hpp"
#include "runtime/error.hpp"

namespace triga::cli {

void require_direct_method(const std::string& method) {
  if (std::ranges::count(solve::method_names, method) == 0)
    throw InputError("only the direct methods have a dry run: nothing foretells the iterations of " + method);
}

void rehearse_factorisation(Runtime& runtime, const solve::SparseMatrix& matrix,
                            const solve::Options& options, Report& report) {
  const auto [summary, host_bytes] = solve::rehearse(runtime, matrix, options);
  report.result.update({{"n", matrix.size},
                        {"nonzeros", matrix.entries()},
                        {"method", name_of(summary.method)},
                        {"factor_nonzeros", summary.factor_nonzeros},
                        {"flops", summary.flops},
                        {"analyse_seconds", summary.analyse_seconds}});
  report.rehearsal = {.assumption =
                          "one factorisation with no delayed pivot, after the analysis as it ran here; the "
                          "solves are left out",
                      .host_seconds = summary.analyse_seconds,
                      .host_bytes = host_bytes};
}

}  // namespace triga::cli
