#pragma once

// The Lagrangian step, in the compatible form of Caramana, Burton, Shashkov and Whalen (1998): the same
// corner forces accelerate the nodes and do work on the zones, so total energy is conserved to rounding. The
// forces are evaluated once, on the mesh of the half step.
//
// A pointer is to a cell of a field. Its neighbours are `plane`, `row` and 1 away, and its other components a
// pitch. `nodes` has the positions and then the velocities.

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

/// What is the same for every zone in a cycle.
typedef struct {
  double step;
  double gamma;
  /// 0 for an axis along which nothing can move, and else 1.
  double open[3];
  /// 1 for a fixed mesh, where the gas must not cross a zone in a step, and else 0.
  double drift;
  double thinnest;
  double quadratic;
  double linear;
  double hourglass;
  /// Of the subzonal pressures.
  double stiffness;
  double overdraft;
  /// A zone whose centre is beyond these has gone through a wall.
  Vector low;
  Vector high;
} Constants;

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

/// Positive unless the zone is within `depth` layers of a free surface. Zones that are remapped have a
/// uniform density however unequal their corners, and so no subzonal pressures. These keep them: the surface
/// is Lagrangian, and nothing else keeps them from crumpling.
TRIGA_FUNCTION double cover_of(TRIGA_SHARED const double* mass, int plane, int row, int walls, int depth) {
  const int stride[3] = {depth * plane, depth * row, depth};
  double cover = 1;
  TRIGA_FOR_EACH (k, 3) {
    const double below = mass[-stride[k]] + (double)(walls >> 2 * k & 1);
    const double above = mass[stride[k]] + (double)(walls >> 2 * k & 2);
    cover = smaller(cover, smaller(below, above));
  }
  return cover;
}

/// How fast a zone shrinks, for its neighbours' limiters.
TRIGA_FUNCTION double compression_of(TRIGA_SHARED const double* nodes, int pitch, int plane, int row) {
  const Modes x = modes_of(corners_at(nodes + node_position * pitch, pitch, plane, row));
  const Modes u = modes_of(corners_at(nodes + node_velocity * pitch, pitch, plane, row));
  Vector area[3];
  TRIGA_FOR_EACH (k, 3) area[k] = outer(x.along[(k + 1) % 3], x.along[(k + 2) % 3]);
  const double growth = inner(u.along[0], area[0]) + inner(u.along[1], area[1]) + inner(u.along[2], area[2]);
  return -growth / inner(x.along[0], area[0]);
}

/// The share of its viscosity that a zone keeps: all at a shock, and O(h²) where its neighbours shrink as it
/// does. This is Christensen's limiter (Benson, 1992), of the divergence and along the roughest axis. The
/// planes before and after are `back` and `on` from `compression`, and a boundary is a mirror.
TRIGA_FUNCTION double roughness_of(TRIGA_SHARED const double* compression, TRIGA_SHARED const double* mass,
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

/// Puts a zone's corner forces in `forces`, and returns its rate: the inverse of its longest stable step.
TRIGA_FUNCTION double push_corners(Constants cycle, TRIGA_SHARED const double* nodes, int pitch, int plane,
                                   int row, double mass, double energy, double roughness, double stiffness,
                                   TRIGA_SHARED double* forces, int forces_pitch) {
  const double step = cycle.step;
  const double gamma = cycle.gamma;
  const Corners velocities = corners_at(nodes + node_velocity * pitch, pitch, plane, row);
  Corners positions = corners_at(nodes + node_position * pitch, pitch, plane, row);
  TRIGA_FOR_EACH (c, 8) positions.at[c] = plus_times(positions.at[c], 0.5 * step, velocities.at[c]);
  const Modes x = modes_of(positions);
  const Modes u = modes_of(velocities);
  const Deformation zone = deformation_of(&x, &u, cycle.open);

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
  const double unlimited = compression * length_per_gradient *
                           fma(cycle.quadratic, jump, cycle.linear * sound * (compression / gradient));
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
  const double damping = cycle.hourglass * (fma(0.4 * sound, per_width, 0.5 * gradient) + 2 * viscous);

  const double friction = larger(viscous, 0.25 * damping);
  const double crossing = cycle.drift * per_width * (0.125 * sqrt(inner(u.sum, u.sum)) + 0.5 * jump);
  const double rate = friction + crossing + sqrt(fma(friction, friction, gamma * work * thinness));

  // Hourglass control damps what is left of each mode without its linear part (Flanagan and Belytschko,
  // 1981), and resists unequal corner volumes as subzonal pressures do (Caramana and Shashkov, 1998).
  Vector motion[4];
  TRIGA_FOR_EACH (h, 4) {
    motion[h] = u.twist[h];
    TRIGA_FOR_EACH (k, 3) motion[h] = plus_times(motion[h], -warp[h][k], u.along[k]);
  }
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

  put_corners(forces, forces_pitch, force);
  return ((zone.jacobian > 0) & (per_width * cycle.thinnest < 1)) ? larger(2 * gradient, rate)
                                                                  : tangled_rate();
}

/// Speeds this small would only breed subnormal numbers ahead of a shock, which are slow.
TRIGA_FUNCTION double unless_held(double speed, double clearance) {
  return (clearance > 0 ? fabs(speed) : 0) < 1e-80 ? 0 : speed;
}

typedef struct {
  Vector position;
  Vector velocity;
  /// Over the step.
  Vector mean_velocity;
} MovedNode;

/// Adds a node's corner forces in a fixed order. Those of the plane before are `back` from `forces`.
TRIGA_FUNCTION MovedNode move_node(TRIGA_SHARED const double* nodes, int pitch,
                                   TRIGA_SHARED const double* masses, int plane, int row,
                                   TRIGA_SHARED const double* forces, int forces_pitch, int back, double step,
                                   int walls) {
  double mass[8];
  Vector force = vector_of(0, 0, 0);
  TRIGA_FOR_EACH (c, 8) {
    mass[c] = masses[-to_corner(c, plane, row)];
    TRIGA_SHARED const double* zone = forces + (c < 4 ? 0 : back) - to_corner(c, 0, row);
    force = plus(force, only_if(mass[c] > 0, vector_at(zone + 3 * c * forces_pitch, forces_pitch)));
  }
  const Sides sides = sides_of(mass, walls);
  const Vector velocity = vector_at(nodes + node_velocity * pitch, pitch);
  const Vector unheld = only_if(sides.mass > 0, plus_times(velocity, step / sides.mass, force));
  const Vector later =
      vector_of(unless_held(unheld.x, sides.clearance.x), unless_held(unheld.y, sides.clearance.y),
                unless_held(unheld.z, sides.clearance.z));
  const Vector mean = times(0.5, plus(velocity, later));
  const MovedNode node = {plus_times(vector_at(nodes + node_position * pitch, pitch), step, mean), later,
                          mean};
  return node;
}

/// The rate at which a zone's corner forces do work. The mean velocities of the plane after are `on` from
/// `means`.
TRIGA_FUNCTION double power_of(TRIGA_SHARED const double* forces, int forces_pitch,
                               TRIGA_SHARED const double* means, int pitch, int on, int row) {
  // Relative to one corner, so that a fast, cold gas is not heated by rounding.
  const Vector frame = vector_at(means, pitch);
  double power = 0;
  TRIGA_FOR_EACH (c, 8) {
    TRIGA_SHARED const double* node = means + (c < 4 ? 0 : on) + to_corner(c, 0, row);
    if (c > 0)
      power +=
          inner(vector_at(forces + 3 * c * forces_pitch, forces_pitch), minus(vector_at(node, pitch), frame));
  }
  return power;
}

typedef struct {
  double energy;
  double rate;
} HeatedZone;

/// Takes the work from a zone's energy. It is tangled if its new corners `x` are inside out or beyond a wall.
TRIGA_FUNCTION HeatedZone heat_zone(Constants cycle, Modes x, double power, double mass, double earlier,
                                    double rate) {
  const Vector above = plus_times(vector_of(-cycle.low.x, -cycle.low.y, -cycle.low.z), 0.125, x.sum);
  const Vector below = plus_times(cycle.high, -0.125, x.sum);
  const double room =
      smaller(smaller(smaller(above.x, below.x), smaller(above.y, below.y)), smaller(above.z, below.z));
  const double energy = earlier - cycle.step * power / mass;
  const bool is_sound =
      (smaller(room, volume_of(x)) > 0) & is_sound_energy(energy, earlier, mass, cycle.overdraft);
  const HeatedZone zone = {mass > 0 ? energy : 0, is_sound ? rate : tangled_rate()};
  return zone;
}

}  // namespace triga::hydro
