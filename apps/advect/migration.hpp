#pragma once

#include <optional>
#include <span>
#include <string>

#include "apps/advect/tracer_scheme.hpp"
#include "apps/advect/wind_survey.hpp"
#include "runtime/checkpoint.hpp"

namespace triga::advect {

/// Goes on from a checkpoint of release 0.1, which had other defaults, read some files differently, and
/// stored tracers unscaled.
class Migration {
 public:
  /// `input` is the digest of `problem`. All the references must outlive it.
  Migration(const Problem& problem, const Fingerprint& input, const Options& options, bool has_snapshots,
            std::span<const TracerScheme> tracer_schemes)
      : problem_(problem),
        input_(input),
        options_(options),
        has_snapshots_(has_snapshots),
        tracer_schemes_(tracer_schemes) {}

  /// See `CheckpointedRun::earlier`. Today's run needs `substeps` in this `wind`.
  std::optional<std::string> admit(const Fingerprint& stored, const WindSurvey& wind, std::int64_t substeps);

  /// Of each step, in a checkpoint that was admitted.
  static std::int64_t substeps_of(const Fingerprint& stored);

  /// In place of `keep_tracers`, for tracers that it saved.
  template <class Real>
  void load(CheckpointState& state, const std::string& name, std::span<GridField<Real>> tracers);

 private:
  const Problem& first_problem();
  /// Nothing if that release did not take it for a tracer.
  std::optional<std::size_t> first_number_of(const Tracer& tracer);
  [[nodiscard]] std::vector<std::string> changes_of_method() const;

  const Problem& problem_;
  const Fingerprint& input_;
  const Options& options_;
  bool has_snapshots_;
  std::span<const TracerScheme> tracer_schemes_;
  std::optional<Problem> first_problem_;
};

}  // namespace triga::advect
