#include "apps/mdp/objectives/shortest_path.hpp"

// Without a discount a small residual proves nothing, so the optimum is enclosed from both sides. If l solves
// the model whose every reward is less by a margin, to within that margin, then T l > l: the greedy policy
// stops, and earns at least l. If u solves the model whose every reward is more, then T u <= u, and no policy
// earns more than u. The two are about twice the margin times the expected number of steps apart.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "apps/mdp/iteration/refine.hpp"
#include "runtime/all_reduce.hpp"

namespace triga::mdp {
namespace {

/// The cost of a smaller margin grows only with its logarithm, while too large a one costs two more passes.
constexpr double assumed_steps = 0x1p14;
constexpr int most_attempts = 16;
/// Values that rise for this long are taken to rise for ever.
constexpr std::int64_t sweeps_in_doubt = 100'000;

/// From too hopeful a start, a cheap loop looks best until its cost has added up, one sweep at a time.
double start_of(const Model& model, Loops loops) {
  if (loops == Loops::none) return 0;
  const double cost = std::max(std::abs(model.summary.least_reward), std::abs(model.summary.greatest_reward));
  return -std::min(1e100, 16 * cost * static_cast<double>(model.states()));
}

class Encloser {
 public:
  Encloser(Iterate& iterate, const Options& options, Loops loops)
      : iterate_(iterate),
        options_(options),
        loops_(loops),
        kept_(iterate.journal(), [this](CheckpointState& state) {
          if (!has_bounds()) return;
          iterate_.keep(state, "best values", best_.values);
          iterate_.keep(state, "best policy", best_.policy);
        }) {}

  Estimate enclose(double tolerance, Progress& progress) {
    margin_ =
        margin_per_gap_ > 0 ? std::min(margin_, margin_per_gap_ * tolerance / 4) : tolerance / assumed_steps;
    origin_moves_ = 0;
    at_finest_ = false;
    for (int attempt = 0; attempt < most_attempts && !attempt_enclosure(tolerance, progress); ++attempt) {
    }
    iterate_.journal().pass_absolute_end(iterate_.sweeps());
    Estimate estimate = best_;
    if (!has_bounds())
      estimate = {iterate_.in_model_terms(iterate_.values_on_host()), iterate_.policy_on_host()};
    estimate.stop = last_.stop;
    return estimate;
  }

 private:
  [[nodiscard]] bool has_bounds() const { return std::isfinite(best_.radius); }

  /// Solves the model with `bonus` added to every reward, and returns whether that came within the margin.
  bool pass(double bonus, std::int64_t last_sweep, Progress& progress) {
    iterate_.bellman().set_bonus(bonus);
    const Goal goal{
        .distance = [](const Residual& residual) { return residual.size() + 2 * residual.rounding; },
        .target = 0.75 * margin_,
        .last_sweep = last_sweep,
        .sweep_limit = loops_ == Loops::doubtful && !has_bounds() ? sweeps_in_doubt : usual_sweep_limit};
    last_ = converge(iterate_, goal, options_, progress);
    return last_.stop == Stop::reached;
  }

  /// Returns whether there is nothing more to try.
  bool attempt_enclosure(double tolerance, Progress& progress) {
    const bool is_proof = iterate_.sweeps() >= iterate_.journal().sweeps_on_given_rows();
    if (!pass(-margin_, std::numeric_limits<std::int64_t>::max(), progress)) return recover();
    auto lower = iterate_.values_on_host();
    auto policy = iterate_.policy_on_host();
    const double lower_magnitude = last_.residual.magnitude;
    const Journal::Scope kept(iterate_.journal(), [&](CheckpointState& state) {
      iterate_.keep(state, "lower values", lower);
      iterate_.keep(state, "lower policy", policy);
    });

    // A margin above the mean cost of some loop makes that loop pay, and the values rise for ever.
    if (!pass(margin_, 8 * iterate_.sweeps() + 4096, progress)) {
      if (last_.stop == Stop::last_sweep) iterate_.assign_values(lower);
      return recover();
    }
    auto middle = iterate_.values_on_host();
    double gap = 0;
    for (std::size_t state = 0; state < middle.size(); ++state) {
      gap = std::max(gap, middle[state] - lower[state]);
      middle[state] = lower[state] + (middle[state] - lower[state]) / 2;
    }
    gap = iterate_.journal().recall(iterate_.sweeps(), [&] {
      return Journal::Numbers{max_over(iterate_.bellman().runtime().ranks(), gap)};
    })[0];

    const double magnitude = std::max(lower_magnitude, last_.residual.magnitude);
    const double radius = gap / 2 + unit_roundoff * 4 * magnitude;
    if (is_proof && radius < best_.radius) {
      best_ = {.values = iterate_.in_model_terms(std::move(middle)),
               .policy = std::move(policy),
               .radius = radius,
               .error_bound = gap / 2 + unit_roundoff * (4 * magnitude + iterate_.origin_magnitude())};
    }
    margin_per_gap_ = margin_ / std::max(gap, margin_);
    // The whole gap must be within the tolerance, so that the policy is too.
    if (gap <= tolerance || at_finest_) return true;
    margin_ *= tolerance / gap / 4;
    return false;
  }

  /// After a pass that fell short. Returns whether there is nothing more to try.
  bool recover() {
    if (last_.stop == Stop::iteration_limit) return true;
    if (last_.stop == Stop::last_sweep) {
      margin_ /= 1024;
    } else if (origin_moves_++ < most_origin_moves) {
      iterate_.move_origin(last_.residual.magnitude);
    } else {
      margin_ = std::max(4 * margin_, 16 * (last_.residual.rounding + last_.residual.size()));
      at_finest_ = true;
    }
    return false;
  }

  Iterate& iterate_;
  const Options& options_;
  Loops loops_;
  double margin_ = 0;
  /// Of the last enclosure; 0 before the first.
  double margin_per_gap_ = 0;
  int origin_moves_ = 0;
  /// Rounding errors allow no smaller margin.
  bool at_finest_ = false;
  Outcome last_;
  Estimate best_;
  Journal::Scope kept_;
};

}  // namespace

Solution solve_shortest_path(Runtime& runtime, Model model, const Options& options, Loops loops,
                             Journal* journal) {
  const double start = start_of(model, loops);
  Bellman bellman(runtime, std::move(model), 1, options.minimize);
  Iterate iterate(bellman, start, 0, journal);
  Encloser encloser(iterate, options, loops);
  const auto enclose_part = [loops](Iterate& part, const Options& limits, double tolerance,
                                    Progress& progress) {
    part.shift(start_of(part.bellman().model(), loops));
    return Encloser(part, limits, loops).enclose(tolerance, progress);
  };
  return solve_to_tolerances(iterate, options, std::bind_front(&Encloser::enclose, &encloser), enclose_part);
}

}  // namespace triga::mdp
