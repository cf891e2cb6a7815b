#pragma once

#include "runtime/dry_run/task_graph.hpp"

namespace triga::perfmodels {

/// What the submitting thread spends on a step. docs/prediction.md says how it was measured.
inline double submission_seconds(const GraphStep& step) {
  constexpr double for_step = 2e-6;
  constexpr double for_buffer = 0.6e-6;
  return step.uses.empty() ? 0 : for_step + for_buffer * static_cast<double>(step.uses.size());
}

}  // namespace triga::perfmodels
