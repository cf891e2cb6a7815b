#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/advect/problem.hpp"
#include "apps/formats/distributed_array.hpp"
#include "codelets/advect/scheme.hpp"
#include "runtime/runtime.hpp"

namespace triga::advect {

struct Options {
  /// A tracer gets by itself what it needs for second order: the infinite gauge if it has both signs, unless
  /// `variable_sign` is set, and the term for divergent flow. Its form decides `mixing_ratio`.
  Scheme scheme;
  std::int64_t steps = 0;
  bool single_precision = false;
  /// Steps are always divided until they are stable. This goes on until the Courant number is at most 0.5.
  bool substep = false;
  /// Show the observer the start, and the tracers after every so many steps.
  std::optional<std::int64_t> snapshot_every;
  /// More steps between halo exchanges take wider halos. It changes only the speed.
  std::optional<std::int32_t> steps_per_exchange;
};

struct TracerSummary {
  std::string name;
  double min = 0;
  double max = 0;
  /// Of the sum of G psi, relative to the first sum of G |psi|.
  double mass_change = 0;
};

struct Result {
  std::vector<TracerSummary> tracers;
  /// The largest of any cell, for a whole step.
  double courant = 0;
  std::int64_t substeps = 1;
  std::int32_t steps_per_exchange = 1;
  /// Before the first step.
  double read_seconds = 0;
  /// The step of the checkpoint that the run went on from, if any.
  std::optional<std::int64_t> resumed_from;
};

/// The tracers after some steps.
struct Snapshot {
  Runtime& runtime;
  std::int64_t step = 0;
  /// Of doubles.
  std::vector<formats::DistributedArray> tracers;

  /// Collective. A tracer's values in a box, in C order, on rank 0.
  [[nodiscard]] std::vector<double> gather(std::size_t tracer, const Box& box) const {
    return formats::gather(runtime, tracers[tracer], box);
  }
};

/// Called on every rank with each snapshot, while the run goes on, and then with the result. A run that
/// goes on from a checkpoint shows the earlier snapshots again.
using Observer = std::function<void(const Snapshot&)>;

/// Throws `InputError` for options that no problem would accept.
void validate(const Options& options);

/// Collective. The bits of the result depend on the problem and the scheme alone. Throws `InputError` for bad
/// values or a step of over a million parts, and `Error` if a tracer overflows. A dry run gives no tracers.
Result solve(Runtime& runtime, const Problem& problem, const Options& options, const Observer& observer = {});

}  // namespace triga::advect
