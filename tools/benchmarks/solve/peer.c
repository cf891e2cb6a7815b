// Times one solve of A x = A 1 by CHOLMOD, UMFPACK or MUMPS, whichever a macro names, and prints JSON.
// Usage: peer MATRIX ORDERING. The file has 64-bit words: size, entries, whether the matrix is positive
// definite, and its compressed columns.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  long size, entries, is_definite;
  long *starts, *rows;
  double* values;
} Matrix;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void* read_words(FILE* file, long count) {
  void* words = malloc(8 * count);
  require(words != NULL && fread(words, 8, count, file) == (size_t)count, "reading the matrix");
  return words;
}

static int* narrowed(const long* wide, long count, int offset) {
  int* narrow = malloc(count * sizeof(int));
  for (long index = 0; index < count; ++index) narrow[index] = wide[index] + offset;
  return narrow;
}

// Each of these turns the matrix into its library's form off the clock, and returns the seconds.
#if defined(CHOLMOD)
#include <suitesparse/cholmod.h>

static double solve(const Matrix* a, double* b, double* x, const char* ordering) {
  cholmod_common common;
  cholmod_start(&common);
  common.nmethods = 1;
  common.method[0].ordering = !strcmp(ordering, "amd")     ? CHOLMOD_AMD
                              : !strcmp(ordering, "metis") ? CHOLMOD_METIS
                                                           : CHOLMOD_NESDIS;
  cholmod_sparse whole = {.nrow = a->size,
                          .ncol = a->size,
                          .nzmax = a->entries,
                          .p = narrowed(a->starts, a->size + 1, 0),
                          .i = narrowed(a->rows, a->entries, 0),
                          .x = a->values,
                          .itype = CHOLMOD_INT,
                          .xtype = CHOLMOD_REAL,
                          .sorted = 1,
                          .packed = 1};
  cholmod_sparse* upper = cholmod_copy(&whole, 1, 1, &common);
  cholmod_dense right = {
      .nrow = a->size, .ncol = 1, .nzmax = a->size, .d = a->size, .x = b, .xtype = CHOLMOD_REAL};
  const double start = now();
  cholmod_factor* factor = cholmod_analyze(upper, &common);
  require(factor != NULL && cholmod_factorize(upper, factor, &common) && common.status == CHOLMOD_OK,
          "CHOLMOD");
  const cholmod_dense* solution = cholmod_solve(CHOLMOD_A, factor, &right, &common);
  const double seconds = now() - start;
  memcpy(x, solution->x, 8 * a->size);
  return seconds;
}

#elif defined(UMFPACK)
#include <suitesparse/umfpack.h>

// Its 32-bit form is a little faster, and cannot hold a large factor.
#define SOLVE_WITH(form, starts, rows)                                                                       \
  require(                                                                                                   \
      umfpack_##form##_symbolic(a->size, a->size, starts, rows, a->values, &symbolic, control, NULL) == 0 && \
          umfpack_##form##_numeric(starts, rows, a->values, symbolic, &numeric, control, NULL) == 0 &&       \
          umfpack_##form##_solve(UMFPACK_A, starts, rows, a->values, x, b, numeric, control, NULL) == 0,     \
      "UMFPACK")

static double solve(const Matrix* a, double* b, double* x, const char* ordering) {
  double control[UMFPACK_CONTROL];
  umfpack_dl_defaults(control);
  control[UMFPACK_ORDERING] = strstr(ordering, "metis") ? UMFPACK_ORDERING_METIS : UMFPACK_ORDERING_AMD;
  if (strstr(ordering, "symmetric")) control[UMFPACK_STRATEGY] = UMFPACK_STRATEGY_SYMMETRIC;
  if (strstr(ordering, "columns")) control[UMFPACK_STRATEGY] = UMFPACK_STRATEGY_UNSYMMETRIC;
  const int* starts = narrowed(a->starts, a->size + 1, 0);
  const int* rows = narrowed(a->rows, a->entries, 0);
  void *symbolic, *numeric;
  const double start = now();
  if (a->size < 100000) {
    SOLVE_WITH(di, starts, rows);
  } else {
    SOLVE_WITH(dl, a->starts, a->rows);
  }
  return now() - start;
}

#elif defined(MUMPS)
#include <dmumps_c.h>
#include <metis.h>

// Debian's sequential MUMPS is built without METIS, so it is handed that order. The pattern is symmetric.
static int* order_by_metis(const Matrix* a) {
  int size = a->size;
  int* starts = calloc(size + 1, sizeof(int));
  int* neighbours = malloc(a->entries * sizeof(int));
  int* order = malloc(size * sizeof(int));
  int* places = malloc(size * sizeof(int));
  for (int column = 0, count = 0; column < size; starts[++column] = count) {
    for (long at = a->starts[column]; at < a->starts[column + 1]; ++at) {
      if (a->rows[at] != column) neighbours[count++] = a->rows[at];
    }
  }
  require(METIS_NodeND(&size, starts, neighbours, NULL, NULL, order, places) == METIS_OK, "METIS");
  for (int index = 0; index < size; ++index) ++places[index];
  free(starts), free(neighbours), free(order);
  return places;
}

static double solve(const Matrix* a, double* b, double* x, const char* ordering) {
  enum { world = -987654, start_up = -1, all_phases = 6 };
  DMUMPS_STRUC_C mumps = {.sym = a->is_definite, .par = 1, .job = start_up, .comm_fortran = world};
  dmumps_c(&mumps);
  mumps.icntl[0] = mumps.icntl[1] = mumps.icntl[2] = -1;
  mumps.icntl[6] = !strcmp(ordering, "metis")    ? 1
                   : !strcmp(ordering, "scotch") ? 3
                   : !strcmp(ordering, "pord")   ? 4
                                                 : 0;
  mumps.n = a->size;
  mumps.irn = malloc(a->entries * sizeof(int));
  mumps.jcn = malloc(a->entries * sizeof(int));
  mumps.a = malloc(a->entries * sizeof(double));
  for (int column = 0; column < a->size; ++column) {
    for (long at = a->starts[column]; at < a->starts[column + 1]; ++at) {
      if (a->is_definite && a->rows[at] < column) continue;
      mumps.irn[mumps.nnz] = a->rows[at] + 1;
      mumps.jcn[mumps.nnz] = column + 1;
      mumps.a[mumps.nnz++] = a->values[at];
    }
  }
  mumps.rhs = memcpy(x, b, 8 * a->size);
  const double start = now();
  if (mumps.icntl[6] == 1) mumps.perm_in = order_by_metis(a);
  mumps.job = all_phases;
  dmumps_c(&mumps);
  require(mumps.infog[0] >= 0, "MUMPS");
  return now() - start;
}
#endif

// Unlike getrusage, this does not start from the size of the process that forked this one.
static long peak_bytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  long kibibytes = 0;
  for (char line[256]; status != NULL && fgets(line, sizeof line, status);)
    sscanf(line, "VmHWM: %ld", &kibibytes);
  return 1024 * kibibytes;
}

int main(int count, char** words) {
  FILE* file = count == 3 ? fopen(words[1], "rb") : NULL;
  require(file != NULL, "usage: peer MATRIX ORDERING");
  const long* header = read_words(file, 3);
  Matrix a = {header[0], header[1], header[2]};
  a.starts = read_words(file, a.size + 1);
  a.rows = read_words(file, a.entries);
  a.values = read_words(file, a.entries);
  double* b = calloc(a.size, 8);
  double* x = calloc(a.size, 8);
  for (long at = 0; at < a.entries; ++at) b[a.rows[at]] += a.values[at];

  const double seconds = solve(&a, b, x, words[2]);
  double worst = 0;
  for (long column = 0; column < a.size; ++column) {
    for (long at = a.starts[column]; at < a.starts[column + 1]; ++at)
      b[a.rows[at]] -= a.values[at] * x[column];
  }
  for (long row = 0; row < a.size; ++row) worst = fmax(worst, fabs(b[row]));
  printf("{\"seconds\": %g, \"peak_bytes\": %ld, \"residual\": %g}\n", seconds, peak_bytes(), worst);
  return 0;
}
