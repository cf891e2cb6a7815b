#pragma once

// MPDATA's stages on an accelerator.

#include "codelets/advect/stages.hpp"
#include "codelets/stencil/march.hpp"

namespace triga::advect {
#ifdef __cplusplus
using namespace stencil;  // NOLINT(google-build-using-namespace): OpenCL has no qualified names
#endif

/// A stage's numbers: its `StageFlag`s, and the window's axis for each of its own.
enum { number_flags = 0, number_axes = 1 };

// NOLINTBEGIN(modernize-avoid-c-arrays)
/// The current stage, for this thread's cells.
TRIGA_GENERIC TRIGA_FUNCTION void run_stage(Block block, const TRIGA_MARCH march, int kind, int dimensions,
                                            int flags, int stride_0, int stride_1, int stride_2) {
  TRIGA_OF_REAL(Stencil) in[stage_inputs];
  TRIGA_FOR_EACH (input, stage_inputs) {
    TRIGA_SHARED const Real* field = march->window + march->sweep->inputs[input].at;
    in[input] = strided(field, stride_0, stride_1, stride_2);
  }
  TRIGA_SHARED Real* results[3];
  TRIGA_FOR_EACH (result, 3) results[result] = march->window + march->sweep->results[result].at;
  const Range range = range_of(march);
  TRIGA_FOR_THREADS(index, block, march->cells) {
    const int cell = cell_of(range, index).at;
    Real second = 0;
    Real third = 0;
    results[0][cell] = stage_value(kind, dimensions, flags, in, cell, &second, &third);
    if (count_results(kind, dimensions) > 1) results[1][cell] = second;
    if (count_results(kind, dimensions) > 2) results[2][cell] = third;
  }
}

/// Runs the stage if it is one of the costly ones, whose code is half as long once their kind is known.
TRIGA_GENERIC TRIGA_FUNCTION bool run_known_stage(Block block, const TRIGA_MARCH march, int dimensions) {
  const int kind = march->sweep->kind;
  const int flags = march->sweep->numbers[number_flags];
  const int plane = stride_along(march, 0);
  const int row = dimensions == 3 ? stride_along(march, 1) : 1;
  if (kind == stage_donor && flags == 0) {
    run_stage(block, march, stage_donor, dimensions, 0, plane, row, 1);
  } else if (kind == stage_donor) {
    run_stage(block, march, stage_donor, dimensions, flags, plane, row, 1);
  } else if (kind == stage_antidiffuse && flags == giving_flux) {
    run_stage(block, march, stage_antidiffuse, dimensions, giving_flux, plane, row, 1);
  } else if (kind == stage_antidiffuse) {
    run_stage(block, march, stage_antidiffuse, dimensions, flags, plane, row, 1);
  } else if (kind == stage_apply) {
    run_stage(block, march, stage_apply, dimensions, flags & with_g_factor, plane, row, 1);
  } else if (kind == stage_bounds) {
    run_stage(block, march, stage_bounds, dimensions, flags & with_g_factor, plane, row, 1);
  } else if (kind == stage_apply_limited) {
    run_stage(block, march, stage_apply_limited, dimensions, flags & with_g_factor, plane, row, 1);
  } else {
    return false;
  }
  return true;
}

TRIGA_GENERIC TRIGA_FUNCTION void march_stages(Block block, TRIGA_READ(int) table, TRIGA_UPDATE(Real) result,
                                               TRIGA_UPDATE(Real) scratch, TRIGA_READ(Real) input_0,
                                               TRIGA_READ(Real) input_1, TRIGA_READ(Real) input_2,
                                               TRIGA_READ(Real) input_3, TRIGA_READ(Real) input_4,
                                               TRIGA_READ(Real) input_5, int dimensions) {
  const TRIGA_OF_REAL(Buffers)
      buffers = {result, scratch, {input_0, input_1, input_2, input_3, input_4, input_5}};
  TRIGA_OF_REAL(March) march = start_march(block, table, buffers);
  while (next_stage(block, &march, buffers)) {
    if (TRIGA_ON_GPU && dimensions == 2 && run_known_stage(block, &march, 2)) continue;
    if (TRIGA_ON_GPU && dimensions == 3 && run_known_stage(block, &march, 3)) continue;
    TRIGA_SHARED const int* numbers = march.sweep->numbers;
    run_stage(block, &march, march.sweep->kind, dimensions, numbers[number_flags],
              stride_along(&march, numbers[number_axes]), stride_along(&march, numbers[number_axes + 1]),
              stride_along(&march, numbers[number_axes + 2]));
  }
}
// NOLINTEND(modernize-avoid-c-arrays)
TRIGA_KERNEL(advect_march_double, march_stages<double>, .blocks_at_once = 2);
TRIGA_KERNEL(advect_march_float, march_stages<float>, .blocks_at_once = 2);

}  // namespace triga::advect
