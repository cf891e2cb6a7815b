#pragma once

// The remap's stages on an accelerator. stage_lists.cpp gives the order of their inputs and results.

#include "codelets/hydro/hexahedron.hpp"
#include "codelets/hydro/remap.hpp"
#include "codelets/stencil/march.hpp"

namespace triga::hydro {
#ifdef __cplusplus
using namespace stencil;  // NOLINT(google-build-using-namespace): OpenCL has no qualified names
#endif

/// The numbers of `stage_restore` are the tile's first node, and those of `stage_relax` the box of relaxed
/// nodes. The stages of a sweep have its axis.
enum {
  stage_restore,
  stage_relax,
  stage_weigh,
  stage_settle,
  stage_cross,
  stage_carry,
  stage_count,
  stage_mix_zone,
  stage_mix_node
};

TRIGA_GENERIC TRIGA_FUNCTION void run_sweep_stage(const TRIGA_MARCH march, Cell cell, double vacuum) {
  const int kind = march->sweep->kind;
  const int axis = march->sweep->numbers[0];
  const int along = stride_along(march, axis);
  const int left = stride_along(march, axis == 2 ? 0 : axis + 1);
  const int up = stride_along(march, axis == 0 ? 2 : axis - 1);
  TRIGA_SHARED const Slot* in = march->sweep->inputs;
  TRIGA_SHARED const double* first = input_at(march, 0, cell);
  TRIGA_SHARED const double* second = input_at(march, 1, cell);
  TRIGA_SHARED const double* third = input_at(march, 2, cell);
  TRIGA_SHARED const double* fourth = input_at(march, 3, cell);
  TRIGA_SHARED double* result = result_at(march, 0, cell);
  const int pitch = march->sweep->results[0].pitch;
  if (kind == stage_cross) {
    cross_face(swept_volume(first, in[0].pitch, second, in[1].pitch, left, up), third, fourth,
               input_at(march, 4, cell), along, vacuum, result, pitch);
  } else if (kind == stage_carry) {
    cross_edge(first + mass_flux * in[0].pitch, second, in[1].pitch, third, fourth, along, left, up, result,
               pitch);
  } else if (kind == stage_count) {
    const Escape escape = escape_from(first, second, third, in[2].pitch, fourth, in[3].pitch, along);
    TRIGA_SHARED const double* escaped = input_at(march, 4, cell);
    result[0] = escaped[0] + escape.mass;
    result[pitch] = escaped[in[4].pitch] + escape.energy;
  } else if (kind == stage_mix_zone) {
    const MixedZone zone = mix_zone(*first, *second, *third, fourth, in[3].pitch, along);
    *result = zone.mass;
    *result_at(march, 1, cell) = zone.energy;
    *result_at(march, 2, cell) = zone.volume;
  } else {
    const MixedNode node = mix_node(vector_at(first, in[0].pitch), *second, *third, *fourth,
                                    input_at(march, 4, cell), in[4].pitch, along);
    put_vector(result, pitch, node.velocity);
    *result_at(march, 1, cell) = node.mass;
    *result_at(march, 2, cell) = node.heat;
  }
}

TRIGA_GENERIC TRIGA_FUNCTION void run_mesh_stage(const TRIGA_MARCH march, Cell cell, int walls, Vector open,
                                                 Vector spacing, double step, double overdraft) {
  const int kind = march->sweep->kind;
  const int plane = stride_along(march, 0);
  const int row = stride_along(march, 1);
  TRIGA_SHARED const int* numbers = march->sweep->numbers;
  TRIGA_SHARED const Slot* in = march->sweep->inputs;
  TRIGA_SHARED const double* first = input_at(march, 0, cell);
  TRIGA_SHARED const double* second = input_at(march, 1, cell);
  TRIGA_SHARED const double* third = input_at(march, 2, cell);
  TRIGA_SHARED double* result = result_at(march, 0, cell);
  const int pitch = march->sweep->results[0].pitch;
  if (kind == stage_restore) {
    put_vector(result, pitch,
               vector_of((numbers[0] + cell.plane) * spacing.x, (numbers[1] + cell.row) * spacing.y,
                         (numbers[2] + cell.column) * spacing.z));
  } else if (kind == stage_relax) {
    Vector target = vector_at(first, in[0].pitch);
    if (holds_cell(numbers, cell))
      target = relax_node(first, in[0].pitch, second, in[1].pitch, third, plane, row, walls, open, step, 1);
    put_vector(result, pitch, target);
  } else if (kind == stage_weigh) {
    const WeighedNode node = weigh_node(second, third, plane, row, walls);
    *result = volume_of(modes_of(corners_at(first, in[0].pitch, plane, row)));
    *result_at(march, 1, cell) = node.mass;
    *result_at(march, 2, cell) = node.holds;
    *result_at(march, 3, cell) = node.leeway;
    *result_at(march, 4, cell) = 0;
  } else {
    const SettledCell settled =
        settle_cell(vector_at(first, in[0].pitch), second, third, plane, row, *input_at(march, 3, cell),
                    *input_at(march, 4, cell), *input_at(march, 5, cell), overdraft);
    put_vector(result, pitch, settled.position);
    *result_at(march, 1, cell) = settled.energy;
    *result_at(march, 2, cell) = settled.rate;
  }
}

TRIGA_GENERIC TRIGA_FUNCTION void march_remap(Block block, TRIGA_READ(int) table, TRIGA_UPDATE(Real) state,
                                              TRIGA_UPDATE(Real) scratch, TRIGA_READ(Real) earlier, int walls,
                                              double open_0, double open_1, double open_2, double spacing_0,
                                              double spacing_1, double spacing_2, double step, double vacuum,
                                              double overdraft) {
  const TRIGA_OF_REAL(Buffers)
      buffers = {state, scratch, {earlier, earlier, earlier, earlier, earlier, earlier}};
  TRIGA_OF_REAL(March) march = start_march(block, table, buffers);
  while (next_stage(block, &march, buffers)) {
    TRIGA_FOR_THREADS(index, block, march.cells) {
      const Cell cell = cell_of(range_of(&march), index);
      if (march.sweep->kind >= stage_cross) {
        run_sweep_stage(&march, cell, vacuum);
      } else {
        run_mesh_stage(&march, cell, walls, vector_of(open_0, open_1, open_2),
                       vector_of(spacing_0, spacing_1, spacing_2), step, overdraft);
      }
    }
  }
}
TRIGA_KERNEL(hydro_march_remap, march_remap<double>);

}  // namespace triga::hydro
