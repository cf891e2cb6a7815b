#include "apps/mdp/krylov.hpp"

#include <cmath>
#include <utility>

#include "apps/krylov/algebra.hpp"

namespace triga::mdp {
namespace {

using krylov::Algebra;
using krylov::Vector;

/// y = x - discount P x
constexpr Bellman::Step product{.keep = 1, .scale = -1, .earn = 0};
/// y = r + discount P x - x
constexpr Bellman::Step defect{.keep = -1, .scale = 1, .earn = 1};

/// Past this growth of the residual, rounding has swamped the digits that were to be gained.
constexpr double divergence = 1e8;

}  // namespace

bool evaluate_by_krylov(Iterate& iterate, double reduction, std::int64_t iterations) {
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

  bellman.follow(residual.tiles_to_write(), iterate.policy(), iterate.values(), defect);
  iterate.count_sweeps(1);
  auto [rho, square] = algebra.dots(residual.tiles(), shadow);
  const double first_square = square;
  double beta = 0;
  double omega = 0;
  for (; iterations > 0 && square > reduction * reduction * first_square; --iterations) {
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
  }
  if (!(square <= 0.01 * first_square && std::isfinite(square))) return false;
  algebra.add(iterate.values().tiles_to_write(), 1, correction);
  return true;
}

}  // namespace triga::mdp
