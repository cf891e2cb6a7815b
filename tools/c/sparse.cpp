#include <algorithm>

#include "apps/solve/factorisation.hpp"
#include "tools/c/context.hpp"

namespace c = triga::c;
namespace solve = triga::solve;

struct TrigaSparse {
  std::shared_ptr<c::Context> context;
  solve::Options options;
  solve::SparseMatrix matrix;
  /// Where in `matrix` each of the caller's entries goes. Empty if they are in its order.
  std::vector<std::int64_t> places;
  std::shared_ptr<const solve::Analysis> analysis;
  std::optional<solve::Factorisation> factors;
  double backward_error = 0;
  double forward_error = 0;
  int refinement_steps = 0;
};

namespace {

solve::Options solving_options(const TrigaSparseOptions* chosen) {
  solve::Options options;
  if (chosen == nullptr) return options;
  options.method =
      static_cast<solve::Method>(c::choice(chosen->method, solve::method_names.size(), "method"));
  options.ordering =
      static_cast<solve::Ordering>(c::choice(chosen->ordering, solve::ordering_names.size(), "ordering"));
  if (chosen->pivot_threshold != 0) options.pivot_threshold = chosen->pivot_threshold;
  if (chosen->tolerance != 0) options.tolerance = chosen->tolerance;
  options.accepts_ill_conditioned = chosen->accepts_ill_conditioned != 0;
  return options;
}

void take_pattern(TrigaSparse& solver, std::int32_t size, const std::int64_t* row_starts,
                  const std::int32_t* columns) {
  if (size < 0) throw triga::InputError(fmt::format("a matrix cannot have the size {}", size));
  const std::span starts(&c::given(row_starts, "row_starts"), std::size_t{1} + size);
  if (starts.front() != 0 || !std::ranges::is_sorted(starts))
    throw triga::InputError("row_starts must begin at 0, and never fall");
  if (starts.back() > 0) c::given(columns, "columns");

  solve::SparseMatrix& matrix = solver.matrix;
  matrix.size = size;
  matrix.columns.reserve(starts.back());
  for (std::int32_t row = 0; row < size; ++row) {
    const std::int64_t first = matrix.entries();
    matrix.columns.insert(matrix.columns.end(), columns + starts[row], columns + starts[row + 1]);
    const std::span kept = std::span(matrix.columns).subspan(first);
    std::ranges::sort(kept);
    if (!kept.empty() && (kept.front() < 0 || kept.back() >= size)) {
      throw triga::InputError(fmt::format("row {} has the column {}, but they run from 0 to {}", row,
                                          kept.front() < 0 ? kept.front() : kept.back(), size - 1));
    }
    matrix.columns.resize(matrix.columns.size() - std::ranges::unique(kept).size());
    matrix.row_starts.push_back(std::ssize(matrix.columns));
  }
  if (std::ranges::equal(matrix.columns, std::span(columns, starts.back()))) return;
  const auto all = matrix.columns.begin();
  for (std::int32_t row = 0; row < size; ++row) {
    for (std::int64_t at = starts[row]; at < starts[row + 1]; ++at) {
      solver.places.push_back(
          std::lower_bound(all + matrix.row_starts[row], all + matrix.row_starts[row + 1], columns[at]) -
          all);
    }
  }
}

void take_values(TrigaSparse& solver, const double* values) {
  std::vector<double>& kept = solver.matrix.values;
  const std::int64_t count = solver.matrix.entries();
  if (count > 0) c::given(values, "values");
  solver.places.empty() ? kept.assign(values, values + count) : kept.assign(count, 0);
  for (std::size_t entry = 0; entry < solver.places.size(); ++entry)
    kept[solver.places[entry]] += values[entry];
}

void factor(TrigaSparse& solver) {
  solver.factors.reset();
  solver.factors.emplace(solver.context->runtime, solver.matrix, solver.options, solver.analysis);
  solver.analysis = solver.factors->analysis();
}

void require_factors(const TrigaSparse& solver) {
  if (!solver.factors)
    throw triga::InputError("the matrix has not been factored, or the latest attempt failed");
}

/// Makes a solver that holds the matrix, and lets `prepare` finish it.
TrigaStatus create_solver(TrigaContext* context, std::int32_t size, const std::int64_t* row_starts,
                          const std::int32_t* columns, const double* values,
                          const TrigaSparseOptions* options, TrigaSparse** solver,
                          const std::function<void(TrigaSparse&)>& prepare) {
  return c::create(solver, [&] {
    const auto& shared = c::given(context, "the context").context;
    const std::scoped_lock turn(shared->turn);
    auto made = std::make_unique<TrigaSparse>(TrigaSparse{shared, solving_options(options)});
    take_pattern(*made, size, row_starts, columns);
    take_values(*made, values);
    prepare(*made);
    return made;
  });
}

}  // namespace

TrigaStatus triga_sparse_analyse(TrigaContext* context, std::int32_t size, const std::int64_t* row_starts,
                                 const std::int32_t* columns, const double* values,
                                 const TrigaSparseOptions* options, TrigaSparse** solver) {
  return create_solver(context, size, row_starts, columns, values, options, solver, [](TrigaSparse& made) {
    made.analysis = solve::analyse(made.context->runtime, made.matrix, made.options);
  });
}

TrigaStatus triga_sparse_load(TrigaContext* context, const char* path, std::int32_t size,
                              const std::int64_t* row_starts, const std::int32_t* columns,
                              const double* values, const TrigaSparseOptions* options, TrigaSparse** solver) {
  return create_solver(context, size, row_starts, columns, values, options, solver,
                       [path](TrigaSparse& made) {
                         made.factors = solve::Factorisation::load(
                             made.context->runtime, &c::given(path, "the path"), made.matrix, made.options);
                         made.analysis = made.factors->analysis();
                       });
}

TrigaStatus triga_sparse_save(const TrigaSparse* solver, const char* path) {
  return c::in_turn(solver, [&] {
    require_factors(*solver);
    solver->factors->save(&c::given(path, "the path"));
  });
}

TrigaStatus triga_sparse_factor(TrigaSparse* solver) {
  return c::in_turn(solver, [&] { factor(*solver); });
}

TrigaStatus triga_sparse_refactor(TrigaSparse* solver, const double* values) {
  return c::in_turn(solver, [&] {
    solver->factors.reset();
    take_values(*solver, values);
    factor(*solver);
  });
}

TrigaStatus triga_sparse_solve(TrigaSparse* solver, TrigaOp op, int count, const double* b,
                               std::int64_t b_stride, double* x, std::int64_t x_stride) {
  return c::in_turn(solver, [&] {
    require_factors(*solver);
    const auto transpose = static_cast<solve::Transpose>(c::choice(op, 2, "TrigaOp"));
    const std::int64_t size = solver->matrix.size;
    c::check_columns(x, x_stride, size, count);
    const solve::Solution solution = solver->factors->solve(c::pack(b, b_stride, size, count), transpose);
    c::unpack(solution.x, x, x_stride, size);
    solver->backward_error = solution.backward_error;
    solver->forward_error = solution.forward_error;
    solver->refinement_steps = solution.iterations;
  });
}

TrigaStatus triga_sparse_info(const TrigaSparse* solver, TrigaSparseInfo* info) {
  return c::in_turn(solver, [&] {
    require_factors(*solver);
    const solve::Summary& summary = solver->factors->summary();
    c::given(info, "info") = {.method = static_cast<TrigaMethod>(summary.method),
                              .factor_nonzeros = summary.factor_nonzeros,
                              .negative_eigenvalues = summary.negative_eigenvalues,
                              .flops = summary.flops,
                              .backward_error = solver->backward_error,
                              .refinement_steps = solver->refinement_steps};
  });
}

TrigaStatus triga_sparse_forward_error(const TrigaSparse* solver, double* forward_error) {
  return c::in_turn(solver, [&] { c::given(forward_error, "forward_error") = solver->forward_error; });
}

void triga_sparse_destroy(TrigaSparse* solver) {
  c::destroy(solver);
}
