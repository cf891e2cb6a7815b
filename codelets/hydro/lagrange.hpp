#pragma once

// The Lagrangian step, in the compatible form of Caramana, Burton, Shashkov and Whalen (1998): the same
// corner forces accelerate the nodes and do work on the zones, so total energy is conserved to rounding. The
// forces are evaluated once, on the mesh of the half step.
//
// An item is the cell `first + item` of the state, whose components lie `size` apart. Its temporaries are at
// `here + item` in the scratch buffer, `pitch` apart.

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

enum { corner_force = 0, mean_velocity = 24, zone_rate = 27, lagrange_temporaries = 28 };
/// These are found a plane ahead of the others, so they have their own place and pitch.
enum { zone_compression = 0, zone_stiffness = 1, gauge_temporaries = 2 };

/// How a zone is shaped and deformed at its centre, where the velocity gradient is the sum over the axes of
/// the velocity's mode times `normal`.
typedef struct {
  Vector area[3];
  Vector normal[3];
  /// The products of each normal with itself, and of the other two with each other.
  double own[3];
  double mixed[3];
  double jacobian;
  double divergence;
  double gradient_squared;
  /// Of the velocity across the zone.
  double jump_squared;
} Deformation;

/// The gradient of a velocity that has the modes `along`, applied to normal k.
TRIGA_FUNCTION Vector strain_of(const Deformation* zone, const Vector* along, int k) {
  const int l = (k + 1) % 3;
  const int m = (k + 2) % 3;
  return plus_times(plus_times(times(zone->own[k], along[k]), zone->mixed[m], along[l]), zone->mixed[l],
                    along[m]);
}

/// Gershgorin's bound for the inverse square of the zone's least width, with a weight for each axis.
TRIGA_FUNCTION double per_width_squared(const Deformation* zone, const double* weight) {
  double bound[3];
  TRIGA_FOR_EACH (k, 3) {
    const int l = (k + 1) % 3;
    const int m = (k + 2) % 3;
    const double skew = fma(weight[m], fabs(zone->mixed[l]), weight[l] * fabs(zone->mixed[m]));
    bound[k] = weight[k] * fma(weight[k], zone->own[k], skew);
  }
  return 16 * larger(larger(bound[0], bound[1]), bound[2]);
}

/// `open` is 0 for an axis along which nothing can move, and else 1.
TRIGA_FUNCTION Deformation deformation_of(const Modes* x, const Modes* u, const double* open) {
  Deformation zone;
  TRIGA_FOR_EACH (k, 3) zone.area[k] = outer(x->along[(k + 1) % 3], x->along[(k + 2) % 3]);
  zone.jacobian = inner(x->along[0], zone.area[0]);
  const double per_jacobian = 1 / zone.jacobian;
  TRIGA_FOR_EACH (k, 3) zone.normal[k] = times(open[k] * per_jacobian, zone.area[k]);
  double divergence[3];
  double gradient[3];
  double jump[3];
  TRIGA_FOR_EACH (k, 3) {
    zone.own[k] = inner(zone.normal[k], zone.normal[k]);
    zone.mixed[k] = inner(zone.normal[(k + 1) % 3], zone.normal[(k + 2) % 3]);
    divergence[k] = inner(u->along[k], zone.normal[k]);
    jump[k] = inner(u->along[k], u->along[k]);
    gradient[k] =
        fma(zone.own[k], jump[k], 2 * zone.mixed[k] * inner(u->along[(k + 1) % 3], u->along[(k + 2) % 3]));
  }
  zone.divergence = divergence[0] + divergence[1] + divergence[2];
  zone.gradient_squared = larger(gradient[0] + gradient[1] + gradient[2], 1e-200);
  zone.jump_squared = (1.0 / 16) * (jump[0] + jump[1] + jump[2]);
  return zone;
}

/// Positive unless the zone is within `depth` layers of a free surface.
TRIGA_FUNCTION double cover_of(TRIGA_GLOBAL const double* mass, int plane, int row, int walls, int depth) {
  const int stride[3] = {depth * plane, depth * row, depth};
  double cover = 1;
  TRIGA_FOR_EACH (k, 3) {
    const double below = mass[-stride[k]] + (double)(walls >> 2 * k & 1);
    const double above = mass[stride[k]] + (double)(walls >> 2 * k & 2);
    cover = smaller(cover, smaller(below, above));
  }
  return cover;
}

/// Finds how fast a zone shrinks, for its neighbours' limiters, and gives it subzonal pressures.
TRIGA_FUNCTION void gauge_zone(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                               int size, int plane, int row, int here, int pitch, double stiffness) {
  TRIGA_GLOBAL const double* cell = state + first + item;
  const Modes x = modes_of(corners_at(cell + node_position * size, size, plane, row));
  const Modes u = modes_of(corners_at(cell + node_velocity * size, size, plane, row));
  Vector area[3];
  TRIGA_FOR_EACH (k, 3) area[k] = outer(x.along[(k + 1) % 3], x.along[(k + 2) % 3]);
  const double growth = inner(u.along[0], area[0]) + inner(u.along[1], area[1]) + inner(u.along[2], area[2]);
  scratch[here + item + zone_compression * pitch] = -growth / inner(x.along[0], area[0]);
  scratch[here + item + zone_stiffness * pitch] = stiffness;
}
TRIGA_KERNEL(hydro_gauge, gauge_zone, .flops_per_item = 150);

/// Takes the subzonal pressures from a box of zones that are remapped, and so have a uniform density however
/// unequal their corners. Those within `depth` layers of a free surface keep them: the surface is Lagrangian,
/// and nothing else keeps them from crumpling.
TRIGA_FUNCTION void soften_zone(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                                int size, int plane, int row, int here, int pitch, int rows, int columns,
                                int walls, int depth) {
  const double cover = cover_of(state + first + item + zone_mass * size, plane, row, walls, depth);
  TRIGA_GLOBAL double* stiffness = scratch + here + item + zone_stiffness * pitch;
  const double kept = *stiffness;
  *stiffness = smaller(cover, margin_of(item, plane, row, rows, columns)) > 0 ? 0 : kept;
}
TRIGA_KERNEL(hydro_soften, soften_zone, .flops_per_item = 25);

/// The share of its viscosity that a zone keeps: all at a shock, and O(h²) where its neighbours shrink as it
/// does. This is Christensen's limiter (Benson, 1992), of the divergence and along the roughest axis. The
/// planes before and after are `back` and `on` from `compression`, and a boundary is a mirror.
TRIGA_FUNCTION double roughness_of(TRIGA_GLOBAL const double* compression, TRIGA_GLOBAL const double* mass,
                                   int back, int on, int plane, int row) {
  const int stride[3] = {plane, row, 1};
  const double neighbours[6] = {compression[back], compression[on], compression[-row],
                                compression[row],  compression[-1], compression[1]};
  const double own = compression[0];
  double smooth = own;
  TRIGA_FOR_EACH (k, 3) {
    const double below = mass[-stride[k]] > 0 ? neighbours[2 * k] : own;
    const double above = mass[stride[k]] > 0 ? neighbours[2 * k + 1] : own;
    smooth = smaller(smaller(0.5 * (below + above), 2 * smaller(below, above)), smooth);
  }
  return 1 - larger(smooth, 0) / larger(own, 1e-300);
}

/// Finds a zone's corner forces, and its rate: the inverse of its longest stable step. A mesh that has
/// `drift` 1 is fixed, so the gas must not cross a zone in a step.
TRIGA_FUNCTION void push_corners(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                                 int size, int plane, int row, int here, int pitch, int gauged, int back,
                                 int on, int gauged_pitch, double step, double gamma, double open_0,
                                 double open_1, double open_2, double drift, double thinnest,
                                 double quadratic, double linear, double hourglass) {
  TRIGA_GLOBAL const double* cell = state + first + item;
  TRIGA_GLOBAL const double* gauge = scratch + gauged + item;
  const double roughness =
      roughness_of(gauge + zone_compression * gauged_pitch, cell + zone_mass * size, back, on, plane, row);
  const double mass = cell[zone_mass * size];
  const double energy = cell[zone_energy * size];
  const Corners velocities = corners_at(cell + node_velocity * size, size, plane, row);
  Corners positions = corners_at(cell + node_position * size, size, plane, row);
  TRIGA_FOR_EACH (c, 8) positions.at[c] = plus_times(positions.at[c], 0.5 * step, velocities.at[c]);
  const Modes x = modes_of(positions);
  const Modes u = modes_of(velocities);
  const double open[3] = {open_0, open_1, open_2};
  const Deformation zone = deformation_of(&x, &u, open);

  // The roots and quotients are begun early, so that the geometry below hides their latency.
  const double gradient = sqrt(zone.gradient_squared);
  const double cooled = larger(fma(-0.5 * step * (gamma - 1) * zone.divergence, energy, energy), 0);
  const double sound = sqrt(gamma * (gamma - 1) * cooled);
  const double evenly[3] = {1, 1, 1};
  const double thinness = per_width_squared(&zone, evenly);
  const double per_width = sqrt(thinness);
  const double jump = sqrt(zone.jump_squared);
  const double length_per_gradient = jump / zone.gradient_squared;
  // An axis along which the zone is much thinner than across the jump takes less of the viscosity, which
  // would otherwise shorten the step by the square of their ratio.
  double weight[3];
  TRIGA_FOR_EACH (k, 3) {
    weight[k] =
        sqrt(zone.gradient_squared / larger(8 * zone.own[k] * zone.jump_squared, zone.gradient_squared));
  }

  // The exact gradient of the volume, so that a uniform pressure moves no node; and the part of each
  // hourglass mode that a linear field would have.
  Vector gain[3];
  Vector twist_gain[3];
  TRIGA_FOR_EACH (k, 3) {
    const int l = (k + 1) % 3;
    const int m = (k + 2) % 3;
    gain[k] = plus_times(zone.area[k], 1.0 / 3, outer(x.twist[m], x.twist[l]));
    twist_gain[k] = plus_outer(outer(x.twist[m], x.along[l]), x.along[m], x.twist[l]);
  }
  const double density = 64 * mass /
                         (inner(x.along[0], gain[0]) + inner(x.along[1], gain[1]) +
                          inner(x.along[2], gain[2]) - 2 * zone.jacobian);
  double warp[4][3];
  double warp_squared[4];
  TRIGA_FOR_EACH (h, 4) {
    TRIGA_FOR_EACH (k, 3) warp[h][k] = inner(x.twist[h], zone.normal[k]);
    warp_squared[h] = fma(warp[h][0], warp[h][0], fma(warp[h][1], warp[h][1], warp[h][2] * warp[h][2]));
  }
  const double inertia =
      mass / (1 + (warp_squared[0] + warp_squared[1]) + (warp_squared[2] + warp_squared[3]));

  // A tensor viscosity (Campbell and Shashkov, 2001). Its length is the zone's width across the velocity
  // jump, and it fades as the gradient becomes shear or rotation rather than compression. The linear term
  // fades twice as fast, or in a slow vortex the speed of sound would make much of a little compression.
  const double compression = smaller(larger(-zone.divergence, 0), gradient);
  const double unlimited =
      compression * length_per_gradient * fma(quadratic, jump, linear * sound * (compression / gradient));
  const double viscosity = roughness * unlimited;
  Vector weighted[3];
  Vector strain[3];
  double heating[3];
  TRIGA_FOR_EACH (k, 3) weighted[k] = times(weight[k], u.along[k]);
  TRIGA_FOR_EACH (k, 3) {
    strain[k] = strain_of(&zone, weighted, k);
    heating[k] = inner(weighted[k], strain[k]);
  }
  const double work =
      (gamma - 1) * fma(0.5 * step * fabs(heating[0] + heating[1] + heating[2]), viscosity, cooled);
  // The limiter changes from cycle to cycle, which a step that is chosen ahead cannot follow.
  const double viscous = unlimited * per_width_squared(&zone, weight);
  const double damping = hourglass * (fma(0.4 * sound, per_width, 0.5 * gradient) + 2 * viscous);

  const double friction = larger(viscous, 0.25 * damping);
  const double crossing = drift * per_width * (0.125 * sqrt(inner(u.sum, u.sum)) + 0.5 * jump);
  const double rate = friction + crossing + sqrt(fma(friction, friction, gamma * work * thinness));

  // Hourglass control damps what is left of each mode without its linear part (Flanagan and Belytschko,
  // 1981), and resists unequal corner volumes as subzonal pressures do (Caramana and Shashkov, 1998).
  Vector motion[4];
  TRIGA_FOR_EACH (h, 4) {
    motion[h] = u.twist[h];
    TRIGA_FOR_EACH (k, 3) motion[h] = plus_times(motion[h], -warp[h][k], u.along[k]);
  }
  const double stiffness = gauge[zone_stiffness * gauged_pitch];
  double spring[3];
  Modes force;
  force.sum = vector_of(0, 0, 0);
  TRIGA_FOR_EACH (k, 3) {
    const double taper = warp[(k + 1) % 3][(k + 2) % 3] + warp[(k + 2) % 3][(k + 1) % 3];
    spring[k] = -0.25 * stiffness * gamma * mass * work * taper;
    force.along[k] =
        plus_times(times(density * work * (1.0 / 64), gain[k]), -viscosity * mass * weight[k], strain[k]);
  }
  TRIGA_FOR_EACH (h, 4) {
    Vector resistance = times((-1.0 / 64) * inertia * damping, motion[h]);
    force.twist[h] = resistance;
    if (h < 3) {
      resistance = plus_times(resistance, spring[(h + 1) % 3], zone.normal[(h + 2) % 3]);
      resistance = plus_times(resistance, spring[(h + 2) % 3], zone.normal[(h + 1) % 3]);
      force.twist[h] = plus_times(resistance, density * work * (1.0 / 192), twist_gain[h % 3]);
    }
    TRIGA_FOR_EACH (k, 3) force.along[k] = plus_times(force.along[k], -warp[h][k], resistance);
  }

  TRIGA_GLOBAL double* results = scratch + here + item;
  put_corners(results + corner_force * pitch, pitch, force);
  results[zone_rate * pitch] =
      ((zone.jacobian > 0) & (per_width * thinnest < 1)) ? larger(2 * gradient, rate) : tangled_rate();
}
TRIGA_KERNEL(hydro_push, push_corners, .flops_per_item = 900);

/// Speeds this small would only breed subnormal numbers ahead of a shock, which are slow.
TRIGA_FUNCTION double unless_held(double speed, double clearance) {
  return (clearance > 0 ? fabs(speed) : 0) < 1e-80 ? 0 : speed;
}

/// Adds a node's corner forces in a fixed order. Those of the plane before are at `before + item`.
TRIGA_FUNCTION void move_node(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) next,
                              TRIGA_UPDATE(double) scratch, int first, int size, int plane, int row, int here,
                              int before, int pitch, double step, int walls) {
  TRIGA_GLOBAL const double* cell = state + first + item;
  double mass[8];
  Vector force = vector_of(0, 0, 0);
  TRIGA_FOR_EACH (c, 8) {
    mass[c] = cell[zone_mass * size - to_corner(c, plane, row)];
    TRIGA_GLOBAL const double* zone = scratch + (c < 4 ? here : before) + item - to_corner(c, 0, row);
    force = plus(force, only_if(mass[c] > 0, vector_at(zone + (corner_force + 3 * c) * pitch, pitch)));
  }
  const Sides sides = sides_of(mass, walls);
  const Vector velocity = vector_at(cell + node_velocity * size, size);
  const Vector unheld = only_if(sides.mass > 0, plus_times(velocity, step / sides.mass, force));
  const Vector later =
      vector_of(unless_held(unheld.x, sides.clearance.x), unless_held(unheld.y, sides.clearance.y),
                unless_held(unheld.z, sides.clearance.z));
  const Vector mean = times(0.5, plus(velocity, later));
  TRIGA_GLOBAL double* result = next + first + item;
  put_vector(result + node_position * size, size,
             plus_times(vector_at(cell + node_position * size, size), step, mean));
  put_vector(result + node_velocity * size, size, later);
  put_vector(scratch + here + item + mean_velocity * pitch, pitch, mean);
}
TRIGA_KERNEL(hydro_move, move_node, .flops_per_item = 60);

/// Takes the work of a zone's corner forces from its energy. The velocities of the plane after are at
/// `after + item`. A zone is tangled if it ends inside out, or with its centre beyond the walls `low` and
/// `high`.
TRIGA_FUNCTION void heat_zone(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) next,
                              TRIGA_UPDATE(double) scratch, int first, int size, int plane, int row, int here,
                              int after, int pitch, double step, double overdraft, double low_0, double low_1,
                              double low_2, double high_0, double high_1, double high_2) {
  TRIGA_GLOBAL double* zone = scratch + here + item;
  // Relative to one corner, so that a fast, cold gas is not heated by rounding.
  const Vector frame = vector_at(zone + mean_velocity * pitch, pitch);
  double power = 0;
  TRIGA_FOR_EACH (c, 8) {
    TRIGA_GLOBAL const double* node = scratch + (c < 4 ? here : after) + item + to_corner(c, 0, row);
    if (c > 0) {
      power += inner(vector_at(zone + (corner_force + 3 * c) * pitch, pitch),
                     minus(vector_at(node + mean_velocity * pitch, pitch), frame));
    }
  }
  TRIGA_GLOBAL double* result = next + first + item;
  const Modes x = modes_of(corners_at(result + node_position * size, size, plane, row));
  const Vector above = plus_times(vector_of(-low_0, -low_1, -low_2), 0.125, x.sum);
  const Vector below = plus_times(vector_of(high_0, high_1, high_2), -0.125, x.sum);
  const double room =
      smaller(smaller(smaller(above.x, below.x), smaller(above.y, below.y)), smaller(above.z, below.z));
  const double mass = state[first + item + zone_mass * size];
  const double earlier = state[first + item + zone_energy * size];
  const double energy = earlier - step * power / mass;
  const double rate = zone[zone_rate * pitch];
  result[zone_mass * size] = mass;
  result[zone_energy * size] = mass > 0 ? energy : 0;
  zone[zone_rate * pitch] =
      ((smaller(room, volume_of(x)) > 0) & is_sound_energy(energy, earlier, mass, overdraft))
          ? rate
          : tangled_rate();
}
TRIGA_KERNEL(hydro_heat, heat_zone, .flops_per_item = 190);

/// Finds the largest of the `length` rates in a row of zones, and where it is. Rows come in planes of `rows`,
/// and in `found` in planes of `found_rows`. The first zone has the place `first_place`. With `keeps`, a
/// larger rate in `found` stays.
TRIGA_FUNCTION void survey_row(int item, TRIGA_READ(double) scratch, TRIGA_UPDATE(double) found, int first,
                               int plane, int row, int rows, int length, int first_found, int found_rows,
                               int first_place, int keeps) {
  TRIGA_GLOBAL const double* rates = scratch + first + item / rows * plane + item % rows * row;
  TRIGA_GLOBAL double* result =
      found + survey_numbers * (first_found + item / rows * found_rows + item % rows);
  double largest = keeps != 0 ? result[largest_rate] : -1;
  int place = keeps != 0 ? (int)result[largest_rate_place] : 0;
  for (int zone = 0; zone < length; ++zone) {
    if (rates[zone] <= largest) continue;
    const double rate = smaller(rates[zone], tangled_rate());
    place = rate > largest ? first_place + zone : place;
    largest = rate;
  }
  result[largest_rate] = largest;
  result[largest_rate_place] = place;
}
TRIGA_KERNEL(hydro_survey, survey_row);

}  // namespace triga::hydro
