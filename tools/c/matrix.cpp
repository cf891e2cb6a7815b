#include "codelets/dense/device_matrix.hpp"
#include "tools/c/context.hpp"

namespace c = triga::c;
namespace device = triga::device;

struct TrigaMatrix {
  std::shared_ptr<c::Context> context;
  device::Matrix tiles;
};

namespace {

const device::Matrix& input(const TrigaMatrix* matrix) {
  return c::given(matrix, "a matrix").tiles;
}

device::Op operation(const TrigaOp& op) {
  return static_cast<device::Op>(c::choice(op, 2, "TrigaOp"));
}

device::Triangle triangle_of(int form) {
  c::choice(form, 2 * TRIGA_ON_RIGHT, "form of a triangle");
  return {.on_right = (form & TRIGA_ON_RIGHT) != 0,
          .upper = (form & TRIGA_UPPER) != 0,
          .transposed = (form & TRIGA_TRANSPOSE_TRIANGLE) != 0,
          .unit = (form & TRIGA_UNIT_DIAGONAL) != 0};
}

std::span<const int> places(const int* list, int count) {
  return count == 0 ? std::span<const int>() : std::span(&c::given(list, "a list of places"), count);
}

}  // namespace

TrigaStatus triga_matrix_create(TrigaContext* context, int rows, int columns, int tile_size,
                                TrigaMatrix** matrix) {
  return c::create(matrix, [&] {
    const auto& shared = c::given(context, "the context").context;
    const std::scoped_lock turn(shared->turn);
    if (rows > 0 && columns > 0)
      shared->runtime.require_room(static_cast<double>(rows) * columns * sizeof(double));
    return std::make_unique<TrigaMatrix>(TrigaMatrix{
        shared,
        {shared->runtime, rows, columns, tile_size == 0 ? device::Matrix::default_tile_size : tile_size}});
  });
}

TrigaStatus triga_matrix_shape(const TrigaMatrix* matrix, int* rows, int* columns) {
  return c::guarded([&] {
    c::given(rows, "rows") = input(matrix).rows();
    c::given(columns, "columns") = input(matrix).columns();
  });
}

TrigaStatus triga_matrix_upload(TrigaMatrix* matrix, const double* values, std::int64_t stride) {
  return c::in_turn(matrix, [&] {
    matrix->tiles.upload(c::pack(values, stride, matrix->tiles.rows(), matrix->tiles.columns()));
  });
}

TrigaStatus triga_matrix_download(const TrigaMatrix* matrix, double* values, std::int64_t stride) {
  return c::in_turn(matrix, [&] {
    c::check_columns(values, stride, matrix->tiles.rows(), matrix->tiles.columns());
    c::unpack(matrix->tiles.download(), values, stride, matrix->tiles.rows());
  });
}

void triga_matrix_destroy(TrigaMatrix* matrix) {
  c::destroy(matrix);
}

TrigaStatus triga_matrix_set(TrigaMatrix* a, double value) {
  return c::in_turn(a, [&] { device::set(a->tiles, value); });
}

TrigaStatus triga_matrix_scale(TrigaMatrix* a, double alpha) {
  return c::in_turn(a, [&] { device::scale(a->tiles, alpha); });
}

TrigaStatus triga_matrix_copy(const TrigaMatrix* source, TrigaMatrix* target) {
  return c::in_turn(target, [&] { device::copy(input(source), target->tiles); });
}

TrigaStatus triga_matrix_gemm(double alpha, const TrigaMatrix* a, TrigaOp op_a, const TrigaMatrix* b,
                              TrigaOp op_b, double beta, TrigaMatrix* c) {
  return c::in_turn(
      c, [&] { device::gemm(alpha, input(a), operation(op_a), input(b), operation(op_b), beta, c->tiles); });
}

TrigaStatus triga_matrix_gemv(double alpha, const TrigaMatrix* a, TrigaOp op_a, const TrigaMatrix* x,
                              double beta, TrigaMatrix* y) {
  return c::in_turn(y, [&] { device::gemv(alpha, input(a), operation(op_a), input(x), beta, y->tiles); });
}

TrigaStatus triga_matrix_ger(double alpha, const TrigaMatrix* x, const TrigaMatrix* y, TrigaMatrix* a) {
  return c::in_turn(a, [&] { device::ger(alpha, input(x), input(y), a->tiles); });
}

TrigaStatus triga_matrix_trsm(int form, const TrigaMatrix* triangle, TrigaMatrix* b) {
  return c::in_turn(b, [&] { device::trsm(triangle_of(form), input(triangle), b->tiles); });
}

TrigaStatus triga_matrix_trsv(int form, const TrigaMatrix* triangle, TrigaMatrix* x) {
  return c::in_turn(x, [&] { device::trsv(triangle_of(form), input(triangle), x->tiles); });
}

TrigaStatus triga_matrix_extend_add(const TrigaMatrix* source, const int* rows, const int* columns,
                                    TrigaMatrix* target) {
  return c::in_turn(target, [&] {
    const device::Matrix& block = input(source);
    device::extend_add(block, places(rows, block.rows()), places(columns, block.columns()), target->tiles);
  });
}
