#pragma once

#include "codelets/dense/host_blas.hpp"
#include "runtime/launcher.hpp"

/// What `host_blas.hpp` does for a task on a core, for one that runs on CUDA or OpenCL. The calls only start
/// the work.
namespace triga::dense {

/// A block of a matrix that lies column by column in one of the task's buffers.
struct DeviceView {
  Argument buffer;
  int rows = 0;
  int columns = 0;
  int stride = rows;
  int offset = 0;

  [[nodiscard]] DeviceView block(int row, int column, int height, int width) const {
    return {buffer, height, width, stride, offset + row + column * stride};
  }
};

/// C = C - op(A) op(B)
void subtract_product(Launcher& launcher, DeviceView a, bool transpose_a, DeviceView b, bool transpose_b,
                      DeviceView c);

/// Replaces B by X.
void solve_triangular(Launcher& launcher, Triangle form, DeviceView triangle, DeviceView b);

/// Near the middle of more than `unit` rows, and a multiple of it.
constexpr int middle_in_units(int size, int unit) {
  return (size / 2 + unit - 1) / unit * unit;
}

}  // namespace triga::dense
