#pragma once

// The arithmetic of MPDATA, for every device. A time step is a chain of stages, each of which gives values
// for a cell or for the faces below it. Equations: Smolarkiewicz 1984 (J. Comput. Phys. 54, 325),
// Smolarkiewicz and Grabowski 1990 (86, 355) for the limiter, Smolarkiewicz and Margolin 1998 (140, 459) for
// G and divergence.

#include "runtime/kernel/language.hpp"

namespace triga::advect {

enum StageKind {
  stage_donor,
  stage_antidiffuse,
  stage_divergence,
  stage_flux,
  stage_apply,
  stage_bounds,
  stage_limit,
  stage_apply_limited,
  stage_copy
};

enum StageFlag { with_g_factor = 1, with_infinite_gauge = 2, with_variable_sign = 4, giving_flux = 8 };

/// What a stage reads. A stage on one axis's faces numbers the axes from that one, and others as the grid
/// does.
enum StageInput { in_psi, in_face, in_g_factor = in_face + 3, in_first, in_second, stage_inputs };

/// An array, and the distances to a cell's neighbours in it. In a ring of planes these differ.
TRIGA_GENERIC struct Stencil {
  TRIGA_GLOBAL const Real* at;
  int below[3];  // NOLINT(modernize-avoid-c-arrays)
  int above[3];  // NOLINT(modernize-avoid-c-arrays)
};

#define TRIGA_INPUTS const TRIGA_OF_REAL(Stencil)*

TRIGA_GENERIC TRIGA_FUNCTION Real here(TRIGA_INPUTS field, long cell) {
  return field->at[cell];
}
TRIGA_GENERIC TRIGA_FUNCTION Real below(TRIGA_INPUTS field, long cell, int axis) {
  return field->at[cell + field->below[axis]];
}
TRIGA_GENERIC TRIGA_FUNCTION Real above(TRIGA_INPUTS field, long cell, int axis) {
  return field->at[cell + field->above[axis]];
}
/// Unlike `fmin` and `fmax`, these treat zeros of either sign alike on every device.
TRIGA_GENERIC TRIGA_FUNCTION Real lesser(Real a, Real b) {
  return a < b ? a : b;
}
TRIGA_GENERIC TRIGA_FUNCTION Real greater(Real a, Real b) {
  return b < a ? a : b;
}
/// Keeps 0/0 out of a ratio.
TRIGA_GENERIC TRIGA_FUNCTION Real padded(Real denominator) {
  return denominator + (Real)1e-15;
}
TRIGA_GENERIC TRIGA_FUNCTION Real upwind_flux(Real courant, Real low, Real high) {
  return courant * (has_sign_bit(courant) ? high : low);
}
TRIGA_GENERIC TRIGA_FUNCTION Real g_on_face(TRIGA_INPUTS in, long cell, int axis) {
  return (Real)0.5 * (below(in + in_g_factor, cell, axis) + here(in + in_g_factor, cell));
}

/// The share of a flow through a face that both its cells allow; `in_first` is what a cell may gain, and
/// `in_second` what it may lose.
TRIGA_GENERIC TRIGA_FUNCTION Real allowed(TRIGA_INPUTS in, Real flow, long gain_low, long gain_high,
                                          long lose_low, long lose_high) {
  const Real up = lesser(here(in + in_second, lose_low), here(in + in_first, gain_high));
  const Real down = lesser(here(in + in_first, gain_low), here(in + in_second, lose_high));
  return has_sign_bit(flow) ? down : up;
}

/// What leaves a cell along one axis. The faces hold Courant numbers for `stage_donor`, and else fluxes.
TRIGA_GENERIC TRIGA_FUNCTION Real outflow(int kind, TRIGA_INPUTS in, long cell, int axis) {
  const Real low = here(in + in_face + axis, cell);
  const Real high = above(in + in_face + axis, cell, axis);
  if (kind == stage_donor) {
    const Real psi = here(in + in_psi, cell);
    return upwind_flux(high, psi, above(in + in_psi, cell, axis)) -
           upwind_flux(low, below(in + in_psi, cell, axis), psi);
  }
  if (kind != stage_apply_limited) return high - low;
  return high * allowed(in, high, cell, cell + in[in_first].above[axis], cell,
                        cell + in[in_second].above[axis]) -
         low *
             allowed(in, low, cell + in[in_first].below[axis], cell, cell + in[in_second].below[axis], cell);
}

/// psi - div(flux) / G.
TRIGA_GENERIC TRIGA_FUNCTION Real advanced(int kind, int dimensions, int flags, TRIGA_INPUTS in, long cell) {
  Real loss = outflow(kind, in, cell, 0);
  if (dimensions > 1) loss += outflow(kind, in, cell, 1);
  if (dimensions > 2) loss += outflow(kind, in, cell, 2);
  if (flags & with_g_factor) loss /= here(in + in_g_factor, cell);
  return here(in + in_psi, cell) - loss;
}

TRIGA_GENERIC TRIGA_FUNCTION Real magnitude(int flags, TRIGA_INPUTS in, long cell) {
  const Real psi = here(in + in_psi, cell);
  return (flags & with_variable_sign) ? fabs(psi) : psi;
}

TRIGA_GENERIC struct Fraction {
  Real numerator;
  Real denominator;
};

/// a + weight * b. With `giving_flux` doubles put off dividing, which is slow, and so multiply denominators.
TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(Fraction)
    sum_of(int flags, TRIGA_OF_REAL(Fraction) a, Real weight, TRIGA_OF_REAL(Fraction) b) {
  TRIGA_OF_REAL(Fraction) sum = {0, 1};
  if ((flags & giving_flux) && sizeof(Real) == sizeof(double)) {
    sum.numerator = fma(weight * a.denominator, b.numerator, a.numerator * b.denominator);
    sum.denominator = a.denominator * b.denominator;
  } else {
    sum.numerator = fma(weight, b.numerator / b.denominator, a.numerator / a.denominator);
  }
  return sum;
}

/// `scale`, times the mean Courant number along `across` around a face, times half the relative slope of psi
/// along `across`.
TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(Fraction)
    cross_term(int flags, Real scale, TRIGA_INPUTS in, long cell, int axis, int across) {
  TRIGA_INPUTS wind = in + in_face + across;
  const long wind_before = cell + wind->below[axis];
  const Real winds = (here(wind, cell) + above(wind, cell, across)) +
                     (here(wind, wind_before) + above(wind, wind_before, across));
  const long over = cell + in[in_psi].above[across];
  const long under = cell + in[in_psi].below[across];
  const Real high = magnitude(flags, in, over) + magnitude(flags, in, over + in[in_psi].below[axis]);
  const Real low = magnitude(flags, in, under) + magnitude(flags, in, under + in[in_psi].below[axis]);
  const TRIGA_OF_REAL(Fraction)
      term = {scale * winds * (high - low),
              (flags & with_infinite_gauge) ? 32 : fma((Real)8, high + low, 8 * padded((Real)0))};
  return term;
}

/// On the face below `cell`, the Courant number that undoes the leading error of the pass before, or its
/// flux.
TRIGA_GENERIC TRIGA_FUNCTION Real antidiffusive(int dimensions, int flags, TRIGA_INPUTS in, long cell,
                                                int axis) {
  const Real courant = here(in + in_face + axis, cell);
  const Real speed = (flags & with_g_factor) ? courant / g_on_face(in, cell, axis) : courant;
  const Real high = magnitude(flags, in, cell);
  const Real low = magnitude(flags, in, cell + in[in_psi].below[axis]);
  TRIGA_OF_REAL(Fraction)
  sum = {fma(-courant, speed, fabs(courant)) * (high - low),
         (flags & with_infinite_gauge) ? 2 : padded(high) + low};
  // In 2D all that the wind decides is one factor, which the interleaved loops keep from step to step.
  if (dimensions == 2) sum = sum_of(flags, sum, (Real)-1, cross_term(flags, speed, in, cell, axis, 1 - axis));
  if (dimensions == 3) {
    sum = sum_of(flags, sum, -speed,
                 sum_of(flags, cross_term(flags, (Real)1, in, cell, axis, (axis + 1) % 3), (Real)1,
                        cross_term(flags, (Real)1, in, cell, axis, (axis + 2) % 3)));
  }
  const Real corrective = sum.numerator / sum.denominator;
  if (!(flags & giving_flux)) return corrective;
  return upwind_flux(corrective, below(in + in_psi, cell, axis), here(in + in_psi, cell));
}

TRIGA_GENERIC TRIGA_FUNCTION Real spread_beside_face(TRIGA_INPUTS in, long cell, int axis) {
  const long before = cell + in[in_face + axis].below[0];
  return outflow(stage_apply, in, cell, axis) + outflow(stage_apply, in, before, axis);
}

/// `in_first`, an antidiffusive Courant number, with the term for divergent flow.
TRIGA_GENERIC TRIGA_FUNCTION Real with_divergence(int dimensions, int flags, TRIGA_INPUTS in, long cell) {
  Real spread = above(in + in_face, cell, 0) - below(in + in_face, cell, 0);
  if (dimensions > 1) spread += spread_beside_face(in, cell, 1);
  if (dimensions > 2) spread += spread_beside_face(in, cell, 2);
  Real term = (Real)0.25 * here(in + in_face, cell) * spread;
  if (flags & with_g_factor) term /= g_on_face(in, cell, 0);
  if (flags & with_infinite_gauge)
    term *= (Real)0.5 * (below(in + in_psi, cell, 0) + here(in + in_psi, cell));
  return here(in + in_first, cell) - term;
}

TRIGA_GENERIC struct Neighbourhood {
  Real least;
  Real most;
  Real gain;
  Real loss;
  /// Computed, because GCC takes two instructions to choose between a number and a constant.
  Real zero;
};

/// Adds one axis to a cell's extrema, now and at the start of the step (`in_first`), and to its flows.
TRIGA_GENERIC TRIGA_FUNCTION void survey(TRIGA_OF_REAL(Neighbourhood) * near, TRIGA_INPUTS in, long cell,
                                         int axis) {
  const Real low = below(in + in_psi, cell, axis);
  const Real high = above(in + in_psi, cell, axis);
  const Real start_low = below(in + in_first, cell, axis);
  const Real start_high = above(in + in_first, cell, axis);
  near->least = lesser(near->least, lesser(lesser(low, start_low), lesser(high, start_high)));
  near->most = greater(near->most, greater(greater(low, start_low), greater(high, start_high)));
  // Twice the flows, so that the multipliers do these sums while the adders find the extrema.
  const Real entering = here(in + in_face + axis, cell);
  const Real leaving = above(in + in_face + axis, cell, axis);
  const Real zero = near->zero;
  near->gain = fma((Real)2, greater(entering, zero), fma((Real)-2, lesser(leaving, zero), near->gain));
  near->loss = fma((Real)2, greater(leaving, zero), fma((Real)-2, lesser(entering, zero), near->loss));
}

/// The shares of its antidiffusive gain and loss that keep a cell within its extrema.
TRIGA_GENERIC TRIGA_FUNCTION Real may_gain(int dimensions, int flags, TRIGA_INPUTS in, long cell,
                                           Real* may_lose) {
  const Real psi = here(in + in_psi, cell);
  const Real start = here(in + in_first, cell);
  const Real padding = 2 * padded((Real)0);
  // NOLINTNEXTLINE(misc-redundant-expression): see `Neighbourhood::zero`
  TRIGA_OF_REAL(Neighbourhood) near = {lesser(psi, start), greater(psi, start), padding, padding, psi - psi};
  survey(&near, in, cell, 0);
  if (dimensions > 1) survey(&near, in, cell, 1);
  if (dimensions > 2) survey(&near, in, cell, 2);
  const Real scale = (flags & with_g_factor) ? 2 * here(in + in_g_factor, cell) : (Real)2;
  *may_lose = lesser((psi - near.least) * scale, near.loss) / near.loss;
  return lesser((near.most - psi) * scale, near.gain) / near.gain;
}

/// An antidiffusive Courant number that a further pass will use, limited. Its own sign picks the branch,
/// since beside an empty cell the flux has none; a negative donor turns the flow round.
TRIGA_GENERIC TRIGA_FUNCTION Real limited(int flags, TRIGA_INPUTS in, long cell) {
  const Real courant = here(in + in_face, cell);
  const Real low = below(in + in_psi, cell, 0);
  const Real high = here(in + in_psi, cell);
  const Real donor = courant > 0 ? low : high;
  const Real flow = (flags & with_variable_sign) && donor < 0 ? -courant : courant;
  return courant * allowed(in, flow, cell + in[in_first].below[0], cell, cell + in[in_second].below[0], cell);
}

TRIGA_FUNCTION int count_results(int kind, int dimensions) {
  if (kind == stage_antidiffuse) return dimensions;
  return kind == stage_bounds ? 2 : 1;
}

/// Returns the first of the stage's results.
TRIGA_GENERIC TRIGA_FUNCTION Real stage_value(int kind, int dimensions, int flags, TRIGA_INPUTS in, long cell,
                                              Real* second, Real* third) {
  // With axes that are known only at run time, a GPU would keep all the stencils in memory.
  if (kind == stage_antidiffuse && dimensions == 3) {
    *second = antidiffusive(3, flags, in, cell, 1);
    *third = antidiffusive(3, flags, in, cell, 2);
    return antidiffusive(3, flags, in, cell, 0);
  }
  if (kind == stage_antidiffuse && dimensions == 2) {
    *second = antidiffusive(2, flags, in, cell, 1);
    return antidiffusive(2, flags, in, cell, 0);
  }
  if (kind == stage_antidiffuse) return antidiffusive(1, flags, in, cell, 0);
  if (kind == stage_flux)
    return upwind_flux(here(in + in_face, cell), below(in + in_psi, cell, 0), here(in + in_psi, cell));
  if (kind == stage_divergence) return with_divergence(dimensions, flags, in, cell);
  if (kind == stage_bounds) return may_gain(dimensions, flags, in, cell, second);
  if (kind == stage_limit) return limited(flags, in, cell);
  if (kind == stage_copy) return here(in + in_psi, cell);
  return advanced(kind, dimensions, flags, in, cell);
}

TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(Stencil)
    strided(TRIGA_GLOBAL const Real* at, int stride_0, int stride_1, int stride_2) {
  const TRIGA_OF_REAL(Stencil)
      field = {at, {-stride_0, -stride_1, -stride_2}, {stride_0, stride_1, stride_2}};
  return field;
}

/// One stage over part of a tile. `arena` holds whole fields, and the last numbers say where each starts.
TRIGA_GENERIC TRIGA_FUNCTION void run_stage(int item, TRIGA_UPDATE(Real) arena, int kind, int dimensions,
                                            int flags, int first_cell, int stride_0, int stride_1,
                                            int stride_2, int psi, int face_0, int face_1, int face_2,
                                            int g_factor, int first, int second, int result,
                                            int second_result, int third_result) {
  TRIGA_GLOBAL Real* cells = arena + first_cell;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const TRIGA_OF_REAL(Stencil) in[stage_inputs] = {strided(cells + psi, stride_0, stride_1, stride_2),
                                                   strided(cells + face_0, stride_0, stride_1, stride_2),
                                                   strided(cells + face_1, stride_0, stride_1, stride_2),
                                                   strided(cells + face_2, stride_0, stride_1, stride_2),
                                                   strided(cells + g_factor, stride_0, stride_1, stride_2),
                                                   strided(cells + first, stride_0, stride_1, stride_2),
                                                   strided(cells + second, stride_0, stride_1, stride_2)};
  Real second_value = 0;
  Real third_value = 0;
  cells[result + item] = stage_value(kind, dimensions, flags, in, item, &second_value, &third_value);
  if (count_results(kind, dimensions) > 1) cells[second_result + item] = second_value;
  if (count_results(kind, dimensions) > 2) cells[third_result + item] = third_value;
}
TRIGA_KERNEL(advect_stage_double, run_stage<double>, .flops_per_item = 25);
TRIGA_KERNEL(advect_stage_float, run_stage<float>, .flops_per_item = 25);

}  // namespace triga::advect
