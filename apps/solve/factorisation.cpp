#include "apps/solve/factorisation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "apps/solve/accuracy.hpp"
#include "apps/solve/factor_file.hpp"
#include "apps/solve/refinement.hpp"
#include "apps/sparse/analysis/interior.hpp"
#include "apps/sparse/permuted_factor.hpp"
#include "runtime/engine/memory_limit.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::solve {
namespace {

/// Each is slower and safer than the one before.
enum class PivotingStrategy : std::uint8_t {
  /// Large fronts are tiled, and pivot within tiles.
  usual,
  /// Every pivot is tested against its whole column, with a threshold of at least 0.1.
  strict,
  /// The largest pivots of the unscaled matrix, which bounds the normwise error itself unless entries grow.
  unscaled,
  /// Pivots of the scaled matrix are also tested against their rows, so that they cannot. Only for LU.
  rook,
};

PivotRule rule_for(PivotingStrategy pivoting, double asked_for) {
  constexpr std::array least_thresholds{0.0, 0.1, 1.0, 0.1};
  return {.threshold = std::max(asked_for, least_thresholds.at(static_cast<std::size_t>(pivoting))),
          .tests_rows_too = pivoting == PivotingStrategy::rook};
}

/// In the scaled matrix. A singular one has a pivot that is only rounding error, and far smaller.
constexpr double suspect_pivot = 1e-7;

std::shared_ptr<const Analysis> analyse_by(const Executor& executor, const SparseMatrix& matrix,
                                           const Options& options) {
  validate(matrix, options);
  const MemoryReuse reuse(executor.runtime());
  return std::make_shared<Analysis>(make_analysis(executor, matrix, options));
}

}  // namespace

/// Holds the matrix and its factor, and decides when to factor again with stricter pivoting.
class Factorisation::State {
 public:
  State(Executor executor, SparseMatrix given, Options options, std::shared_ptr<const Analysis> known)
      : matrix(std::move(given)),
        analysis(std::move(known)),
        executor_(executor),
        options_(std::move(options)) {
    validate(matrix, options_);
    if (analysis && !fits(*analysis))
      throw InputError("the analysis is for another pattern, or for other Schur unknowns");
    start_over();
  }

  State(Executor executor, SparseMatrix given, Options options, const std::filesystem::path& path)
      : matrix(std::move(given)), executor_(executor), options_(std::move(options)) {
    validate(matrix, options_);
    FactorSetting setting;
    factor_ = read_factor_file(executor_, path, matrix, options_, setting);
    analysis = std::move(setting.analysis);
    summary = std::move(setting.summary);
    scaling_ = std::move(setting.scaling);
    pivoting_ = std::min(static_cast<PivotingStrategy>(setting.pivoting), PivotingStrategy::rook);
    is_stale_ = setting.is_stale;
    find_interior();
  }

  void save(const std::filesystem::path& path) const {
    check_vectors({});
    write_factor_file(executor_, path, matrix, options_,
                      {analysis, scaling_, summary, static_cast<std::uint8_t>(pivoting_), is_stale_},
                      *factor_);
  }

  void refactor(std::span<const double> values) {
    if (std::ssize(values) != matrix.entries())
      throw InputError(fmt::format("the matrix has {} entries, not {}", matrix.entries(), values.size()));
    factor_.reset();
    matrix.values = std::vector(values.begin(), values.end());
    validate(matrix);
    start_over();
  }

  Solution solve(std::span<const double> b, Transpose transpose, const Unrounded& unrounded) {
    check_vectors(b);
    if (!std::ranges::all_of(b, [](double value) { return std::isfinite(value); }))
      throw InputError("a right-hand side is not finite");
    const Stopwatch watch;
    const double earlier_seconds = summary.analyse_seconds + summary.factor_seconds;
    const std::vector<double> interior_b = has_schur() ? interior_->part_of(b) : std::vector<double>();
    while (true) {
      Solution solution = refine(system(transpose), interior_inverse(transpose), has_schur() ? interior_b : b,
                                 options_, unrounded);
      const bool is_stable = solution.backward_error <= options_.tolerance;
      if (is_stable && (correct_digits(solution.forward_error) > 0 || options_.accepts_ill_conditioned)) {
        if (has_schur()) solution.x = interior_->whole_of(solution.x);
        solution.seconds =
            watch.seconds() - (summary.analyse_seconds + summary.factor_seconds - earlier_seconds);
        return solution;
      }
      const std::string miss = describe_miss(solution);
      // Cholesky has no choice of pivots, so stricter rules would only repeat it.
      const bool may_gain = !is_stable || summary.method != Method::cholesky;
      const bool may_use_lu = summary.method == Method::lu || options_.method == Method::automatic;
      if (!may_gain ||
          !pivot_more_strictly(miss, may_use_lu ? PivotingStrategy::rook : PivotingStrategy::unscaled)) {
        throw Error(miss + (is_stable ? "; the matrix is too ill-conditioned for double precision"
                                      : ", even with the strictest pivoting"));
      }
      factor();
    }
  }

  void apply_inverse(std::span<double> vectors, Transpose transpose) const {
    check_vectors(vectors);
    permuted_factor().apply_inverse(vectors, transpose);
  }

  [[nodiscard]] std::vector<double> schur_complement() const {
    check_vectors({});
    if (!has_schur()) return {};
    return permuted_factor().schur_complement(options_.schur_unknowns, summary.method != Method::lu);
  }

  SparseMatrix matrix;
  std::shared_ptr<const Analysis> analysis;
  Summary summary;

 private:
  [[nodiscard]] bool has_schur() const { return !options_.schur_unknowns.empty(); }

  [[nodiscard]] std::string describe_miss(const Solution& solution) const {
    if (!std::isfinite(solution.backward_error)) return "the solution is too large for double precision";
    if (solution.backward_error <= options_.tolerance) return *lost_digits(solution.forward_error);
    return fmt::format("the backward error is {:.2g}, above the tolerance of {:g}", solution.backward_error,
                       options_.tolerance);
  }

  [[nodiscard]] PermutedFactor permuted_factor() const {
    return {executor_, matrix, *analysis, scaling_, *factor_};
  }

  [[nodiscard]] bool fits(const Analysis& known) const {
    return std::ssize(known.rows) == matrix.size && known.pattern == hash_of_pattern(matrix) &&
           std::ranges::equal(std::span(known.rows).subspan(known.interior), options_.schur_unknowns);
  }

  void check_vectors(std::span<const double> vectors) const {
    if (!factor_) throw Error("there is no factor, because the latest factorisation failed");
    if (matrix.size == 0 ? !vectors.empty() : vectors.size() % matrix.size != 0)
      throw InputError(fmt::format("{} numbers are not vectors of size {}", vectors.size(), matrix.size));
  }

  void find_interior() {
    if (!has_schur()) return;
    const auto size = static_cast<double>(options_.schur_unknowns.size());
    require_memory(size * size * sizeof(double), "the Schur complement", executor_.runtime());
    interior_.emplace(matrix, options_.schur_unknowns);
  }

  void start_over() {
    const MemoryReuse reuse(executor_.runtime());
    summary = {};
    pivoting_ = PivotingStrategy::usual;
    transposed_.reset();
    find_interior();
    const bool wants_lu = options_.method == Method::lu;
    const bool can_serve =
        analysis && (analysis->method == Method::lu ? wants_lu || options_.method == Method::automatic
                                                    : !wants_lu && is_symmetric(matrix));
    if (can_serve) {
      is_stale_ = true;
      summary.method = options_.method == Method::automatic ? analysis->method : options_.method;
      scaling_ = equilibrate(matrix, analysis->scaling, summary.method != Method::lu);
    } else {
      analyse_again();
    }
    factor();
  }

  void analyse_again() {
    analysis = std::make_shared<Analysis>(make_analysis(executor_, matrix, options_));
    is_stale_ = false;
    scaling_ = analysis->scaling;
    summary.method = analysis->method;
    summary.analyse_seconds += analysis->seconds;
  }

  /// Returns false if there is nothing more to try, up to `most`.
  bool pivot_more_strictly(const std::string& reason, PivotingStrategy most) {
    if (!is_stale_ && pivoting_ >= most) return false;
    log::info("{}; factoring again", reason);
    factor_.reset();
    if (is_stale_) {
      analyse_again();
      return true;
    }
    pivoting_ = static_cast<PivotingStrategy>(static_cast<int>(pivoting_) + 1);
    scaling_ = pivoting_ == PivotingStrategy::unscaled ? no_scaling(matrix.size) : analysis->scaling;
    if (pivoting_ == PivotingStrategy::unscaled && options_.method == Method::automatic)
      summary.method = Method::lu;
    return true;
  }

  /// Ends with a factor that is free of failed pivots, or with none.
  void factor() {
    try {
      for (std::optional<Index> column; (column = attempt());) {
        if (summary.method == Method::cholesky) {
          leave_cholesky(*column);
          continue;
        }
        if (!pivot_more_strictly(fmt::format("column {} has no sound pivot", *column + 1),
                                 PivotingStrategy::strict))
          refuse_as_singular(*column);
      }
    } catch (...) {
      factor_.reset();
      throw;
    }
  }

  [[noreturn]] void refuse_as_singular(Index column) const {
    throw SingularMatrix(
        fmt::format("the {} is singular to working precision: column {} depends on the others",
                    has_schur() ? "interior block" : "matrix", column + 1));
  }

  void leave_cholesky(Index column) {
    if (factor_->statistics.failed < 0) refuse_as_singular(column);
    const std::string cause =
        fmt::format("the matrix is not positive definite, as the pivot of row {} shows", column + 1);
    if (options_.method == Method::cholesky) throw NotPositiveDefinite(cause + "; use ldlt");
    log::info("{}; going on with LDL^T", cause);
    summary.method = Method::ldlt;
  }

  /// Factors once. Returns a column that has no sound pivot, if there is one.
  std::optional<Index> attempt() {
    const Stopwatch watch;
    factor_.reset();
    {
      const Problem problem(matrix, *analysis, scaling_, summary.method,
                            rule_for(pivoting_, options_.pivot_threshold));
      // Nothing refines a Schur complement, so it cannot rest on pivots that were chosen within tiles.
      const bool may_tile =
          summary.method == Method::cholesky || (pivoting_ == PivotingStrategy::usual && !has_schur());
      factor_ = make_factor(executor_, problem, make_plan(executor_, problem, may_tile));
    }
    const FactorStatistics& statistics = factor_->statistics;
    std::optional<Index> column;
    if (statistics.failed >= 0) {
      column = analysis->columns[statistics.failed];
    } else if (statistics.smallest_pivot < suspect_pivot && pivoting_ != PivotingStrategy::unscaled &&
               !options_.accepts_ill_conditioned) {
      const Scaling scaling =
          has_schur() ? Scaling{interior_->part_of(scaling_.rows), interior_->part_of(scaling_.columns)}
                      : scaling_;
      column = find_dependent_column(system(Transpose::no), scaling, interior_inverse(Transpose::no),
                                     statistics.smallest_pivot);
      if (column && has_schur()) column = interior_->unknowns[*column];
    }
    summary = {.method = summary.method,
               .ordering = analysis->ordering,
               .factor_nonzeros = statistics.nonzeros,
               .nonzeros_by_rank = factor_->nonzeros_by_rank,
               .flops = statistics.flops,
               .fronts = analysis->tree.fronts(),
               .tiled_fronts = std::ssize(factor_->tiled),
               .largest_front = statistics.largest_front,
               .delayed_pivots = statistics.delayed,
               .negative_eigenvalues = statistics.negative,
               .attempts = summary.attempts + 1,
               .analyse_seconds = summary.analyse_seconds,
               .factor_seconds = summary.factor_seconds + watch.seconds()};
    return column;
  }

  /// The matrix that a solve is with.
  const SparseMatrix& system(Transpose transpose) {
    const SparseMatrix& plain = has_schur() ? interior_->matrix() : matrix;
    if (transpose == Transpose::no || summary.method != Method::lu) return plain;
    if (!transposed_) transposed_ = transposed(plain);
    return *transposed_;
  }

  [[nodiscard]] Inverse interior_inverse(Transpose transpose) const {
    return [this, transpose](std::span<double> vectors) {
      if (!has_schur()) return apply_inverse(vectors, transpose);
      std::vector<double> whole = interior_->whole_of(vectors);
      apply_inverse(whole, transpose);
      std::ranges::copy(interior_->part_of(whole), vectors.begin());
    };
  }

  Executor executor_;
  Options options_;
  PivotingStrategy pivoting_ = PivotingStrategy::usual;
  /// The analysis was made for other values.
  bool is_stale_ = false;
  Scaling scaling_;
  std::optional<Factor> factor_;
  /// With Schur unknowns.
  std::optional<Interior> interior_;
  std::optional<SparseMatrix> transposed_;
};

std::shared_ptr<const Analysis> analyse(Runtime& runtime, const SparseMatrix& matrix,
                                        const Options& options) {
  return analyse_by(Executor(&runtime), matrix, options);
}

std::shared_ptr<const Analysis> analyse(const SparseMatrix& matrix, const Options& options) {
  return analyse_by(Executor(), matrix, options);
}

Factorisation::Factorisation(Runtime& runtime, SparseMatrix matrix, Options options,
                             std::shared_ptr<const Analysis> analysis)
    : state_(std::make_unique<State>(Executor(&runtime), std::move(matrix), std::move(options),
                                     std::move(analysis))) {}

Factorisation::Factorisation(SparseMatrix matrix, Options options, std::shared_ptr<const Analysis> analysis)
    : state_(
          std::make_unique<State>(Executor(), std::move(matrix), std::move(options), std::move(analysis))) {}

Factorisation::Factorisation(std::unique_ptr<State> state) : state_(std::move(state)) {}

Factorisation Factorisation::load(Runtime& runtime, const std::filesystem::path& path, SparseMatrix matrix,
                                  Options options) {
  return Factorisation(
      std::make_unique<State>(Executor(&runtime), std::move(matrix), std::move(options), path));
}

Factorisation Factorisation::load(const std::filesystem::path& path, SparseMatrix matrix, Options options) {
  return Factorisation(std::make_unique<State>(Executor(), std::move(matrix), std::move(options), path));
}

void Factorisation::save(const std::filesystem::path& path) const {
  state_->save(path);
}

Factorisation::Factorisation(Factorisation&& other) noexcept = default;
Factorisation& Factorisation::operator=(Factorisation&& other) noexcept = default;
Factorisation::~Factorisation() = default;

void Factorisation::refactor(std::span<const double> values) {
  state_->refactor(values);
}

Solution Factorisation::solve(std::span<const double> b, Transpose transpose, const Unrounded& unrounded) {
  Solution solution = state_->solve(b, transpose, unrounded);
  // With no interior at all, nothing has told how many vectors there are.
  solution.x.resize(b.size());
  return solution;
}

void Factorisation::apply_inverse(std::span<double> vectors, Transpose transpose) const {
  state_->apply_inverse(vectors, transpose);
}

std::vector<double> Factorisation::schur_complement() const {
  return state_->schur_complement();
}

const SparseMatrix& Factorisation::matrix() const {
  return state_->matrix;
}

const Summary& Factorisation::summary() const {
  return state_->summary;
}

const std::shared_ptr<const Analysis>& Factorisation::analysis() const {
  return state_->analysis;
}

}  // namespace triga::solve
