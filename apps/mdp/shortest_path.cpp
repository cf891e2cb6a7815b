#include "apps/mdp/shortest_path.hpp"

// Without a discount a small residual proves nothing, so the optimum is enclosed from both sides. If l solves
// the model whose every reward is less by a margin, to within that margin, then T l > l: the greedy policy
// stops, and earns at least l. If u solves the model whose every reward is more, then T u <= u, and no policy
// earns more than u. The two are about twice the margin times the expected number of steps apart.

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/mdp/converge.hpp"

namespace triga::mdp {
namespace {

/// The cost of a smaller margin grows only with its logarithm, while too large a one costs two more passes.
constexpr double assumed_steps = 0x1p14;
constexpr int most_attempts = 16;

/// From too hopeful a start, a cheap loop looks best until its cost has added up, one sweep at a time.
double gloomy_start(const Model& model) {
  const double cost = std::max(std::abs(model.summary.least_reward), std::abs(model.summary.greatest_reward));
  return -std::min(1e100, 16 * cost * static_cast<double>(model.states()));
}

class Encloser {
 public:
  Encloser(Iterate& iterate, const Options& options)
      : iterate_(iterate),
        options_(options),
        progress_(iterate.bellman().runtime().progress("solving")),
        margin_(options.tolerance / assumed_steps) {
    best_.error_bound = std::numeric_limits<double>::infinity();
  }

  Solution run() {
    const Journal::Scope kept(iterate_.journal(), [this](CheckpointState& state) {
      if (!std::isfinite(best_.error_bound)) return;
      iterate_.keep(state, "best values", best_.values);
      iterate_.keep(state, "best policy", best_.policy);
    });
    for (int attempt = 0; attempt < most_attempts && !attempt_enclosure(); ++attempt) {
    }
    iterate_.journal().finish(iterate_.sweeps());
    Solution solution = describe_effort(iterate_, last_.stop);
    const bool has_bounds = std::isfinite(best_.error_bound);
    solution.error_bound = best_.error_bound;
    solution.policy = has_bounds ? std::move(best_.policy) : iterate_.policy_on_host();
    solution.values =
        has_bounds ? std::move(best_.values) : iterate_.in_model_terms(iterate_.values_on_host());
    return solution;
  }

 private:
  /// Solves the model with `bonus` added to every reward, and returns whether that came within the margin.
  bool pass(double bonus, std::int64_t last_sweep) {
    iterate_.bellman().set_bonus(bonus);
    const Goal goal{
        .distance = [](const Residual& residual) { return residual.size() + 2 * residual.rounding; },
        .target = 0.75 * margin_,
        .last_sweep = last_sweep};
    last_ = converge(iterate_, goal, options_, progress_);
    return last_.stop == Stop::reached;
  }

  /// Returns whether there is nothing more to try.
  bool attempt_enclosure() {
    if (!pass(-margin_, std::numeric_limits<std::int64_t>::max())) return recover();
    auto lower = iterate_.values_on_host();
    auto policy = iterate_.policy_on_host();
    const double lower_magnitude = last_.residual.magnitude;
    const Journal::Scope kept(iterate_.journal(), [&](CheckpointState& state) {
      iterate_.keep(state, "lower values", lower);
      iterate_.keep(state, "lower policy", policy);
    });

    // A margin above the mean cost of some loop makes that loop pay, and the values rise for ever.
    if (!pass(margin_, 8 * iterate_.sweeps() + 4096)) {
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
      return Journal::Numbers{std::ranges::max(iterate_.bellman().runtime().ranks().from_each(gap))};
    })[0];

    const double magnitude = std::max(lower_magnitude, last_.residual.magnitude);
    const double bound = gap / 2 + unit_roundoff * (4 * magnitude + iterate_.origin_magnitude());
    if (bound < best_.error_bound) {
      best_ = {.values = iterate_.in_model_terms(std::move(middle)),
               .policy = std::move(policy),
               .error_bound = bound};
    }
    // The whole gap must be within the tolerance, so that the policy is too.
    if (gap <= options_.tolerance || at_finest_) return true;
    margin_ *= options_.tolerance / gap / 4;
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
  Progress progress_;
  double margin_;
  int origin_moves_ = 0;
  /// Rounding errors allow no smaller margin.
  bool at_finest_ = false;
  Outcome last_;
  Solution best_;
};

}  // namespace

Solution solve_shortest_path(Runtime& runtime, Model model, const Options& options, bool may_loop,
                             Journal* journal) {
  const double start = may_loop ? gloomy_start(model) : 0;
  Bellman bellman(runtime, std::move(model), 1, options.minimize);
  Iterate iterate(bellman, start, 0, journal);
  return Encloser(iterate, options).run();
}

}  // namespace triga::mdp
