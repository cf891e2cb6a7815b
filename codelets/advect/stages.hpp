#pragma once

// The arithmetic of MPDATA, for every device. A time step is a chain of stages, each of which gives values
// for a cell or for the faces below it. Equations: Smolarkiewicz 1984 (J. Comput. Phys. 54, 325),
// Smolarkiewicz and Grabowski 1990 (86, 355) for the limiter, Smolarkiewicz and Margolin 1998 (140, 459) for
// G and divergence.

#include "runtime/kernel/language.hpp"

namespace triga::advect {

enum StageKind {
  stage_donor,
  stage_roughness,
  stage_antidiffuse,
  stage_flux,
  stage_apply,
  stage_bounds,
  stage_limit,
  stage_apply_limited,
  stage_copy
};

enum StageFlag {
  with_g_factor = 1,
  with_infinite_gauge = 2,
  with_variable_sign = 4,
  giving_flux = 8,
  with_divergence = 16,
  /// `in_first` holds the cells' roughness.
  with_damping = 32,
  of_mixing_ratio = 64,
  /// `in_first` holds what blows in from beyond open edges, and NaN elsewhere.
  with_background = 128
};

/// What a stage reads. A stage on one axis's faces numbers the axes from that one, and others as the grid
/// does.
enum StageInput { in_psi, in_face, in_g_factor = in_face + 3, in_first, in_second, stage_inputs };

/// An array, and the distances to a cell's neighbours in it. In a ring of planes these differ.
TRIGA_GENERIC struct Stencil {
  TRIGA_SHARED const Real* at;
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

/// The upper face's value less the lower one's.
TRIGA_GENERIC TRIGA_FUNCTION Real rise(TRIGA_INPUTS in, long cell, int axis) {
  return above(in + in_face + axis, cell, axis) - here(in + in_face + axis, cell);
}

TRIGA_GENERIC TRIGA_FUNCTION Real divergence(int dimensions, TRIGA_INPUTS in, long cell) {
  Real sum = rise(in, cell, 0);
  if (dimensions > 1) sum += rise(in, cell, 1);
  if (dimensions > 2) sum += rise(in, cell, 2);
  return sum;
}

/// The same for the cell below along `axis`. In a ring of planes, a step down and one up do not cancel.
TRIGA_GENERIC TRIGA_FUNCTION Real rise_below(TRIGA_INPUTS in, long cell, int axis, int along) {
  TRIGA_INPUTS wind = in + in_face + along;
  const long before = cell + wind->below[axis];
  return (along == axis ? here(wind, cell) : above(wind, before, along)) - here(wind, before);
}

TRIGA_GENERIC TRIGA_FUNCTION Real divergence_below(int dimensions, TRIGA_INPUTS in, long cell, int axis) {
  Real sum = rise_below(in, cell, axis, 0);
  if (dimensions > 1) sum += rise_below(in, cell, axis, 1);
  if (dimensions > 2) sum += rise_below(in, cell, axis, 2);
  return sum;
}

TRIGA_GENERIC TRIGA_FUNCTION Real number_or(Real value, Real otherwise) {
  return value == value ? value : otherwise;  // NOLINT(misc-redundant-expression)
}

/// By how much the donor-cell scheme lowers G psi along one axis. A mixing ratio only takes after the cells
/// upwind, so a uniform one does not change at all.
TRIGA_GENERIC TRIGA_FUNCTION Real donated(int flags, TRIGA_INPUTS in, long cell, int axis) {
  const Real low = here(in + in_face + axis, cell);
  const Real high = above(in + in_face + axis, cell, axis);
  const Real psi = here(in + in_psi, cell);
  Real before = below(in + in_psi, cell, axis);
  Real after = above(in + in_psi, cell, axis);
  if (flags & with_background) {
    before = number_or(below(in + in_first, cell, axis), before);
    after = number_or(above(in + in_first, cell, axis), after);
  }
  if (flags & of_mixing_ratio)
    return lesser(high, (Real)0) * (after - psi) + greater(low, (Real)0) * (psi - before);
  return upwind_flux(high, psi, after) - upwind_flux(low, before, psi);
}

/// What leaves a cell along one axis. The faces hold Courant numbers for `stage_donor`, and else fluxes.
TRIGA_GENERIC TRIGA_FUNCTION Real outflow(int kind, int flags, TRIGA_INPUTS in, long cell, int axis) {
  if (kind == stage_donor) return donated(flags, in, cell, axis);
  if (kind != stage_apply_limited) return rise(in, cell, axis);
  const Real low = here(in + in_face + axis, cell);
  const Real high = above(in + in_face + axis, cell, axis);
  return high * allowed(in, high, cell, cell + in[in_first].above[axis], cell,
                        cell + in[in_second].above[axis]) -
         low *
             allowed(in, low, cell + in[in_first].below[axis], cell, cell + in[in_second].below[axis], cell);
}

/// psi - div(flux) / G. For a mixing ratio, G is the fluid's density in the middle of the step, and the
/// divisor is that at its end. The flux of the next pass then gives second order.
TRIGA_GENERIC TRIGA_FUNCTION Real advanced(int kind, int dimensions, int flags, TRIGA_INPUTS in, long cell) {
  Real loss = outflow(kind, flags, in, cell, 0);
  if (dimensions > 1) loss += outflow(kind, flags, in, cell, 1);
  if (dimensions > 2) loss += outflow(kind, flags, in, cell, 2);
  const Real g = (flags & with_g_factor) ? here(in + in_g_factor, cell) : (Real)1;
  if (flags & of_mixing_ratio) {
    loss /= g - (Real)0.5 * divergence(dimensions, in, cell);
  } else if (flags & with_g_factor) {
    loss /= g;
  }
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

/// Of the cell `by` elements away, behind a face with this Courant number. A mixing ratio sees its own value
/// behind a calm face, as it does behind a wall, since the value on land means nothing.
TRIGA_GENERIC TRIGA_FUNCTION Real magnitude_behind(int flags, Real courant, TRIGA_INPUTS in, long cell,
                                                   int by) {
  const Real own = magnitude(flags, in, cell);
  const Real other = magnitude(flags, in, cell + by);
  return (flags & of_mixing_ratio) && courant == 0 ? own : other;
}

/// `scale`, times the mean Courant number along `across` around a face, times half the relative slope of psi
/// along `across`.
TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(Fraction)
    cross_term(int flags, Real scale, TRIGA_INPUTS in, long cell, int axis, int across) {
  TRIGA_INPUTS wind = in + in_face + across;
  const long wind_before = cell + wind->below[axis];
  const Real winds = (here(wind, cell) + above(wind, cell, across)) +
                     (here(wind, wind_before) + above(wind, wind_before, across));
  const long before = cell + in[in_psi].below[axis];
  const int up = in[in_psi].above[across];
  const int down = in[in_psi].below[across];
  const Real high = magnitude_behind(flags, above(wind, cell, across), in, cell, up) +
                    magnitude_behind(flags, above(wind, wind_before, across), in, before, up);
  const Real low = magnitude_behind(flags, here(wind, cell), in, cell, down) +
                   magnitude_behind(flags, here(wind, wind_before), in, before, down);
  const TRIGA_OF_REAL(Fraction)
      term = {scale * winds * (high - low),
              (flags & with_infinite_gauge) ? 32 : fma((Real)8, high + low, 8 * padded((Real)0))};
  return term;
}

TRIGA_GENERIC TRIGA_FUNCTION Real curvature(TRIGA_INPUTS in, long cell, int axis) {
  const Real psi = here(in + in_psi, cell);
  return fabs((below(in + in_psi, cell, axis) + above(in + in_psi, cell, axis)) - (psi + psi));
}

TRIGA_GENERIC TRIGA_FUNCTION Real roughness(int dimensions, TRIGA_INPUTS in, long cell) {
  Real sum = curvature(in, cell, 0);
  if (dimensions > 1) sum += curvature(in, cell, 1);
  if (dimensions > 2) sum += curvature(in, cell, 2);
  return sum;
}

/// How much of the |C| of the face below `cell` is damped: the |divergence| of its two cells, and all of it
/// where the wind changes by as much from face to face, since the divergence may then vanish by chance.
TRIGA_GENERIC TRIGA_FUNCTION Real damped_size(int dimensions, Real divergences, TRIGA_INPUTS in, long cell,
                                              int axis) {
  Real low = fabs(rise_below(in, cell, axis, 0));
  Real high = fabs(rise(in, cell, 0));
  if (dimensions > 1) low += fabs(rise_below(in, cell, axis, 1));
  if (dimensions > 1) high += fabs(rise(in, cell, 1));
  if (dimensions > 2) low += fabs(rise_below(in, cell, axis, 2));
  if (dimensions > 2) high += fabs(rise(in, cell, 2));
  const Real size = fabs(here(in + in_face + axis, cell));
  return lesser(size, greater(divergences, (Real)2 * (low + high) - size));
}

TRIGA_GENERIC TRIGA_FUNCTION Real clipped(Real value, Real most) {
  return lesser(greater(value, (Real)0 - most), most);
}

/// `size` times `slope`, less the damped part. Undoing all of the first pass's diffusion leaves centred
/// differences, whose short waves grow without bound in a divergent wind, however short the step. A smooth
/// tracer is spared, as `slope` is damped only up to its roughness, `most`.
TRIGA_GENERIC TRIGA_FUNCTION Real damped(Real size, Real slope, Real part, Real most) {
  return size * slope - part * clipped(slope, most);
}

/// On the face below `cell`, the Courant number that undoes the leading error of the pass before, or its
/// flux.
TRIGA_GENERIC TRIGA_FUNCTION Real antidiffusive(int dimensions, int flags, TRIGA_INPUTS in, long cell,
                                                int axis) {
  const Real courant = here(in + in_face + axis, cell);
  const int diverges = flags & (with_divergence | with_damping);
  const Real low_divergence = diverges ? divergence_below(dimensions, in, cell, axis) : (Real)0;
  const Real high_divergence = diverges ? divergence(dimensions, in, cell) : (Real)0;
  // Every term has this factor. For damping, |C| is put in last.
  const Real factor = (flags & with_damping) ? (has_sign_bit(courant) ? (Real)-1 : (Real)1) : courant;
  const Real speed = (flags & with_g_factor) ? factor / g_on_face(in, cell, axis) : factor;
  const Real high = magnitude(flags, in, cell);
  const Real low = magnitude(flags, in, cell + in[in_psi].below[axis]);
  TRIGA_OF_REAL(Fraction)
  sum = {fma(-courant, speed, fabs(factor)) * (high - low),
         (flags & with_infinite_gauge) ? 2 : padded(high) + low};
  // In 2D all that the wind decides is one factor, which the interleaved loops keep from step to step.
  if (dimensions == 2) sum = sum_of(flags, sum, (Real)-1, cross_term(flags, speed, in, cell, axis, 1 - axis));
  if (dimensions == 3) {
    sum = sum_of(flags, sum, -speed,
                 sum_of(flags, cross_term(flags, (Real)1, in, cell, axis, (axis + 1) % 3), (Real)1,
                        cross_term(flags, (Real)1, in, cell, axis, (axis + 2) % 3)));
  }
  Real corrective = sum.numerator / sum.denominator;
  if (flags & with_divergence) {
    const Real term = (Real)0.25 * speed * (low_divergence + high_divergence);
    corrective -= (flags & with_infinite_gauge) ? term * ((Real)0.5 * (low + high)) : term;
  }
  if (flags & with_damping) {
    const Real rough = below(in + in_first, cell, axis) + here(in + in_first, cell);
    const Real part = damped_size(dimensions, fabs(low_divergence) + fabs(high_divergence), in, cell, axis);
    const Real most = (flags & with_infinite_gauge) ? (Real)0.5 * rough : rough / (padded(high) + low);
    const Real slope = corrective;
    corrective = damped(fabs(courant), slope, part, most);
    // Beside a pile that dwarfs both cells, the cross terms would feed it and a pile of the other sign.
    if (flags & with_divergence)
      corrective -= (fabs(courant) - part) *
                    clipped(slope, greater(most - (Real)2 * (fabs(low) + fabs(high)), (Real)0));
  }
  if (!(flags & giving_flux)) return corrective;
  return upwind_flux(corrective, below(in + in_psi, cell, axis), here(in + in_psi, cell));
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

/// Returns the first result of any stage but `stage_antidiffuse`.
TRIGA_GENERIC TRIGA_FUNCTION Real simple_stage_value(int kind, int dimensions, int flags, TRIGA_INPUTS in,
                                                     long cell, Real* second) {
  if (kind == stage_flux)
    return upwind_flux(here(in + in_face, cell), below(in + in_psi, cell, 0), here(in + in_psi, cell));
  if (kind == stage_roughness) return roughness(dimensions, in, cell);
  if (kind == stage_bounds) return may_gain(dimensions, flags, in, cell, second);
  if (kind == stage_limit) return limited(flags, in, cell);
  if (kind == stage_copy) return here(in + in_psi, cell);
  return advanced(kind, dimensions, flags, in, cell);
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
  return simple_stage_value(kind, dimensions, flags, in, cell, second);
}

TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(Stencil)
    strided(TRIGA_SHARED const Real* at, int stride_0, int stride_1, int stride_2) {
  const TRIGA_OF_REAL(Stencil)
      field = {at, {-stride_0, -stride_1, -stride_2}, {stride_0, stride_1, stride_2}};
  return field;
}

}  // namespace triga::advect
