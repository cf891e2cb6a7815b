#include "codelets/dense/device_blas.hpp"

#include <utility>

#include "codelets/dense/cublas.hpp"
#include "codelets/dense/gemm.hpp"
#include "codelets/dense/tile_kernels.hpp"

namespace triga::dense {
namespace {

/// The arguments that `solve_triangular` starts its codelet with.
struct DeviceSystem {
  explicit DeviceSystem(std::span<const Argument> given)
      : form{given[0].as<bool>(), given[1].as<bool>(), given[2].as<bool>(), given[3].as<bool>()},
        triangle(view_of(given.subspan(4))),
        b(view_of(given.subspan(9))) {}

  static DeviceView view_of(std::span<const Argument> given) {
    return {given[0], given[1].as<int>(), given[2].as<int>(), given[3].as<int>(), given[4].as<int>()};
  }

  Triangle form;
  DeviceView triangle, b;
};

void substitute(Launcher& launcher, Triangle form, DeviceView triangle, DeviceView b) {
  // X op(T) = B is op(T)^T x = b for each row.
  const bool flipped = form.transposed != form.on_right;
  const int lines = form.on_right ? b.rows : b.columns;
  const int step = form.on_right ? b.stride : 1;
  const int sign = form.runs_forward() ? 1 : -1;
  const int start = form.runs_forward() ? 0 : triangle.rows - 1;
  launcher.start_blocks(tile_substitute, (lines + lines_per_block - 1) / lines_per_block,
                        {128, substitution_room * sizeof(double)}, b.buffer, b.offset + start * step, lines,
                        form.on_right ? 1 : b.stride, sign * step, triangle.buffer,
                        triangle.offset + start * (triangle.stride + 1), triangle.rows,
                        sign * (flipped ? triangle.stride : 1), sign * (flipped ? 1 : triangle.stride),
                        form.unit);
}

void solve_by_halves(Launcher& launcher, Triangle form, DeviceView triangle, DeviceView b) {
  const int size = triangle.rows;
  if (size <= most_substituted) return substitute(launcher, form, triangle, b);
  const int half = middle_in_units(size, most_substituted);
  const auto part = [&](int first, int count) {
    return std::pair(triangle.block(first, first, count, count),
                     form.on_right ? b.block(0, first, b.rows, count) : b.block(first, 0, count, b.columns));
  };
  auto early = part(0, half);
  auto late = part(half, size - half);
  if (!form.runs_forward()) std::swap(early, late);
  const DeviceView coupling =
      form.upper ? triangle.block(0, half, half, size - half) : triangle.block(half, 0, size - half, half);
  solve_by_halves(launcher, form, early.first, early.second);
  form.on_right ? subtract_product(launcher, early.second, false, coupling, form.transposed, late.second)
                : subtract_product(launcher, coupling, form.transposed, early.second, false, late.second);
  solve_by_halves(launcher, form, late.first, late.second);
}

void trsm_on_opencl(const Launch& launch, const DeviceContext& device) {
  const DeviceSystem s(launch.arguments);
  solve_by_halves(*device.launcher, s.form, s.triangle, s.b);
}

#ifdef TRIGA_WITH_CUDA
void trsm_on_cuda(const Launch& launch, const DeviceContext& device) {
  static const auto solve = TRIGA_FIND(cublas(), cublasDtrsm);
  const auto [form, triangle, b] = DeviceSystem(launch.arguments);
  const double one = 1;
  check_cublas(
      solve(cublas_handle(device), form.on_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
            form.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
            form.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, form.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
            b.rows, b.columns, &one, triangle.buffer.as<const double*>() + triangle.offset, triangle.stride,
            b.buffer.as<double*>() + b.offset, b.stride),
      "solve a triangular system");
}
#else
constexpr Codelet::Function trsm_on_cuda = nullptr;
#endif

constexpr Codelet dtrsm_codelet{.name = "dtrsm", .cuda = trsm_on_cuda, .opencl = trsm_on_opencl};

}  // namespace

void subtract_product(Launcher& launcher, DeviceView a, bool transpose_a, DeviceView b, bool transpose_b,
                      DeviceView c) {
  const Kernel<TRIGA_READ(double), TRIGA_READ(double), TRIGA_UPDATE(double), bool, bool, int, int, int,
               double, double, int, int, int, int, int, int>
      kernel{&dgemm_codelet};
  if (c.rows == 0 || c.columns == 0) return;
  launcher.start(kernel, 1, a.buffer, b.buffer, c.buffer, transpose_a, transpose_b, c.rows, c.columns,
                 transpose_a ? a.rows : a.columns, -1.0, 1.0, a.offset, a.stride, b.offset, b.stride,
                 c.offset, c.stride);
}

void solve_triangular(Launcher& launcher, Triangle form, DeviceView triangle, DeviceView b) {
  const Kernel<bool, bool, bool, bool, TRIGA_READ(double), int, int, int, int, TRIGA_UPDATE(double), int, int,
               int, int>
      kernel{&dtrsm_codelet};
  launcher.start(kernel, 1, form.on_right, form.upper, form.transposed, form.unit, triangle.buffer,
                 triangle.rows, triangle.columns, triangle.stride, triangle.offset, b.buffer, b.rows,
                 b.columns, b.stride, b.offset);
}

}  // namespace triga::dense
