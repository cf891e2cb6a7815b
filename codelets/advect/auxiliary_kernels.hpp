#pragma once

// What a run needs besides the stages of MPDATA.

#include "runtime/kernel/language.hpp"

namespace triga::advect {

TRIGA_GENERIC TRIGA_FUNCTION void move_element(int item, TRIGA_READ(Real) from, int from_first,
                                               TRIGA_UPDATE(Real) to, int to_first) {
  to[to_first + item] = from[from_first + item];
}
TRIGA_KERNEL(advect_move_double, move_element<double>);
TRIGA_KERNEL(advect_move_float, move_element<float>);

/// Along one axis of a padded tile, copies the cells at `first_inside` and `last_inside` outwards. An item is
/// one line of `length` cells, `stride` apart; lines come in groups of `stride`, which are `group_stride`
/// apart.
TRIGA_GENERIC TRIGA_FUNCTION void extend_line(int item, TRIGA_UPDATE(Real) arena, int field, int stride,
                                              int group_stride, int length, int first_inside,
                                              int last_inside) {
  TRIGA_GLOBAL Real* line = arena + field + item / stride * group_stride + item % stride;
  for (int cell = 0; cell < first_inside; ++cell) line[cell * stride] = line[first_inside * stride];
  for (int cell = last_inside + 1; cell < length; ++cell) line[cell * stride] = line[last_inside * stride];
}
TRIGA_KERNEL(advect_extend_double, extend_line<double>);
TRIGA_KERNEL(advect_extend_float, extend_line<float>);

/// The wind between two records.
TRIGA_GENERIC TRIGA_FUNCTION void blend_winds(int item, TRIGA_WRITE(Real) wind, TRIGA_READ(Real) earlier,
                                              TRIGA_READ(Real) later, Real share_of_later) {
  wind[item] = earlier[item] + share_of_later * (later[item] - earlier[item]);
}
TRIGA_KERNEL(advect_blend_double, blend_winds<double>, .flops_per_item = 3);
TRIGA_KERNEL(advect_blend_float, blend_winds<float>, .flops_per_item = 3);

/// Gives a row that is centred on a pole its mean, since its cells are wedges of one cap. It has one item.
TRIGA_GENERIC TRIGA_FUNCTION void mix_cap(int item, TRIGA_UPDATE(Real) psi, TRIGA_READ(Real) g_factor,
                                          int first, int length) {
  if (item > 0) return;
  double mass = 0;
  double area = 0;
  int is_even = 1;
  for (int cell = first; cell < first + length; ++cell) {
    mass += (double)g_factor[cell] * psi[cell];
    area += g_factor[cell];
    if (psi[cell] != psi[first]) is_even = 0;
  }
  // Rounding must not disturb a uniform mixing ratio.
  if (is_even) return;
  for (int cell = first; cell < first + length; ++cell) psi[cell] = (Real)(mass / area);
}
TRIGA_KERNEL(advect_cap_double, mix_cap<double>);
TRIGA_KERNEL(advect_cap_float, mix_cap<float>);

}  // namespace triga::advect
