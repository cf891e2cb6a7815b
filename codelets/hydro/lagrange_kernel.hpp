#pragma once

// The Lagrangian step's stages on an accelerator. stage_lists.cpp gives the order of their inputs and
// results.

#include "codelets/hydro/hexahedron.hpp"
// OpenCL gets the headers in this order.
#include "codelets/hydro/distortion.hpp"
#include "codelets/hydro/lagrange.hpp"
#include "codelets/stencil/march.hpp"

namespace triga::hydro {
#ifdef __cplusplus
using namespace stencil;  // NOLINT(google-build-using-namespace): OpenCL has no qualified names
#endif

/// The numbers of `stage_push` are the box of softened zones.
enum { stage_gauge, stage_push, stage_move, stage_heat, stage_inspect };

TRIGA_GENERIC TRIGA_FUNCTION void run_lagrange_stage(const TRIGA_MARCH march, Cell cell, Constants cycle,
                                                     Tolerance tolerance, int walls, int depth) {
  const int kind = march->sweep->kind;
  const int plane = stride_along(march, 0);
  const int row = stride_along(march, 1);
  TRIGA_SHARED const Slot* in = march->sweep->inputs;
  TRIGA_SHARED const Slot* out = march->sweep->results;
  TRIGA_SHARED const double* nodes = input_at(march, 0, cell);
  TRIGA_SHARED const double* mass = input_at(march, 1, cell);
  if (kind == stage_gauge) {
    *result_at(march, 0, cell) = compression_of(nodes, in[0].pitch, plane, row);
  } else if (kind == stage_push) {
    const bool is_soft =
        holds_cell(march->sweep->numbers, cell) && cover_of(mass, plane, row, walls, depth) > 0;
    const double roughness = roughness_of(input_at(march, 3, cell), mass, -plane, plane, plane, row);
    const double rate =
        push_corners(cycle, nodes, in[0].pitch, plane, row, *mass, *input_at(march, 2, cell), roughness,
                     is_soft ? 0 : cycle.stiffness, result_at(march, 0, cell), out[0].pitch);
    *result_at(march, 1, cell) = rate;
  } else if (kind == stage_move) {
    const MovedNode node = move_node(nodes, in[0].pitch, mass, plane, row, input_at(march, 2, cell),
                                     in[2].pitch, -plane, cycle.step, walls);
    put_vector(result_at(march, 0, cell), out[0].pitch, node.position);
    put_vector(result_at(march, 1, cell), out[1].pitch, node.velocity);
    put_vector(result_at(march, 2, cell), out[2].pitch, node.mean_velocity);
  } else if (kind == stage_heat) {
    const double power =
        power_of(input_at(march, 3, cell), in[3].pitch, input_at(march, 4, cell), in[4].pitch, plane, row);
    const HeatedZone zone = heat_zone(cycle, modes_of(corners_at(nodes, in[0].pitch, plane, row)), power,
                                      *mass, *input_at(march, 2, cell), *input_at(march, 5, cell));
    result_at(march, 0, cell)[0] = *mass;
    result_at(march, 0, cell)[out[0].pitch] = zone.energy;
    *result_at(march, 1, cell) = zone.rate;
  } else {
    *result_at(march, 0, cell) = mark_of(corners_at(nodes, in[0].pitch, plane, row), tolerance);
  }
}

/// The doubles are the members of `Constants` and `Tolerance`.
TRIGA_GENERIC TRIGA_FUNCTION void march_lagrange(
    Block block, TRIGA_READ(int) table, TRIGA_UPDATE(Real) next, TRIGA_UPDATE(Real) scratch,
    TRIGA_READ(Real) state, int walls, int depth, double step, double gamma, double open_0, double open_1,
    double open_2, double drift, double thinnest, double quadratic, double linear, double hourglass,
    double stiffness, double overdraft, double low_0, double low_1, double low_2, double high_0,
    double high_1, double high_2, double per_spacing_0, double per_spacing_1, double per_spacing_2,
    double least_share, double most_turn) {
  const Constants cycle = {step,
                           gamma,
                           {open_0, open_1, open_2},
                           drift,
                           thinnest,
                           quadratic,
                           linear,
                           hourglass,
                           stiffness,
                           overdraft,
                           {low_0, low_1, low_2},
                           {high_0, high_1, high_2}};
  const Tolerance tolerance = {{per_spacing_0, per_spacing_1, per_spacing_2}, least_share, most_turn};
  const TRIGA_OF_REAL(Buffers) buffers = {next, scratch, {state, state, state, state, state, state}};
  TRIGA_OF_REAL(March) march = start_march(block, table, buffers);
  while (next_stage(block, &march, buffers)) {
    TRIGA_FOR_THREADS(index, block, march.cells)
    run_lagrange_stage(&march, cell_of(range_of(&march), index), cycle, tolerance, walls, depth);
  }
}
TRIGA_KERNEL(hydro_march_lagrange, march_lagrange<double>);

}  // namespace triga::hydro
