/* Triga's C interface: the sparse direct solver, and dense matrices on devices. See docs/c-interface.md.
 *
 * Every function that can fail returns a status. Any thread may call; the calls on one context take turns.
 * Arrays are copied before a call returns, and handles may be destroyed in any order. */
#ifndef TRIGA_H
#define TRIGA_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TrigaStatus {
  TRIGA_OK = 0,
  /* The run failed, the tolerance could not be reached, or a solution has no correct digits. */
  TRIGA_FAILED = 1,
  TRIGA_BAD_INPUT = 2,
  TRIGA_SINGULAR = 3,
  TRIGA_NOT_POSITIVE_DEFINITE = 4,
  TRIGA_OUT_OF_MEMORY = 5
} TrigaStatus;

/* The message of this thread's latest failed call, or "". It lasts until the next one fails. */
const char* triga_last_error(void);
const char* triga_version(void);

/* ---- The workers ---- */

/* A process has one at a time, which lasts until it and all that was made with it are destroyed. */
typedef struct TrigaContext TrigaContext;

/* In every struct of options, 0 or NULL chooses the default, as does a NULL pointer to the struct. */
typedef struct TrigaContextOptions {
  /* "auto", or any of "cpu,cuda,opencl". */
  const char* devices;
  int cpus;
  /* A StarPU policy. */
  const char* scheduler;
  /* Budgets in bytes, for main memory and for each device. */
  int64_t memory;
  int64_t device_memory;
  /* The folder for tiles that exceed `memory`. */
  const char* scratch;
} TrigaContextOptions;

/* For this process alone. It does not use MPI. */
TrigaStatus triga_context_create(const TrigaContextOptions* options, TrigaContext** context);
/* Collective over a communicator, given as MPI_Comm_c2f returns it. MPI must have MPI_THREAD_MULTIPLE. */
TrigaStatus triga_context_create_mpi(const TrigaContextOptions* options, int communicator,
                                     TrigaContext** context);
/* Waits for every task, and reports any that failed. */
TrigaStatus triga_context_wait(TrigaContext* context);
/* The destroying functions accept NULL. */
void triga_context_destroy(TrigaContext* context);

/* ---- Sparse linear systems ---- */

/* On several ranks these calls are collective: all give the same arguments and get the same results. */
typedef struct TrigaSparse TrigaSparse;

typedef enum TrigaMethod { TRIGA_METHOD_AUTO, TRIGA_LU, TRIGA_CHOLESKY, TRIGA_LDLT } TrigaMethod;
typedef enum TrigaOrdering { TRIGA_ORDERING_AUTO, TRIGA_AMD, TRIGA_DISSECTION, TRIGA_METIS } TrigaOrdering;
typedef enum TrigaOp { TRIGA_PLAIN, TRIGA_TRANSPOSED } TrigaOp;

typedef struct TrigaSparseOptions {
  TrigaMethod method;
  TrigaOrdering ordering;
  /* A pivot is at least this part of the largest entry in its column; by default 0.01. */
  double pivot_threshold;
  /* The normwise backward error that a solve must reach; by default 1e-14. */
  double tolerance;
  /* Go on with a matrix that is singular to working precision, as long as no pivot is zero, and with
   * a solution that has no correct digits. */
  int accepts_ill_conditioned;
} TrigaSparseOptions;

typedef struct TrigaSparseInfo {
  /* Never TRIGA_METHOD_AUTO. */
  TrigaMethod method;
  int64_t factor_nonzeros;
  /* For Cholesky and LDL^T. */
  int64_t negative_eigenvalues;
  double flops;
  /* Of the latest solve. */
  double backward_error;
  int refinement_steps;
} TrigaSparseInfo;

/* Orders a square matrix in compressed rows: row i has the entries from row_starts[i] up to
 * row_starts[i + 1], counted from 0. They may come in any order, and those in one place are added. A
 * symmetric matrix has both triangles. The values guide the scaling and the choice of method, and a
 * matrix that plainly cannot be factored is refused here already. */
TrigaStatus triga_sparse_analyse(TrigaContext* context, int32_t size, const int64_t* row_starts,
                                 const int32_t* columns, const double* values,
                                 const TrigaSparseOptions* options, TrigaSparse** solver);
/* Factors the values that were given last. */
TrigaStatus triga_sparse_factor(TrigaSparse* solver);
/* Factors new values, in the order of the first. After a failure, nothing is solved until one succeeds. */
TrigaStatus triga_sparse_refactor(TrigaSparse* solver, const double* values);
/* Solves op(A) X = B and refines. Column j of B starts at b[j * b_stride]. x may be b. */
TrigaStatus triga_sparse_solve(TrigaSparse* solver, TrigaOp op, int count, const double* b, int64_t b_stride,
                               double* x, int64_t x_stride);
/* Writes the factors, but not the matrix, to one file that appears once it is whole. */
TrigaStatus triga_sparse_save(const TrigaSparse* solver, const char* path);
/* In place of analysing and factoring. A damaged file, or one of another matrix, is bad input. */
TrigaStatus triga_sparse_load(TrigaContext* context, const char* path, int32_t size,
                              const int64_t* row_starts, const int32_t* columns, const double* values,
                              const TrigaSparseOptions* options, TrigaSparse** solver);
TrigaStatus triga_sparse_info(const TrigaSparse* solver, TrigaSparseInfo* info);
/* An estimate of |x - exact| / |x| in the infinity norm, for the worst column of the latest solve that
 * succeeded; 0 before the first. */
TrigaStatus triga_sparse_forward_error(const TrigaSparse* solver, double* forward_error);
void triga_sparse_destroy(TrigaSparse* solver);

/* ---- Dense matrices on devices ---- */

/* A matrix of one rank. Operations return once they are submitted, and take effect in the order of the
 * calls. Their operands have one tile size, and the result is none of the inputs. A vector has one column. */
typedef struct TrigaMatrix TrigaMatrix;

/* The form of a triangular system is TRIGA_LOWER or TRIGA_UPPER, with any of the others added by `|`. */
enum {
  TRIGA_LOWER = 0,
  TRIGA_UPPER = 1,
  /* op(T) is the transpose. */
  TRIGA_TRANSPOSE_TRIANGLE = 2,
  /* The diagonal is taken to be 1. */
  TRIGA_UNIT_DIAGONAL = 4,
  /* X op(T) = B, in place of op(T) X = B. */
  TRIGA_ON_RIGHT = 8
};

/* It starts as zeros. A tile size of 0 means 512. */
TrigaStatus triga_matrix_create(TrigaContext* context, int rows, int columns, int tile_size,
                                TrigaMatrix** matrix);
TrigaStatus triga_matrix_shape(const TrigaMatrix* matrix, int* rows, int* columns);
/* Column j starts at values[j * stride]. */
TrigaStatus triga_matrix_upload(TrigaMatrix* matrix, const double* values, int64_t stride);
/* Waits for the operations that write this matrix. */
TrigaStatus triga_matrix_download(const TrigaMatrix* matrix, double* values, int64_t stride);
void triga_matrix_destroy(TrigaMatrix* matrix);

TrigaStatus triga_matrix_set(TrigaMatrix* a, double value);
TrigaStatus triga_matrix_scale(TrigaMatrix* a, double alpha);
TrigaStatus triga_matrix_copy(const TrigaMatrix* source, TrigaMatrix* target);
/* C = alpha op(A) op(B) + beta C */
TrigaStatus triga_matrix_gemm(double alpha, const TrigaMatrix* a, TrigaOp op_a, const TrigaMatrix* b,
                              TrigaOp op_b, double beta, TrigaMatrix* c);
/* y = alpha op(A) x + beta y */
TrigaStatus triga_matrix_gemv(double alpha, const TrigaMatrix* a, TrigaOp op_a, const TrigaMatrix* x,
                              double beta, TrigaMatrix* y);
/* A = A + alpha x y^T */
TrigaStatus triga_matrix_ger(double alpha, const TrigaMatrix* x, const TrigaMatrix* y, TrigaMatrix* a);
/* These replace B or x by the solution. The other half of `triangle` is not read. */
TrigaStatus triga_matrix_trsm(int form, const TrigaMatrix* triangle, TrigaMatrix* b);
TrigaStatus triga_matrix_trsv(int form, const TrigaMatrix* triangle, TrigaMatrix* x);
/* target(rows[i], columns[j]) += source(i, j). No index comes twice in its list. Tile sizes may differ. */
TrigaStatus triga_matrix_extend_add(const TrigaMatrix* source, const int* rows, const int* columns,
                                    TrigaMatrix* target);

#ifdef __cplusplus
}
#endif

#endif
