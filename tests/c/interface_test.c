/* The C interface against plain loops and known solutions. With an argument, on the ranks of mpirun. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <triga.h>

static void check(int holds, const char* claim, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: not so: %s (last error: %s)\n", line, claim, triga_last_error());
  exit(1);
}

#define CHECK(claim) check(claim, #claim, __LINE__)
#define OK(call) CHECK((call) == TRIGA_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(triga_last_error(), words) != NULL)

static int are_close(const double* found, const double* expected, int count) {
  for (int i = 0; i < count; ++i) {
    if (!(fabs(found[i] - expected[i]) <= 1e-10)) return 0;
  }
  return 1;
}

enum { edge = 40, size = edge * edge, most_entries = 6 * size, stride = size + 3 };

typedef struct Grid {
  int64_t starts[size + 1];
  int32_t columns[most_entries];
  double values[most_entries];
} Grid;

/* Diffusion with a wind. The diagonal comes in two parts, and the columns in no order. */
static void make_grid(Grid* grid, double wind) {
  int count = 0;
  for (int row = 0; row < size; ++row) {
    const int columns[6] = {row, row + edge, row - 1, row, row + 1, row - edge};
    const double values[6] = {3, -1, -1 - wind, 1.5, -1 + wind, -1};
    grid->starts[row] = count;
    for (int k = 0; k < 6; ++k) {
      if (columns[k] < 0 || columns[k] >= size) continue;
      grid->columns[count] = columns[k];
      grid->values[count++] = values[k];
    }
  }
  grid->starts[size] = count;
}

static void check_solves(TrigaSparse* solver, const Grid* grid, TrigaOp op) {
  static double x[2 * size], b[2 * stride];
  memset(b, 0, sizeof b);
  for (int i = 0; i < 2 * size; ++i) x[i] = sin(i);
  for (int j = 0; j < 2; ++j) {
    for (int row = 0; row < size; ++row) {
      for (int64_t at = grid->starts[row]; at < grid->starts[row + 1]; ++at) {
        const int to = op == TRIGA_PLAIN ? row : grid->columns[at];
        const int from = op == TRIGA_PLAIN ? grid->columns[at] : row;
        b[j * stride + to] += grid->values[at] * x[j * size + from];
      }
    }
  }
  b[size] = 7;
  OK(triga_sparse_solve(solver, op, 2, b, stride, b, stride));
  CHECK(are_close(b, x, size) && are_close(b + stride, x + size, size) && b[size] == 7);
}

static void solves_and_refactors(TrigaContext* context) {
  static Grid grid;
  TrigaSparse* solver = NULL;
  TrigaSparseInfo info;
  make_grid(&grid, 0);
  OK(triga_sparse_analyse(context, size, grid.starts, grid.columns, grid.values, NULL, &solver));
  FAILS(triga_sparse_info(solver, &info), TRIGA_BAD_INPUT, "not been factored");
  OK(triga_sparse_factor(solver));
  check_solves(solver, &grid, TRIGA_PLAIN);
  OK(triga_sparse_info(solver, &info));
  CHECK(info.method == TRIGA_CHOLESKY && info.factor_nonzeros > 3 * size && info.backward_error <= 1e-14);
  double forward_error = 0;
  OK(triga_sparse_forward_error(solver, &forward_error));
  CHECK(forward_error > 0 && forward_error <= 1e-14);
  FAILS(triga_sparse_forward_error(solver, NULL), TRIGA_BAD_INPUT, "forward_error");

  make_grid(&grid, 0.3);
  OK(triga_sparse_refactor(solver, grid.values));
  check_solves(solver, &grid, TRIGA_PLAIN);
  check_solves(solver, &grid, TRIGA_TRANSPOSED);
  OK(triga_sparse_info(solver, &info));
  CHECK(info.method == TRIGA_LU);
  triga_sparse_destroy(solver);
}

static void saves_and_loads(TrigaContext* context) {
  static Grid grid;
  const char* path = "interface_test.factors";
  TrigaSparse* solver = NULL;
  make_grid(&grid, 0.3);
  OK(triga_sparse_analyse(context, size, grid.starts, grid.columns, grid.values, NULL, &solver));
  OK(triga_sparse_factor(solver));
  OK(triga_sparse_save(solver, path));
  triga_sparse_destroy(solver);
  OK(triga_sparse_load(context, path, size, grid.starts, grid.columns, grid.values, NULL, &solver));
  check_solves(solver, &grid, TRIGA_PLAIN);
  triga_sparse_destroy(solver);
  grid.values[0] += 1;
  FAILS(triga_sparse_load(context, path, size, grid.starts, grid.columns, grid.values, NULL, &solver),
        TRIGA_BAD_INPUT, path);
  CHECK(remove(path) == 0);
}

static void reports_what_is_wrong_with_a_system_and_goes_on(TrigaContext* context) {
  const int64_t starts[] = {0, 2, 4}, falling[] = {0, 3, 2};
  const int32_t columns[] = {0, 1, 0, 1}, outside[] = {0, 1, 0, 2};
  const double singular[] = {1, 2, 2, 4}, indefinite[] = {1, 2, 2, 1}, broken[] = {1, NAN, 2, 1};
  const double definite[] = {2, 1, 1, 2}, ones[] = {1, 1};
  double x[] = {3, 3};
  TrigaSparseOptions options = {0};
  TrigaSparseInfo info;
  TrigaSparse* solver = NULL;
  FAILS(triga_sparse_analyse(context, 2, falling, columns, singular, NULL, &solver), TRIGA_BAD_INPUT, "fall");
  FAILS(triga_sparse_analyse(context, 2, starts, outside, singular, NULL, &solver), TRIGA_BAD_INPUT, "row 1");
  FAILS(triga_sparse_analyse(context, 2, starts, columns, NULL, NULL, &solver), TRIGA_BAD_INPUT, "NULL");
  FAILS(triga_sparse_analyse(NULL, 2, starts, columns, singular, NULL, &solver), TRIGA_BAD_INPUT, "NULL");
  options.method = (TrigaMethod)9;
  FAILS(triga_sparse_analyse(context, 2, starts, columns, singular, &options, &solver), TRIGA_BAD_INPUT, "9");
  CHECK(solver == NULL);
  FAILS(triga_sparse_factor(solver), TRIGA_BAD_INPUT, "NULL");

  options.method = TRIGA_CHOLESKY;
  OK(triga_sparse_analyse(context, 2, starts, columns, definite, &options, &solver));
  FAILS(triga_sparse_refactor(solver, indefinite), TRIGA_NOT_POSITIVE_DEFINITE, "positive definite");
  triga_sparse_destroy(solver);

  OK(triga_sparse_analyse(context, 2, starts, columns, singular, NULL, &solver));
  FAILS(triga_sparse_factor(solver), TRIGA_SINGULAR, "singular");
  FAILS(triga_sparse_refactor(solver, broken), TRIGA_BAD_INPUT, "nan");
  FAILS(triga_sparse_solve(solver, TRIGA_PLAIN, 1, x, 2, x, 2), TRIGA_BAD_INPUT, "failed");
  OK(triga_sparse_refactor(solver, indefinite));
  FAILS(triga_sparse_solve(solver, TRIGA_PLAIN, 1, x, 1, x, 2), TRIGA_BAD_INPUT, "stride");
  OK(triga_sparse_solve(solver, TRIGA_PLAIN, 0, NULL, 2, NULL, 2));
  OK(triga_sparse_solve(solver, TRIGA_PLAIN, 1, x, 2, x, 2));
  OK(triga_sparse_info(solver, &info));
  CHECK(are_close(x, ones, 2) && info.method == TRIGA_LDLT && info.negative_eigenvalues == 1);
  triga_sparse_destroy(solver);

  OK(triga_sparse_analyse(context, 0, starts, NULL, NULL, NULL, &solver));
  OK(triga_sparse_factor(solver));
  OK(triga_sparse_solve(solver, TRIGA_PLAIN, 1, NULL, 0, NULL, 0));
  triga_sparse_destroy(solver);
}

enum { n = 11, tile = 4 };

static TrigaMatrix* uploaded(TrigaContext* context, int rows, int columns, const double* values) {
  TrigaMatrix* matrix = NULL;
  OK(triga_matrix_create(context, rows, columns, tile, &matrix));
  OK(triga_matrix_upload(matrix, values, n));
  return matrix;
}

static int holds(const TrigaMatrix* matrix, const double* expected) {
  double found[n * n];
  int rows = 0, columns = 0;
  OK(triga_matrix_shape(matrix, &rows, &columns));
  OK(triga_matrix_download(matrix, found, n));
  return rows == n && are_close(found, expected, n * columns);
}

static void multiply(const double* a, int flips_a, const double* b, int flips_b, double* c) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      c[i + j * n] = 0;
      for (int k = 0; k < n; ++k)
        c[i + j * n] += a[flips_a ? k + i * n : i + k * n] * b[flips_b ? j + k * n : k + j * n];
    }
  }
}

static void solves_every_form_of_triangle(TrigaContext* context, const double* t, const double* x) {
  TrigaMatrix* triangle = uploaded(context, n, n, t);
  for (int form = 0; form < 16; ++form) {
    const int flips = (form & TRIGA_TRANSPOSE_TRIANGLE) != 0;
    double half[n * n], b[n * n];
    for (int at = 0; at < n * n; ++at) {
      const int i = at % n, j = at / n;
      half[at] =
          i == j && (form & TRIGA_UNIT_DIAGONAL) ? 1 : ((form & TRIGA_UPPER) ? i <= j : i >= j) * t[at];
    }
    (form & TRIGA_ON_RIGHT) ? multiply(x, 0, half, flips, b) : multiply(half, flips, x, 0, b);
    TrigaMatrix* many = uploaded(context, n, n, b);
    TrigaMatrix* one = uploaded(context, n, 1, b);
    OK(triga_matrix_trsm(form, triangle, many));
    CHECK(holds(many, x));
    if (form & TRIGA_ON_RIGHT) {
      FAILS(triga_matrix_trsv(form, triangle, one), TRIGA_BAD_INPUT, "trsv");
    } else {
      OK(triga_matrix_trsv(form, triangle, one));
      CHECK(holds(one, x));
    }
    triga_matrix_destroy(many);
    triga_matrix_destroy(one);
  }
  triga_matrix_destroy(triangle);
}

static void does_dense_algebra(TrigaContext* context) {
  double a[n * n], b[n * n], expected[n * n];
  for (int at = 0; at < n * n; ++at) {
    a[at] = sin(at) + (at % n == at / n ? 3 : 0);
    b[at] = cos(3 * at);
  }
  solves_every_form_of_triangle(context, a, b);
  TrigaMatrix *left = uploaded(context, n, n, a), *right = uploaded(context, n, n, b);
  TrigaMatrix *c = uploaded(context, n, n, a), *corner = uploaded(context, 2, 3, b);
  TrigaMatrix *x = uploaded(context, n, 1, b), *y = uploaded(context, n, 1, a);

  multiply(a, 1, b, 0, expected);
  OK(triga_matrix_gemv(1, left, TRIGA_TRANSPOSED, x, 0, y));
  CHECK(holds(y, expected));
  for (int at = n * n - 1; at >= 0; --at) expected[at] = 2 * expected[at] - 3 * 0.5;
  OK(triga_matrix_set(c, 0.5));
  OK(triga_matrix_gemm(2, left, TRIGA_TRANSPOSED, right, TRIGA_PLAIN, -3, c));
  CHECK(holds(c, expected));

  const int rows[] = {9, 2}, columns[] = {0, 10, 5}, twice[] = {1, 1};
  for (int at = 0; at < n * n; ++at) expected[at] = -2 * a[at] + 4 * b[at % n] * a[at / n];
  for (int at = 0; at < 6; ++at) expected[rows[at % 2] + n * columns[at / 2]] += b[at % 2 + n * (at / 2)];
  OK(triga_matrix_upload(y, a, n));
  OK(triga_matrix_copy(left, c));
  OK(triga_matrix_scale(c, -2));
  OK(triga_matrix_ger(4, x, y, c));
  OK(triga_matrix_extend_add(corner, rows, columns, c));
  FAILS(triga_matrix_extend_add(corner, twice, columns, c), TRIGA_BAD_INPUT, "twice");
  FAILS(triga_matrix_gemm(1, left, TRIGA_PLAIN, corner, TRIGA_PLAIN, 0, c), TRIGA_BAD_INPUT, "shapes");
  FAILS(triga_matrix_gemm(1, c, TRIGA_PLAIN, left, TRIGA_PLAIN, 0, c), TRIGA_BAD_INPUT, "also be an input");
  FAILS(triga_matrix_copy(NULL, c), TRIGA_BAD_INPUT, "NULL");
  FAILS(triga_matrix_trsm(16, left, c), TRIGA_BAD_INPUT, "form");
  TrigaMatrix* const inputs[] = {left, right, corner, x, y};
  for (int i = 0; i < 5; ++i) triga_matrix_destroy(inputs[i]);
  CHECK(holds(c, expected));
  OK(triga_context_wait(context));
  triga_matrix_destroy(c);
  FAILS(triga_matrix_create(context, -1, 2, 0, &c), TRIGA_BAD_INPUT, "negative");
  FAILS(triga_matrix_create(context, 1 << 30, 1 << 30, 0, &c), TRIGA_FAILED, "needs");
}

static void has_one_context_at_a_time(void) {
  TrigaContextOptions options = {0};
  TrigaContext *context = NULL, *other = NULL;
  TrigaMatrix* matrix = NULL;
  double value = 0;
  options.devices = "abacus";
  FAILS(triga_context_create(&options, &context), TRIGA_BAD_INPUT, "abacus");
  OK(triga_context_create(NULL, &context));
  CHECK(getenv("STARPU_SILENT") == NULL);
  OK(triga_matrix_create(context, 1, 1, 0, &matrix));
  triga_context_destroy(context);
  FAILS(triga_context_create(NULL, &other), TRIGA_FAILED, "one context at a time");
  OK(triga_matrix_set(matrix, 5));
  OK(triga_matrix_download(matrix, &value, 1));
  CHECK(value == 5);
  triga_matrix_destroy(matrix);
  triga_context_destroy(NULL);
}

int main(int count, char** arguments) {
  TrigaContextOptions options = {0};
  TrigaContext* context = NULL;
  if (count > 1) {
    /* The last rank works alone meanwhile. */
    int provided = 0, rank = 0;
    MPI_Comm team;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2, rank, &team);
    OK(rank < 2 ? triga_context_create_mpi(NULL, MPI_Comm_c2f(team), &context)
                : triga_context_create(NULL, &context));
    solves_and_refactors(context);
    reports_what_is_wrong_with_a_system_and_goes_on(context);
    triga_context_destroy(context);
    MPI_Comm_free(&team);
    return MPI_Finalize();
  }
  CHECK(strcmp(triga_last_error(), "") == 0);
  has_one_context_at_a_time();
  for (int pass = 0; pass < 2; ++pass) {
    options.devices = pass == 0 ? "cpu" : "cpu,opencl";
    options.scheduler = pass == 0 ? NULL : "lws";
    OK(triga_context_create(&options, &context));
    solves_and_refactors(context);
    reports_what_is_wrong_with_a_system_and_goes_on(context);
    saves_and_loads(context);
    if (pass == 0) does_dense_algebra(context);
    triga_context_destroy(context);
  }
  return 0;
}
