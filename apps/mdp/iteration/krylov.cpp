#include "apps/mdp/iteration/krylov.hpp"

#include <cmath>
#include <utility>

#include "apps/krylov/algebra.hpp"

namespace triga::mdp {
namespace {

using krylov::Algebra;
using krylov::Vector;

/// y = x - discount P x
constexpr Step product{.keep = 1, .scale = -1, .earn = 0};
/// y = r + discount P x - x
constexpr Step defect{.keep = -1, .scale = 1, .earn = 1};

/// Past this growth of the residual, rounding has swamped the digits that were to be gained.
constexpr double divergence = 1e8;

/// What one iteration hands to the next, beside the vectors.
struct LoopState {
  std::int64_t iterations_left = 0;
  double rho = 0;
  double square = 0;
  double first_square = 0;
  double beta = 0;
  double omega = 0;
};

bool run_bicgstab(Iterate& iterate, double reduction, std::int64_t iterations) {
  Bellman& bellman = iterate.bellman();
  const Algebra algebra(bellman.runtime(), bellman.tiling());
  GatheredVector residual = bellman.make_vector();
  GatheredVector direction = bellman.make_vector();
  const Vector correction = algebra.make();
  const Vector direction_image = algebra.make();
  const Vector residual_image = algebra.make();
  // The usual choice, the first residual, breaks down when few states have a reward.
  const Vector shadow = algebra.make();
  algebra.scatter(shadow);
  for (const Vector* vector : {&correction, &direction_image, &direction.tiles_to_write()})
    algebra.zero(*vector);

  LoopState course{iterations};
  auto& [left, rho, square, first_square, beta, omega] = course;
  Journal& journal = iterate.journal();
  const Journal::Scope kept(journal, [&](CheckpointState& state) {
    state.keep("BiCGStab", course);
    iterate.keep(state, "residual", residual);
    iterate.keep(state, "direction", direction);
    state.keep("correction", correction, bellman.tiling());
    state.keep("image of the direction", direction_image, bellman.tiling());
  });
  if (journal.is_replaying()) {
    journal.catch_up();
  } else {
    bellman.follow(residual.tiles_to_write(), iterate.policy(), iterate.values(), defect);
    iterate.count_sweeps(1);
    std::tie(rho, square) = algebra.dots(residual.tiles(), shadow);
    first_square = square;
  }
  while (left > 0 && square > reduction * reduction * first_square) {
    algebra.combine(direction.tiles_to_write(), beta, 1, residual.tiles(), -beta * omega, direction_image);
    bellman.follow(direction_image, iterate.policy(), direction, product);
    const double alpha = rho / algebra.dots(direction_image, shadow).first;
    if (!std::isfinite(alpha)) break;
    algebra.add(residual.tiles_to_write(), -alpha, direction_image);

    bellman.follow(residual_image, iterate.policy(), residual, product);
    iterate.count_sweeps(2);
    const auto [overlap, image_square] = algebra.dots(residual_image, residual.tiles());
    omega = image_square > 0 ? overlap / image_square : 0;
    algebra.combine(correction, 1, alpha, direction.tiles(), omega, residual.tiles());
    algebra.add(residual.tiles_to_write(), -omega, residual_image);

    const double last_rho = rho;
    std::tie(rho, square) = algebra.dots(residual.tiles(), shadow);
    beta = rho / last_rho * (alpha / omega);
    if (!std::isfinite(beta) || !(square < divergence * divergence * first_square)) break;
    --left;
    journal.pause(iterate.sweeps());
  }
  if (!(square <= 0.01 * first_square && std::isfinite(square))) return false;
  algebra.add(iterate.values().tiles_to_write(), 1, correction);
  return true;
}

}  // namespace

bool evaluate_by_krylov(Iterate& iterate, double reduction, std::int64_t iterations) {
  const Journal::Numbers outcome = iterate.journal().recall(iterate.sweeps(), [&] {
    const bool helped = run_bicgstab(iterate, reduction, iterations);
    return Journal::Numbers{helped ? 1.0 : 0.0, static_cast<double>(iterate.sweeps())};
  });
  iterate.count_sweeps(static_cast<std::int64_t>(outcome[1]) - iterate.sweeps());
  return outcome[0] != 0;
}

}  // namespace triga::mdp
