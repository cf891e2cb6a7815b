#include "apps/advect/migration.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/advect/input_digest.hpp"
#include "apps/advect/stability.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

/// Only that release's fingerprints have it.
constexpr const char* huge_values = "huge-values option";
constexpr const char* substeps_fact = "number of substeps";

}  // namespace

std::int64_t Migration::substeps_of(const Fingerprint& stored) {
  return std::stoll(stored.fact(substeps_fact).value());
}

const Problem& Migration::first_problem() {
  if (!problem_.as_first_released) return problem_;
  if (!first_problem_) first_problem_ = problem_.as_first_released();
  return *first_problem_;
}

std::optional<std::size_t> Migration::first_number_of(const Tracer& tracer) {
  const std::vector<Tracer>& tracers = first_problem().tracers;
  const auto found = std::ranges::find(tracers, tracer.name, &Tracer::name);
  return found == tracers.end() ? std::nullopt : std::optional<std::size_t>(found - tracers.begin());
}

std::optional<std::string> Migration::admit(const Fingerprint& stored, const WindSurvey& wind,
                                            std::int64_t substeps) {
  if (!stored.fact(huge_values)) return std::nullopt;
  const Fingerprint first_input =
      problem_.as_first_released ? digest_input(first_problem(), options_.steps) : input_;
  const bool reads_differently = first_input.text() != input_.text();
  // It divided steps only when asked to, and overestimated the Courant number of a changing wind.
  const std::int64_t stored_substeps = substeps_of(stored);
  std::int64_t first_substeps = options_.substep ? static_cast<std::int64_t>(substeps_for_half(wind)) : 1;
  if (options_.substep && (reads_differently || problem_.winds.size() > 1)) first_substeps = stored_substeps;
  const Fingerprint expected = with_options(first_input, options_, has_snapshots_)
                                   .add(huge_values, false)
                                   .add(substeps_fact, first_substeps);
  if (const auto difference = expected.difference_of(stored)) throw InputError(*difference);
  if (first_problem().shape != problem_.shape) throw InputError("it differs in the grid");
  for (const Tracer& tracer : problem_.tracers) {
    if (!first_number_of(tracer)) throw InputError(fmt::format("it has no tracer {}", tracer.name));
    if (has_background(problem_) && tracer.inflow.value_or(0) != 0)
      throw InputError(fmt::format("its inflow is unset, not {}", *tracer.inflow));
  }

  std::vector<std::string> changes = changes_of_method();
  if (reads_differently)
    changes.insert(changes.begin(), "the input is read as its attributes and coordinates say");
  if (substeps > stored_substeps) changes.emplace_back("steps are divided further, so that they are stable");
  return changes.empty() ? "" : fmt::format("from here on, {}", fmt::join(changes, "; "));
}

std::vector<std::string> Migration::changes_of_method() const {
  // Of a tracer this many times smaller than 1, the 1e-15 in the denominators changed the ninth digit.
  constexpr double faint = 1e6;
  const Scheme& asked = options_.scheme;
  std::vector<std::string> changes;
  const auto note = [&](std::string_view change, auto applies) {
    std::vector<std::string_view> names;
    for (std::size_t tracer = 0; tracer < tracer_schemes_.size(); ++tracer) {
      if (applies(tracer_schemes_[tracer])) names.emplace_back(problem_.tracers[tracer].name);
    }
    if (!names.empty()) changes.push_back(fmt::format("{} ({})", change, fmt::join(names, ", ")));
  };
  note("a mixing ratio does not pile up",
       [](const TracerScheme& it) { return it.scheme.mixing_ratio && it.scheme.divergent_flow; });
  if (has_background(problem_)) changes.emplace_back("only the background flows in at open edges");
  if (asked.iterations == 1) return changes;
  note("a signed tracer is second order",
       [&](const TracerScheme& it) { return it.scheme.infinite_gauge && !asked.infinite_gauge; });
  note("a faint tracer is second order", [&](const TracerScheme& it) { return it.scale > faint; });
  if (tracer_schemes_.front().scheme.divergent_flow && !asked.divergent_flow)
    changes.emplace_back("the scheme is second order where the wind diverges");
  if (!problem_.polar_rows.empty()) changes.emplace_back("a tracer crosses the poles more accurately");
  return changes;
}

template <class Real>
void Migration::load(CheckpointState& state, const std::string& name, std::span<GridField<Real>> tracers) {
  const std::int64_t width = problem_.shape[1];
  for (std::size_t tracer = 0; tracer < tracers.size(); ++tracer) {
    const std::string stored_name =
        fmt::format("{} {} 0", name, first_number_of(problem_.tracers[tracer]).value());
    for (const GridTile& tile : tracers[tracer].grid().tiles()) {
      // It kept the file's order of columns, so a tile's may lie at both ends.
      for (const std::int64_t shift : {problem_.first_column, problem_.first_column - width}) {
        const Box stored = overlap(shifted(tile.cells, 1, shift), Box::of(problem_.shape));
        if (stored.empty()) continue;
        std::vector<Real> values(static_cast<std::size_t>(stored.size()));
        state.keep(stored_name, std::span(values), stored);
        std::vector<double> scaled(values.begin(), values.end());
        for (double& value : scaled) value *= tracer_schemes_[tracer].scale;
        tracers[tracer].store(shifted(stored, 1, -shift), scaled);
      }
    }
  }
}

template void Migration::load(CheckpointState&, const std::string&, std::span<GridField<double>>);
template void Migration::load(CheckpointState&, const std::string&, std::span<GridField<float>>);

}  // namespace triga::advect
