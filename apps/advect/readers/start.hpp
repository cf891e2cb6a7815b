#pragma once

#include <memory>
#include <span>

#include "apps/advect/readers/wind_series.hpp"

namespace triga::advect {

/// When a run begins.
struct Start {
  /// The last record of the winds that is not after it.
  std::int64_t record = 0;
  /// On the winds' clock; NaN if they have none.
  double seconds = 0;
  /// One for each tracer.
  std::vector<std::int64_t> tracer_records;
};

using CfVariables = std::span<const std::shared_ptr<CfVariable>>;

/// Brings the winds and the tracers to the same date. Throws `InputError` if they have none in common, and
/// `options` does not say what to do.
Start choose_start(const WindSeries& winds, CfVariables tracers, const ReadOptions& options);

/// The output's time goes on from the winds', or from the tracers' if the wind is steady.
void set_clock(Problem& problem, const WindSeries& winds, CfVariables tracers, const Start& start);

}  // namespace triga::advect
