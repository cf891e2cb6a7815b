#include "apps/solve/factorisation.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <numeric>
#include <random>

#include "apps/solve/examples.hpp"
#include "runtime/host_task.hpp"
#include "tests/apps/solve/dense_reference.hpp"

namespace triga::solve {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

constexpr double tolerance = 1e-14;

/// MPI can be started only once in a process.
std::shared_ptr<Ranks> world() {
  static const auto ranks = std::make_shared<Ranks>();
  return ranks;
}

enum class Kind { definite, indefinite, saddle_point, hollow_symmetric, unsymmetric, hollow, count };

/// Matrices whose patterns hold a perfect matching and whose values are random, so that they have inverses.
class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  int below(int bound) { return std::uniform_int_distribution(0, bound - 1)(random_); }
  double real() { return std::uniform_real_distribution(0.1, 1.0)(random_) * (below(2) == 0 ? 1 : -1); }

  std::vector<double> reals(std::size_t count) {
    std::vector<double> numbers(count);
    for (double& number : numbers) number = real();
    return numbers;
  }

  std::vector<Index> shuffled(Index size) {
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    return order;
  }

  /// The size is even. Rows and columns are scaled by up to 10^`decades` either way.
  SparseMatrix matrix(Kind kind, Index size, int decades = 0) {
    const bool symmetric = kind != Kind::unsymmetric && kind != Kind::hollow;
    const auto scales = [&] {
      std::vector<double> factors = reals(size);
      for (double& factor : factors) factor = std::pow(10, decades * factor);
      return factors;
    };
    const auto row_scales = scales();
    const auto column_scales = symmetric ? row_scales : scales();
    const auto order = shuffled(size);
    std::vector<Entry> entries;
    const auto add = [&](Index i, Index j, double value) {
      entries.push_back({order[i], order[j], row_scales[i] * column_scales[j] * value});
      if (symmetric && i != j) entries.push_back({order[j], order[i], entries.back().value});
    };
    const Index constrained = kind == Kind::saddle_point ? size / 3 : 0;
    const int reach = below(2) == 0 ? size : 2 + below(20);
    for (int count = size * below(5); count > 0; --count) {
      const Index i = below(size);
      const Index j = below(40) == 0 ? size - 1 : (i + 1 + below(reach)) % size;
      if (i == j || std::max(i, j) < constrained) continue;
      add(i, j, real());
      if (kind == Kind::definite) add(i, i, 1), add(j, j, 1);
    }
    for (Index i = 0; i < size; ++i) {
      if (kind == Kind::hollow || kind == Kind::hollow_symmetric) {
        if (!symmetric || i % 2 == 0) add(i, (i + 1) % size, real());
      } else if (i < constrained) {
        add(i, size - 1 - i, real());
      } else {
        add(i, i, kind == Kind::definite ? 0.01 : real());
      }
    }
    return from_entries(size, entries);
  }

 private:
  std::mt19937 random_;
};

/// TRIGA_TEST_SEEDS makes a longer search.
int seeds(int usual) {
  const char* given = std::getenv("TRIGA_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr ? std::stoi(given) : usual;
}

Kind kind_of(int seed) {
  return static_cast<Kind>(seed % static_cast<int>(Kind::count));
}

Factorisation factor(Runtime* runtime, const SparseMatrix& matrix, const Options& options = {}) {
  return runtime != nullptr ? Factorisation(*runtime, matrix, options) : Factorisation(matrix, options);
}

void expect_solves(Factorisation& factorisation, Generator& random) {
  const SparseMatrix& matrix = factorisation.matrix();
  for (const Transpose transpose : {Transpose::no, Transpose::yes}) {
    const auto b = random.reals(matrix.size * (1 + random.below(3)));
    const Solution solution = factorisation.solve(b, transpose);
    const double error =
        reference::backward_error(transpose == Transpose::no ? matrix : transposed(matrix), solution.x, b);
    EXPECT_LE(error, tolerance);
    EXPECT_NEAR(solution.backward_error, error, 1e-17);
  }
}

/// Runs `check` without a runtime, and with tiles so small that most fronts have several.
void for_each_way(int count, const std::function<void(Runtime*, Generator&, int seed)>& check) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 8 * 12 * 12}, world());
  for (int seed = 0; seed < seeds(count) && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Generator random(seed);
    EXPECT_NO_THROW(check(seed % 5 < 3 ? &runtime : nullptr, random, seed));
  }
}

TEST(RandomSystems, EveryKindReachesTheToleranceHoweverItIsScaled) {
  for_each_way(90, [](Runtime* runtime, Generator& random, int seed) {
    const SparseMatrix matrix = random.matrix(kind_of(seed), 2 + 2 * random.below(80), 12 * random.below(3));
    const Options options{.ordering = static_cast<Ordering>(random.below(4))};
    Factorisation factorisation = factor(runtime, matrix, options);
    if (kind_of(seed) == Kind::definite) {
      EXPECT_EQ(factorisation.summary().method, Method::cholesky);
    }
    expect_solves(factorisation, random);
  });
}

// Refinement would hide a slightly wrong factor.
TEST(RandomSystems, OnePassIsAlreadyAccurate) {
  for_each_way(60, [](Runtime* runtime, Generator& random, int seed) {
    const SparseMatrix matrix = random.matrix(kind_of(seed), 2 + 2 * random.below(80));
    const Factorisation factorisation = factor(runtime, matrix, {.pivot_threshold = 0.4});
    for (const Transpose transpose : {Transpose::no, Transpose::yes}) {
      const auto b = random.reals(2 * matrix.size);
      auto x = b;
      factorisation.apply_inverse(x, transpose);
      EXPECT_LE(reference::backward_error(transpose == Transpose::no ? matrix : transposed(matrix), x, b),
                1e-9);
    }
  });
}

TEST(RandomSystems, ARowThatIsACombinationOfOthersIsNeverASuccess) {
  for_each_way(36, [](Runtime* runtime, Generator& random, int seed) {
    // T A T^T, where the last row of T has two or three entries.
    const Index size = 4 + 2 * random.below(40);
    auto dense = reference::dense_of(random.matrix(kind_of(seed), size));
    const auto weights = random.reals(3);
    const auto mix = [&](auto entry_at) {
      return weights[0] * entry_at(0) + weights[1] * entry_at(1) + weights[2] * entry_at(size / 2);
    };
    for (Index j = 0; j < size; ++j) dense.back()[j] = mix([&](Index i) { return dense[i][j]; });
    for (Index i = 0; i < size; ++i) dense[i].back() = mix([&](Index j) { return dense[i][j]; });
    std::vector<Entry> entries;
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < size; ++j) {
        if (dense[i][j] != 0) entries.push_back({i, j, static_cast<double>(dense[i][j])});
      }
    }
    EXPECT_THROW(factor(runtime, from_entries(size, entries)), SingularMatrix);
  });
}

TEST(RandomSystems, NewValuesAreFactoredOnTheSameAnalysis) {
  for_each_way(24, [](Runtime* runtime, Generator& random, int seed) {
    const SparseMatrix matrix = random.matrix(kind_of(seed), 2 + 2 * random.below(50));
    Factorisation factorisation = factor(runtime, matrix);
    const auto analysis = factorisation.analysis();
    std::vector<double> values = matrix.values;
    for (double& value : values) value *= -1e40;
    factorisation.refactor(values);
    if (runtime == nullptr) {
      EXPECT_EQ(factorisation.analysis(), analysis);
    }
    EXPECT_EQ(factorisation.matrix().values, values);
    expect_solves(factorisation, random);
    // These are not even symmetric.
    factorisation.refactor(random.reals(values.size()));
    expect_solves(factorisation, random);
  });
}

TEST(RandomSystems, TheSchurComplementIsThatOfDenseElimination) {
  for_each_way(30, [](Runtime* runtime, Generator& random, int seed) {
    const Kind kind = std::array{Kind::definite, Kind::indefinite, Kind::unsymmetric}.at(seed % 3);
    const SparseMatrix matrix = random.matrix(kind, 2 + 2 * random.below(40));
    std::vector<Index> chosen = random.shuffled(matrix.size);
    chosen.resize(1 + random.below(matrix.size));
    Factorisation factorisation = factor(runtime, matrix, {.pivot_threshold = 0.4, .schur_unknowns = chosen});
    const auto expected = reference::schur_complement(matrix, chosen);
    const double largest =
        std::abs(std::ranges::max(expected, {}, [](double value) { return std::abs(value); }));
    EXPECT_THAT(factorisation.schur_complement(), Pointwise(DoubleNear(1e-9 * largest), expected));

    std::vector<double> x = random.reals(matrix.size);
    for (const Index unknown : chosen) x[unknown] = 0;
    std::vector<double> b(matrix.size);
    multiply(matrix, x, b);
    EXPECT_THAT(factorisation.solve(b).x, Pointwise(DoubleNear(1e-8), x));
  });
}

TEST(RandomSystems, LargerOnesAreSplitAmongTasksAndRanks) {
  Runtime runtime({.devices = {DeviceKind::cpu}}, world());
  for (int seed = 0; seed < seeds(6) && seed < 60; ++seed) {
    Generator random(seed);
    Factorisation factorisation(runtime, random.matrix(kind_of(seed), 2000, 6),
                                {.ordering = Ordering::dissection});
    expect_solves(factorisation, random);
  }
}

TEST(Factorisation, CountsTheNegativeEigenvaluesOfAShiftedLaplacian) {
  constexpr int edge = 9;
  constexpr double shift = 2.9;
  SparseMatrix matrix = example_matrix("poisson", edge);
  std::ranges::replace(matrix.values, 6.0, 6 - shift);
  const auto mode = [](int index) {
    return 2 - 2 * std::cos((index % edge + 1) * std::acos(-1.0) / (edge + 1));
  };
  int negative = 0;
  for (int index = 0; index < matrix.size; ++index)
    negative += mode(index) + mode(index / edge) + mode(index / edge / edge) < shift ? 1 : 0;
  Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 8 * 20 * 20}, world());
  for (Runtime* used : {&runtime, static_cast<Runtime*>(nullptr)}) {
    const Factorisation factorisation = factor(used, matrix);
    EXPECT_EQ(factorisation.summary().method, Method::ldlt);
    EXPECT_EQ(factorisation.summary().negative_eigenvalues, negative);
    EXPECT_THROW(factor(used, matrix, {.method = Method::cholesky}), NotPositiveDefinite);
  }
}

// Wright's matrix of a boundary value problem (SIAM J. Sci. Comput. 14, 1993) defeats partial pivoting.
TEST(Factorisation, SolvesAMatrixOfMultipleShooting) {
  constexpr Index size = 800;
  std::vector<Entry> entries{{0, size - 2, 1}, {1, size - 1, 1}};
  for (Index row = 0; row < size; ++row) {
    entries.push_back({row, row, 1});
    if (row >= 2) entries.insert(entries.end(), {{row, row - 2, -0.9944}, {row, (row - 2) ^ 1, -0.2897}});
  }
  Generator random(2);
  Factorisation factorisation(from_entries(size, entries));
  expect_solves(factorisation, random);
}

TEST(Factorisation, SolvesMoreRightHandSidesThanOnePassHolds) {
  Generator random(1);
  const SparseMatrix matrix = example_matrix("convection", 6);
  const auto b = random.reals(matrix.size * 300);
  EXPECT_LE(reference::backward_error(matrix, Factorisation(matrix).solve(b).x, b), tolerance);
}

TEST(Factorisation, RunsInsideTasksWithoutARuntime) {
  Runtime runtime({.devices = {DeviceKind::cpu}}, world());
  const SparseMatrix matrix = example_matrix("convection", 8);
  const auto analysis = analyse(matrix);
  const std::vector b(matrix.size, 1.0);
  std::vector<Solution> solutions(8);
  submit_and_wait(runtime, [&] {
    for (Solution& solution : solutions)
      submit_on_host(runtime, [&] { solution = Factorisation(matrix, {}, analysis).solve(b); });
  });
  for (const Solution& solution : solutions)
    EXPECT_LE(reference::backward_error(matrix, solution.x, b), tolerance);
}

TEST(Factorisation, RefusesWhatDoesNotFitAndRecovers) {
  const SparseMatrix matrix = example_matrix("convection", 2);
  EXPECT_THROW(Factorisation(matrix, {.method = Method::ldlt}), InputError);
  EXPECT_THROW(Factorisation(matrix, {.schur_unknowns = {1, 1}}), InputError);
  EXPECT_THROW(Factorisation(matrix, {}, analyse(example_matrix("poisson", 3))), InputError);
  EXPECT_THROW(Factorisation(SparseMatrix{2, {0, 2, 3}, {1, 0, 1}, {1, 1, 1}}), InputError);
  Factorisation factorisation(matrix);
  const std::vector b(matrix.size, 1.0);
  EXPECT_THROW(factorisation.solve(std::span(b).first(3)), InputError);
  EXPECT_THAT([&] { factorisation.refactor(std::vector(matrix.values.size(), 0.0)); },
              ThrowsMessage<SingularMatrix>(HasSubstr("row 1")));
  EXPECT_THROW(factorisation.solve(b), Error);
  factorisation.refactor(matrix.values);
  EXPECT_LE(reference::backward_error(matrix, factorisation.solve(b).x, b), tolerance);
}

}  // namespace
}  // namespace triga::solve
