#include "apps/solve/decomposition/solve.hpp"

#include <algorithm>
#include <cmath>

#include "apps/solve/decomposition/error_bound.hpp"
#include "apps/solve/decomposition/iteration.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::solve::decomposition {
namespace {

/// Collective. Enough for every worker. Smaller subdomains are cheaper to factor, but overlap more.
int choose_subdomains(Runtime& runtime, Index unknowns) {
  constexpr int least = 4;
  constexpr int usual_size = 4096;
  int workers = 0;
  for (const int on_rank : runtime.ranks().from_each(resources_of(runtime).workers)) workers += on_rank;
  return std::max({least, workers, unknowns / usual_size});
}

/// The options, with what they leave open decided for this matrix.
Options settle(Options options, const ScaledSystem& system) {
  if (options.krylov == Krylov::cg && !system.seems_definite) {
    throw InputError("CG needs a symmetric definite matrix, which this is not; use --krylov gmres");
  }
  if (options.krylov == Krylov::automatic)
    options.krylov = system.seems_definite ? Krylov::cg : Krylov::gmres;
  // Constants are then nothing special to the matrix, and an iteration on its interface has poor chances.
  if (!options.coarse_space) options.coarse_space = !system.is_reordered;
  if (options.interface == Interface::automatic && system.is_reordered) options.interface = Interface::direct;
  return options;
}

/// The original's constant vector, in the new unknowns. Some steps of Jacobi's iteration bend it down to
/// boundaries where the solution is given.
std::vector<double> smooth_vector(const ScaledSystem& system) {
  constexpr int steps = 16;
  std::vector<double> smooth = system.column_scales;
  const double least = std::ranges::min(smooth);
  for (double& value : smooth) value = least / value;
  const double damping = 4 / (3 * infinity_norm(system.matrix));
  std::vector<double> image(smooth.size());
  for (int step = 0; step < steps; ++step) {
    multiply(system.matrix, smooth, image);
    for (std::size_t i = 0; i < smooth.size(); ++i) smooth[i] -= damping * image[i];
  }
  return smooth;
}

Preconditioner build(const Domain& domain, const ScaledSystem& system, const Options& options,
                     const Strips* strips) {
  if (options.method == Method::dirichlet_neumann) {
    return dirichlet_neumann(domain, system.transform(strips->neumann), strips->neumann_parity, options);
  }
  const std::vector<double> smooth = smooth_vector(system);
  if (options.method == Method::schur) return schur(domain, smooth, options);
  return schwarz(domain, patches_of(domain.subdomain_of, domain.subdomains), smooth, options);
}

}  // namespace

void validate(const Options& options) {
  if (options.subdomains.value_or(1) < 1) throw InputError("--subdomains must be at least 1");
  if (options.overlap < 0) throw InputError("--overlap cannot be negative");
  if (!(options.relaxation > 0 && options.relaxation <= 1))
    throw InputError("--relaxation must be above 0 and at most 1");
  if (!(options.tolerance > 0 && options.tolerance < 1))
    throw InputError("--tolerance must be between 0 and 1");
  if (options.max_iterations < 1) throw InputError("--max-iterations must be at least 1");
  if (options.restart < 1) throw InputError("--restart must be at least 1");
}

Result solve(Runtime& runtime, const SparseMatrix& matrix, std::span<const double> b, const Options& options,
             const Strips* strips, const Unrounded& unrounded) {
  validate(options);
  validate(matrix);
  const bool has_strips = options.method == Method::dirichlet_neumann;
  if (has_strips && strips == nullptr)
    throw InputError("Dirichlet-Neumann needs a mesh; use schwarz or schur");
  if (matrix.size == 0) return {};
  if (b.size() % matrix.size != 0 ||
      !std::ranges::all_of(b, [](double value) { return std::isfinite(value); })) {
    throw InputError("a right-hand side needs a finite number for each row of the matrix");
  }

  Result result;
  const Stopwatch clock;
  const ScaledSystem system(matrix);
  const Options settled = settle(options, system);
  const SparseMatrix both_ways = system.seems_definite ? SparseMatrix{} : symmetrised(system.matrix);
  const SparseMatrix& graph = system.seems_definite ? system.matrix : both_ways;
  const int wanted = options.subdomains.value_or(choose_subdomains(runtime, matrix.size));
  const std::vector<Index> subdomain_of =
      has_strips ? strips->strip_of : partition(runtime.ranks(), graph, wanted);
  const int subdomains = has_strips ? strips->count : std::ranges::max(subdomain_of) + 1;
  const Domain domain{runtime,
                      system.matrix,
                      graph,
                      system.seems_definite,
                      subdomain_of,
                      subdomains,
                      Layout(runtime, subdomains, subdomain_of, Layout::Cuts::anywhere)};
  result.analyse_seconds = clock.seconds();

  const Preconditioner preconditioner = build(domain, system, settled, strips);
  result.summary = preconditioner.summary;
  result.summary.subdomains = subdomains;
  result.factor_seconds = clock.seconds() - result.analyse_seconds;

  Iteration iteration(matrix, system, domain, preconditioner, settled, options.krylov == Krylov::automatic);
  std::vector<Iteration::Answer> answers;
  const auto right_side = [&](std::size_t index) { return b.subspan(index * matrix.size, matrix.size); };
  while (answers.size() * matrix.size < b.size())
    answers.push_back(iteration.solve(right_side(answers.size())));
  result.krylov = iteration.krylov();

  const ErrorBound bound(iteration, matrix, system, settled, unrounded);
  for (std::size_t index = 0; index < answers.size(); ++index) {
    Iteration::Answer answer = std::move(answers[index]);
    result.forward_error = std::max(result.forward_error, bound.refine(right_side(index), answer));
    result.x.insert(result.x.end(), answer.x.begin(), answer.x.end());
    result.backward_error = std::max(result.backward_error, answer.backward_error);
    result.iterations = std::max(result.iterations, answer.iterations);
  }
  runtime.wait();
  result.solve_seconds = clock.seconds() - result.analyse_seconds - result.factor_seconds;
  return result;
}

}  // namespace triga::solve::decomposition
