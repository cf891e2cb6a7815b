#pragma once

// The words of the kernel language that the manual of release 0.1 shows.

#include "runtime/kernel/language.hpp"

namespace triga::manual {

TRIGA_FUNCTION void add_entry(int i, TRIGA_UPDATE(double) y, double a, TRIGA_READ(double) x) {
  y[i] = fma(a, x[i], y[i]);
}
TRIGA_KERNEL(vector_add, add_entry, .flops_per_item = 2);

TRIGA_GENERIC TRIGA_FUNCTION void scale_cell(int item, TRIGA_UPDATE(Real) x, Real factor) {
  x[item] *= factor;
}
TRIGA_KERNEL(scale_double, scale_cell<double>);
TRIGA_KERNEL(scale_float, scale_cell<float>);

TRIGA_GENERIC struct Signed {
  Real size;
  int is_negative;
};

TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(Signed) root_of(TRIGA_GLOBAL const Real* x) {
  const TRIGA_OF_REAL(Signed) root = {sqrt(fabs(*x)), has_sign_bit(*x)};
  return root;
}

TRIGA_FUNCTION void measure(Team team, TRIGA_WRITE(double) norms, TRIGA_READ(double) x, int n) {
  TRIGA_PREFETCH(x + 0);
  double dots[team_rows] = {0};
  team_dots(team, x, 1, x, n, dots);
  double lanes[own_lanes];
  TRIGA_FOR_OWN_LANES (i) lanes[i] = dots[0];
  const double both = lanes[0] + team_dot(team, x, x, n);
  if (team.lane == 0) norms[team.item] = sqrt(both / 2) + root_of(x + 0).is_negative;
}
TRIGA_KERNEL(norm, measure);

}  // namespace triga::manual
