#pragma once

// What a run needs besides the stages of MPDATA.

#include "runtime/kernel/language.hpp"

namespace triga::advect {

/// The wind between two records.
TRIGA_GENERIC TRIGA_FUNCTION void blend_winds(int item, TRIGA_WRITE(Real) wind, TRIGA_READ(Real) earlier,
                                              TRIGA_READ(Real) later, Real share_of_later) {
  wind[item] = earlier[item] + share_of_later * (later[item] - earlier[item]);
}
TRIGA_KERNEL(advect_blend_double, blend_winds<double>, .flops_per_item = 3);
TRIGA_KERNEL(advect_blend_float, blend_winds<float>, .flops_per_item = 3);

/// Gives a row that is centred on a pole its mean, since its cells are wedges of one cap. It has one item.
TRIGA_GENERIC TRIGA_FUNCTION void mix_cap(Block block, TRIGA_UPDATE(Real) psi, TRIGA_READ(Real) g_factor,
                                          int first, int length) {
  TRIGA_SHARED double* masses = block.shared;
  TRIGA_SHARED double* areas = masses + team_lanes;
  TRIGA_SHARED double* unequal = areas + team_lanes;
  TRIGA_FOR_THREADS(lane, block, team_lanes) {
    masses[lane] = areas[lane] = unequal[lane] = 0;
    for (int cell = first + lane; cell < first + length; cell += team_lanes) {
      masses[lane] += (double)g_factor[cell] * psi[cell];
      areas[lane] += g_factor[cell];
      if (psi[cell] != psi[first]) unequal[lane] = 1;
    }
  }
  block_barrier();
  double mass = 0;
  double area = 0;
  double differences = 0;
  for (int lane = 0; lane < team_lanes; ++lane) {
    mass += masses[lane];
    area += areas[lane];
    differences += unequal[lane];
  }
  // Rounding must not disturb a uniform mixing ratio.
  if (differences == 0) return;
  TRIGA_FOR_THREADS(cell, block, length) psi[first + cell] = (Real)(mass / area);
}
TRIGA_KERNEL(advect_cap_double, mix_cap<double>);
TRIGA_KERNEL(advect_cap_float, mix_cap<float>);

}  // namespace triga::advect
