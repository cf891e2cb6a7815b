#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "apps/solve/residual.hpp"
#include "apps/solve/sparse_types.hpp"

namespace triga {
class Runtime;
}

namespace triga::sparse {
struct Analysis;
}

namespace triga::solve {

/// What the analysis and the latest numerical factorisation came to.
struct Summary {
  /// Never `automatic`.
  Method method = Method::lu;
  Ordering ordering = Ordering::amd;
  /// In L, and in U above its diagonal, with the zeros that amalgamation adds.
  std::int64_t factor_nonzeros = 0;
  /// How many of them each rank holds.
  std::vector<std::int64_t> nonzeros_by_rank;
  double flops = 0;
  std::int64_t fronts = 0;
  std::int64_t tiled_fronts = 0;
  std::int64_t largest_front = 0;
  /// A pivot counts once for each front that passes it on.
  std::int64_t delayed_pivots = 0;
  /// For Cholesky and LDL^T.
  std::int64_t negative_eigenvalues = 0;
  /// More than 1 after a fall-back. The times include them all.
  int attempts = 0;
  double analyse_seconds = 0;
  double factor_seconds = 0;
};

struct Solution {
  /// Laid out as the right-hand sides were.
  std::vector<double> x;
  /// |b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst right-hand side.
  double backward_error = 0;
  /// An estimate of |x - exact| / |x| in that norm, for the worst right-hand side; see accuracy.hpp.
  double forward_error = 0;
  /// The same before refinement: what `apply_inverse` and a Schur complement can be trusted to.
  double unrefined_error = 0;
  /// Steps of iterative refinement.
  int iterations = 0;
  /// Without the time of any factorisation that it led to.
  double seconds = 0;
};

/// Matching, scaling, ordering and the tree of fronts, without any arithmetic on the factor.
/// The first is collective; the second runs on the calling thread.
std::shared_ptr<const Analysis> analyse(Runtime& runtime, const SparseMatrix& matrix,
                                        const Options& options = {});
std::shared_ptr<const Analysis> analyse(const SparseMatrix& matrix, const Options& options = {});

/// A multifrontal factorisation.
///
/// Made with a `Runtime`, it is a graph of tasks and the factor is spread over the ranks. Every call is then
/// collective: all ranks give the same matrix and right-hand sides, and get the same results or errors.
/// Made without one, it does everything on the calling thread, which may be inside a task.
///
/// Several vectors lie one after the other, each as long as the matrix. With `schur_unknowns`, the solves are
/// with the interior block: the chosen unknowns' entries are ignored in b, and are 0 in x.
class Factorisation {
 public:
  /// Analyses, unless given an analysis of this pattern and these options, and factors. Throws
  /// `SingularMatrix`, `NotPositiveDefinite`, or `InputError` if the method does not fit the matrix.
  Factorisation(Runtime& runtime, SparseMatrix matrix, Options options = {},
                std::shared_ptr<const Analysis> analysis = {});
  explicit Factorisation(SparseMatrix matrix, Options options = {},
                         std::shared_ptr<const Analysis> analysis = {});
  Factorisation(Factorisation&& other) noexcept;
  Factorisation& operator=(Factorisation&& other) noexcept;
  ~Factorisation();

  /// Writes the factor and its analysis, but not the matrix, to one file that appears once it is whole.
  void save(const std::filesystem::path& path) const;
  /// In place of factoring, on any devices and ranks; every rank must reach the file. Throws `InputError` if
  /// it is damaged, or is for another matrix, method or Schur unknowns. Without a `Runtime`, only a factor
  /// with no tiled fronts can be loaded. `summary().attempts` is then 0.
  static Factorisation load(Runtime& runtime, const std::filesystem::path& path, SparseMatrix matrix,
                            Options options = {});
  static Factorisation load(const std::filesystem::path& path, SparseMatrix matrix, Options options = {});

  /// Factors new values, in the order of `matrix().values`, on the same analysis. It analyses again only if
  /// that one cannot serve. If it throws, nothing can be solved until a later call succeeds.
  void refactor(std::span<const double> values);

  /// Solves and refines. If the tolerance is missed or no digit is correct, it factors again with stricter
  /// pivoting, and throws `Error` if even that does not help. `unrounded` is not for Schur unknowns.
  Solution solve(std::span<const double> b, Transpose transpose = Transpose::no,
                 const Unrounded& unrounded = {});

  /// Replaces b by x with one pass over the factor, unrefined and unchecked, as a preconditioner wants it.
  /// Without a `Runtime`, several threads may call it at once.
  void apply_inverse(std::span<double> vectors, Transpose transpose = Transpose::no) const;

  /// A_ss - A_si A_ii^-1 A_is, dense and column by column, in the order of `schur_unknowns`.
  [[nodiscard]] std::vector<double> schur_complement() const;

  [[nodiscard]] const SparseMatrix& matrix() const;
  [[nodiscard]] const Summary& summary() const;
  [[nodiscard]] const std::shared_ptr<const Analysis>& analysis() const;

 private:
  class State;
  explicit Factorisation(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace triga::solve
