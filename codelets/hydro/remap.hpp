#pragma once

// Mesh relaxation, and a remap by swept volumes that takes one axis at a time (Benson, 1992). Pointers
// are as in lagrange.hpp. `along` is the stride of the axis that is swept; `left` and `up` are the others'.

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

/// The components of what crosses the face at the low end of a zone, in the direction of the axis.
enum { volume_flux = 0, mass_flux = 1, energy_flux = 2, face_components = 3 };
/// The same for the mass that passes to a node from the one before it, and the velocity of that mass.
enum { node_flux = 0, flux_velocity = 1, edge_components = 4 };

/// A node's target, towards where a Jacobi step for Winslow's equipotential mesh would put it. Its speed is
/// bounded by the velocity jumps around it, so gas at rest is not mixed, and it crosses only a small part of
/// a zone. A node slides along a wall or a free surface, and stays unless `margin` is positive.
TRIGA_FUNCTION Vector relax_node(TRIGA_SHARED const double* node, int pitch,
                                 TRIGA_SHARED const double* moving, int moving_pitch,
                                 TRIGA_SHARED const double* masses, int plane, int row, int walls,
                                 Vector open_axes, double step, double margin) {
  double mass[8];
  TRIGA_FOR_EACH (c, 8) mass[c] = masses[-to_corner(c, plane, row)];
  const int stride[3] = {plane, row, 1};
  const Vector here = vector_at(node, pitch);
  double inside[3];
  Vector forward[3];
  Vector backward[3];
  Vector tangent[3];
  const Vector velocity = vector_at(moving, moving_pitch);
  double jump_squared = 0;
  TRIGA_FOR_EACH (k, 3) {
    double below = 0;
    double above = 0;
    TRIGA_FOR_EACH (c, 8) {
      if ((c & 4 >> k) != 0) below += mass[c];
      if ((c & 4 >> k) == 0) above += mass[c];
    }
    inside[k] = smaller(below, above);
    forward[k] = only_if(above > 0, minus(vector_at(node + stride[k], pitch), here));
    backward[k] = only_if(below > 0, minus(here, vector_at(node - stride[k], pitch)));
    const Vector ahead = only_if(above > 0, minus(vector_at(moving + stride[k], moving_pitch), velocity));
    const Vector behind = only_if(below > 0, minus(vector_at(moving - stride[k], moving_pitch), velocity));
    jump_squared += inner(ahead, ahead) + inner(behind, behind);
    // A wall is a mirror, which leaves only the part of an edge that is normal to it.
    const Vector chord = plus(forward[k], backward[k]);
    const Vector mirrored =
        vector_of(k == 0 ? 2 * chord.x : 0, k == 1 ? 2 * chord.y : 0, k == 2 ? 2 * chord.z : 0);
    tangent[k] = either(inside[k] > 0, chord, mirrored);
  }
  Vector normal[3];
  TRIGA_FOR_EACH (k, 3) normal[k] = outer(tangent[(k + 1) % 3], tangent[(k + 2) % 3]);

  const double open[3] = {open_axes.x, open_axes.y, open_axes.z};
  Vector pull = vector_of(0, 0, 0);
  double weight = 0;
  TRIGA_FOR_EACH (k, 3) {
    const int l = (k + 1) % 3;
    const int m = (k + 2) % 3;
    const double own = open[k] * inner(normal[k], normal[k]);
    const Vector skew = minus(
        plus(vector_at(node + stride[l] + stride[m], pitch), vector_at(node - stride[l] - stride[m], pitch)),
        plus(vector_at(node + stride[l] - stride[m], pitch), vector_at(node - stride[l] + stride[m], pitch)));
    pull = plus_times(pull, inside[k] > 0 ? own : 2 * own, minus(forward[k], backward[k]));
    pull =
        plus_times(pull, 0.5 * inner(normal[l], normal[m]), only_if(smaller(inside[l], inside[m]) > 0, skew));
    weight += 2 * own;
  }
  const Vector way = times(1 / weight, pull);
  // Along a free surface the nodes are spaced evenly, each parallel to the chord between its neighbours.
  Vector slide = vector_of(0, 0, 0);
  TRIGA_FOR_EACH (k, 3) {
    const double lead = inner(minus(forward[k], backward[k]), tangent[k]) / inner(tangent[k], tangent[k]);
    slide = plus(slide, only_if(inside[k] > 0, times(0.25 * lead, tangent[k])));
  }
  const Sides free_ends = sides_of(mass, ~walls);
  const double depth = smaller(smaller(free_ends.clearance.x, free_ends.clearance.y), free_ends.clearance.z);
  const Vector unheld = either(depth > 0, way, slide);
  const Vector clearance = sides_of(mass, walls).clearance;
  const Vector shift = vector_of(clearance.x > 0 ? unheld.x : 0, clearance.y > 0 ? unheld.y : 0,
                                 clearance.z > 0 ? unheld.z : 0);
  double reach = 0;
  TRIGA_FOR_EACH (k, 3) {
    const double towards = inner(normal[k], shift);
    const double room = inner(normal[k], either(towards > 0, forward[k], backward[k]));
    reach = larger(inside[k] > 0 ? fabs(towards) / larger(room, 1e-300) : 0, reach);
  }
  const double pace = smaller(8 * step * sqrt(jump_squared / larger(inner(shift, shift), 1e-300)),
                              0.5 / larger(reach * 3, 1));
  return either(smaller(weight, margin) > 0, plus_times(here, pace, shift), here);
}

typedef struct {
  double mass;
  /// The sum of 1, 2 and 4 for the axes along which a wall holds the node.
  double holds;
  /// How far a slope may take a velocity from the node's own.
  double leeway;
} WeighedNode;

TRIGA_FUNCTION WeighedNode weigh_node(TRIGA_SHARED const double* masses, TRIGA_SHARED const double* energies,
                                      int plane, int row, int walls) {
  double mass[8];
  TRIGA_FOR_EACH (c, 8) mass[c] = masses[-to_corner(c, plane, row)];
  const Sides sides = sides_of(mass, walls);
  // A slope in the velocity adds kinetic energy, which the coldest zone around must be able to pay for.
  double coldest = tangled_rate();
  TRIGA_FOR_EACH (c, 8) {
    const double energy = energies[-to_corner(c, plane, row)];
    coldest = smaller(mass[c] > 0 ? energy : tangled_rate(), coldest);
  }
  const WeighedNode node = {sides.mass,
                            (sides.clearance.x > 0 ? 0.0 : 1.0) + (sides.clearance.y > 0 ? 0.0 : 2.0) +
                                (sides.clearance.z > 0 ? 0.0 : 4.0),
                            0.5 * sqrt(larger(coldest, 0))};
  return node;
}

/// From a donor's mean to the mean of its part that leaves, with van Leer's monotonised central slope. `rise`
/// is from behind to the donor, and `further` from there to the receiver.
TRIGA_FUNCTION double lean(double rise, double further, double central_weight, double staying_share) {
  const double central = central_weight * (rise + further);
  const double least = larger(smaller(smaller(rise, further), central), 0);
  return staying_share * (least + smaller(larger(larger(rise, further), central), 0));
}

/// For a donor of size `own`, in volume or in mass.
TRIGA_FUNCTION double central_weight(double behind, double own, double ahead) {
  return own / (2 * own + (behind + ahead));
}

/// Picks from the values at the four cells around a face: behind the donor (0), the donor (1) or the
/// receiver.
TRIGA_FUNCTION double upwind(TRIGA_SHARED const double* above, int along, bool rising, int which) {
  const double from_below = above[(which - 2) * along];
  const double from_above = above[(1 - which) * along];
  return rising ? from_below : from_above;
}

/// The volume that a face sweeps as it moves to its target.
TRIGA_FUNCTION double swept_volume(TRIGA_SHARED const double* positions, int pitch,
                                   TRIGA_SHARED const double* targets, int targets_pitch, int left, int up) {
  Corners swept;
  TRIGA_FOR_EACH (c, 4) {
    const int corner = (c >> 1) * left + (c & 1) * up;
    swept.at[c] = vector_at(targets + corner, targets_pitch);
    swept.at[c + 4] = vector_at(positions + corner, pitch);
  }
  return volume_of(modes_of(swept));
}

/// Puts what is in that volume in `face`. Density and pressure are the profiles, which keeps a contact in
/// balance. Where a fixed mesh outruns a free surface, it takes in gas of the density `vacuum`. If that is 0
/// the mesh follows the surface, and no gas crosses it.
TRIGA_FUNCTION void cross_face(double volume, TRIGA_SHARED const double* masses,
                               TRIGA_SHARED const double* energies, TRIGA_SHARED const double* volumes,
                               int along, double vacuum, TRIGA_SHARED double* face, int pitch) {
  const bool rising = volume > 0;

  double mass[3];
  double room[3];
  double energy[3];
  double density[3];
  TRIGA_FOR_EACH (z, 3) {
    mass[z] = upwind(masses, along, rising, z);
    room[z] = upwind(volumes, along, rising, z);
    energy[z] = upwind(energies, along, rising, z);
    density[z] = mass[z] / room[z];
  }
  const bool has_slope = smaller(smaller(mass[0], mass[1]), mass[2]) > 0;
  const double weight = central_weight(room[0], room[1], room[2]);
  const double staying = 1 - fabs(volume) / room[1];
  const double sloped_density =
      density[1] + lean(density[1] - density[0], density[2] - density[1], weight, staying);
  const double heat = density[1] * energy[1];
  const double sloped_heat =
      heat + lean(heat - density[0] * energy[0], density[2] * energy[2] - heat, weight, staying);
  // The energy per mass must make no new extremum either, in the receiver or in what stays behind.
  const double leaving = fabs(volume) * sloped_density;
  const double further = energy[2] - energy[1];
  const double allowed = (energy[1] - energy[0]) * (0.5 * (mass[1] - leaving) / larger(leaving, 1e-300));
  const double wanted = sloped_heat / sloped_density - energy[1];
  const double sloped_energy = energy[1] + larger(smaller(smaller(wanted, allowed), further), 0) +
                               smaller(larger(larger(wanted, allowed), further), 0);

  const double flat_density = mass[1] > 0 ? density[1] : smaller(vacuum, density[2]);
  const double flat_energy = mass[1] > 0 ? energy[1] : energy[2];
  const bool exists = larger(mass[1], mass[2]) > 0;
  const bool is_sealed = (vacuum == 0) & (smaller(mass[1], mass[2]) == 0);
  const double carried = is_sealed ? 0 : volume * (has_slope ? sloped_density : flat_density);
  face[volume_flux * pitch] = exists ? volume : 0;
  face[mass_flux * pitch] = exists ? carried : 0;
  face[energy_flux * pitch] = exists ? carried * (has_slope ? sloped_energy : flat_energy) : 0;
}

/// The mass that passes between two nodes is the mean of what crosses the eight faces around their edge, so a
/// node keeps an eighth of each of its zones. At the boundary, those four faces count twice.
TRIGA_FUNCTION void cross_edge(TRIGA_SHARED const double* faces, TRIGA_SHARED const double* velocity,
                               int velocity_pitch, TRIGA_SHARED const double* masses,
                               TRIGA_SHARED const double* leeways, int along, int left, int up,
                               TRIGA_SHARED double* edge, int pitch) {
  const double high = (faces[0] + faces[-left]) + (faces[-up] + faces[-left - up]);
  const double low =
      (faces[-along] + faces[-along - left]) + (faces[-along - up] + faces[-along - left - up]);
  const bool has_high = masses[0] > 0;
  const bool has_low = masses[-along] > 0;
  const double flux = 0.125 * ((has_low ? low : high) + (has_high ? high : low));
  const bool rising = flux > 0;

  double mass[3];
  TRIGA_FOR_EACH (n, 3) mass[n] = upwind(masses, along, rising, n);
  const bool has_slope = smaller(smaller(mass[0], mass[1]), mass[2]) > 0;
  const double weight = central_weight(mass[0], mass[1], mass[2]);
  const double staying = larger(1 - fabs(flux) / mass[1], 0);
  const double leeway = upwind(leeways, along, rising, 1);
  TRIGA_FOR_EACH (k, 3) {
    double speed[3];
    TRIGA_FOR_EACH (n, 3) speed[n] = upwind(velocity + k * velocity_pitch, along, rising, n);
    const double wanted = lean(speed[1] - speed[0], speed[2] - speed[1], weight, staying);
    const double sloped = speed[1] + larger(smaller(wanted, leeway), -leeway);
    const double flat = mass[1] > 0 ? speed[1] : speed[2];
    edge[(flux_velocity + k) * pitch] = has_slope ? sloped : flat;
  }
  edge[node_flux * pitch] = flux;
}

typedef struct {
  double mass;
  double energy;
} Escape;

/// What leaves a cell through the boundary.
TRIGA_FUNCTION Escape escape_from(TRIGA_SHARED const double* zone_masses,
                                  TRIGA_SHARED const double* node_masses, TRIGA_SHARED const double* faces,
                                  int face_pitch, TRIGA_SHARED const double* edges, int edge_pitch,
                                  int along) {
  Escape escape = {0, 0};
  TRIGA_FOR_EACH (side, 2) {
    const double outwards = 2 * side - 1;
    TRIGA_SHARED const double* face = faces + side * along;
    TRIGA_SHARED const double* edge = edges + side * along;
    const bool ends_zones = (zone_masses[0] > 0) & (zone_masses[(2 * side - 1) * along] == 0);
    const bool ends_nodes = (node_masses[0] > 0) & (node_masses[(2 * side - 1) * along] == 0);
    const Vector velocity = vector_at(edge + flux_velocity * edge_pitch, edge_pitch);
    const double carried = outwards * face[mass_flux * face_pitch];
    const double internal = outwards * face[energy_flux * face_pitch];
    const double kinetic = outwards * 0.5 * edge[node_flux * edge_pitch] * inner(velocity, velocity);
    escape.mass += ends_zones ? carried : 0;
    escape.energy += (ends_zones ? internal : 0) + (ends_nodes ? kinetic : 0);
  }
  return escape;
}

typedef struct {
  double mass;
  double energy;
  double volume;
} MixedZone;

TRIGA_FUNCTION MixedZone mix_zone(double mass, double energy, double volume, TRIGA_SHARED const double* face,
                                  int pitch, int along) {
  const double gained = face[mass_flux * pitch] - face[mass_flux * pitch + along];
  const double heat = fma(-gained, energy, face[energy_flux * pitch] - face[energy_flux * pitch + along]);
  const double room = volume + (face[volume_flux * pitch] - face[volume_flux * pitch + along]);
  // A zone that was emptied becomes a ghost, which `settle_cell` reports.
  const bool is_zone = (mass > 0) & (mass + gained > 0) & (room > 0);
  const MixedZone zone = {is_zone ? mass + gained : 0, is_zone ? energy + heat / (mass + gained) : 0, room};
  return zone;
}

typedef struct {
  Vector velocity;
  double mass;
  /// Kinetic energy that the remap has taken from the node, and owes to the zones around it.
  double heat;
} MixedNode;

/// Kinetic energy is counted in the node's own frame, where that of a uniform flow is exactly nothing.
TRIGA_FUNCTION MixedNode mix_node(Vector velocity, double mass, double heat, double holds,
                                  TRIGA_SHARED const double* edge, int pitch, int along) {
  const Vector entering = minus(vector_at(edge + flux_velocity * pitch, pitch), velocity);
  const Vector leaving = minus(vector_at(edge + flux_velocity * pitch + along, pitch), velocity);
  const double inflow = edge[node_flux * pitch];
  const double outflow = edge[node_flux * pitch + along];
  const bool is_node = mass > 0;
  const double later = mass + (inflow - outflow);
  const Vector unheld = times(1 / later, plus_times(times(inflow, entering), -outflow, leaving));
  const double low_holds = holds < 4 ? holds : holds - 4;
  const double lowest_holds = low_holds < 2 ? low_holds : low_holds - 2;
  const Vector change = only_if(is_node, vector_of(lowest_holds < 1 ? unheld.x : 0,
                                                   low_holds < 2 ? unheld.y : 0, holds < 4 ? unheld.z : 0));
  const MixedNode node = {plus(velocity, change), is_node ? later : 0,
                          heat + 0.5 * (inflow * inner(entering, entering) -
                                        outflow * inner(leaving, leaving) - later * inner(change, change))};
  return node;
}

typedef struct {
  Vector position;
  double energy;
  /// Nothing, unless the remap has failed here.
  double rate;
} SettledCell;

/// Moves a node to its target, and gives a zone its share of the kinetic energy that its nodes have lost
/// (DeBar's fix-up). It began the cycle with the energy `earlier`.
TRIGA_FUNCTION SettledCell settle_cell(Vector target, TRIGA_SHARED const double* node_heats,
                                       TRIGA_SHARED const double* node_masses, int plane, int row,
                                       double mass, double mixed, double earlier, double overdraft) {
  double heat = 0;
  TRIGA_FOR_EACH (c, 8) heat += node_heats[to_corner(c, plane, row)] / node_masses[to_corner(c, plane, row)];
  const bool is_zone = mass > 0;
  const double energy = fma(0.125, heat, mixed);
  const bool is_sound = is_sound_energy(energy, earlier, mass, overdraft);
  const SettledCell cell = {only_if(node_masses[0] > 0, target), is_zone ? energy : 0,
                            (is_zone & is_sound) ? 0 : tangled_rate()};
  return cell;
}

}  // namespace triga::hydro
