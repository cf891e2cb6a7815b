#pragma once

// Mesh relaxation, and a remap by swept volumes that takes one axis at a time (Benson, 1992). It works in
// place. An item is the cell `first + item`, both of the state and of the temporaries, and in both the
// components lie `size` apart. `along` is the stride of the axis that is swept; `left` and `up` are the
// others'.

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

enum {
  node_target = 0,
  node_mass = 3,
  /// The sum of 1, 2 and 4 for the axes along which a wall holds the node.
  node_holds = 4,
  /// How far a slope may take a velocity from the node's own.
  node_leeway = 5,
  /// Kinetic energy that the remap has taken from a node, and owes to the zones around it.
  node_heat = 6,
  zone_volume = 7,
  /// Through the face at the low end of a zone, in the direction of the axis.
  volume_flux = 8,
  mass_flux = 9,
  energy_flux = 10,
  /// To a node from the one before it, and the velocity of that mass.
  node_flux = 11,
  flux_velocity = 12,
  remap_temporaries = 15
};

/// Sends a node to its place on the first mesh. The cell at `corner` has the node (i, j, k).
TRIGA_FUNCTION void aim_at_start(int item, TRIGA_UPDATE(double) scratch, int first, int size, int plane,
                                 int row, int corner, double i, double j, double k, double spacing_0,
                                 double spacing_1, double spacing_2) {
  const Vector place = place_of(first + item - corner, plane, row);
  put_vector(scratch + first + item + node_target * size, size,
             vector_of((i + place.x) * spacing_0, (j + place.y) * spacing_1, (k + place.z) * spacing_2));
}
TRIGA_KERNEL(hydro_restore, aim_at_start, .flops_per_item = 10);

TRIGA_FUNCTION void aim_at_self(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                                int size) {
  put_vector(scratch + first + item + node_target * size, size,
             vector_at(state + first + item + node_position * size, size));
}
TRIGA_KERNEL(hydro_stay, aim_at_self);

/// Sends a node towards where a Jacobi step for Winslow's equipotential mesh would put it. Its speed is
/// bounded by the velocity jumps around it, so gas at rest is not mixed, and it crosses only a small part of
/// a zone. A node slides along a wall or a free surface, and stays if it is beyond the box of `rows` and
/// `columns`.
TRIGA_FUNCTION void relax_node(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                               int size, int plane, int row, int walls, double open_0, double open_1,
                               double open_2, double step, int rows, int columns) {
  TRIGA_GLOBAL const double* node = state + first + item + node_position * size;
  double mass[8];
  TRIGA_FOR_EACH (c, 8) mass[c] = state[first + item + zone_mass * size - to_corner(c, plane, row)];
  const int stride[3] = {plane, row, 1};
  const Vector here = vector_at(node, size);
  double inside[3];
  Vector forward[3];
  Vector backward[3];
  Vector tangent[3];
  const Vector velocity = vector_at(state + first + item + node_velocity * size, size);
  double jump_squared = 0;
  TRIGA_FOR_EACH (k, 3) {
    double below = 0;
    double above = 0;
    TRIGA_FOR_EACH (c, 8) {
      if ((c & 4 >> k) != 0) below += mass[c];
      if ((c & 4 >> k) == 0) above += mass[c];
    }
    inside[k] = smaller(below, above);
    forward[k] = only_if(above > 0, minus(vector_at(node + stride[k], size), here));
    backward[k] = only_if(below > 0, minus(here, vector_at(node - stride[k], size)));
    TRIGA_GLOBAL const double* moving = state + first + item + node_velocity * size;
    const Vector ahead = only_if(above > 0, minus(vector_at(moving + stride[k], size), velocity));
    const Vector behind = only_if(below > 0, minus(vector_at(moving - stride[k], size), velocity));
    jump_squared += inner(ahead, ahead) + inner(behind, behind);
    // A wall is a mirror, which leaves only the part of an edge that is normal to it.
    const Vector chord = plus(forward[k], backward[k]);
    const Vector mirrored =
        vector_of(k == 0 ? 2 * chord.x : 0, k == 1 ? 2 * chord.y : 0, k == 2 ? 2 * chord.z : 0);
    tangent[k] = either(inside[k] > 0, chord, mirrored);
  }
  Vector normal[3];
  TRIGA_FOR_EACH (k, 3) normal[k] = outer(tangent[(k + 1) % 3], tangent[(k + 2) % 3]);

  const double open[3] = {open_0, open_1, open_2};
  Vector pull = vector_of(0, 0, 0);
  double weight = 0;
  TRIGA_FOR_EACH (k, 3) {
    const int l = (k + 1) % 3;
    const int m = (k + 2) % 3;
    const double own = open[k] * inner(normal[k], normal[k]);
    const Vector skew = minus(
        plus(vector_at(node + stride[l] + stride[m], size), vector_at(node - stride[l] - stride[m], size)),
        plus(vector_at(node + stride[l] - stride[m], size), vector_at(node - stride[l] + stride[m], size)));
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
  const double margin = margin_of(item, plane, row, rows, columns);
  put_vector(scratch + first + item + node_target * size, size,
             either(smaller(weight, margin) > 0, plus_times(here, pace, shift), here));
}
TRIGA_KERNEL(hydro_relax, relax_node, .flops_per_item = 300);

TRIGA_FUNCTION void weigh_cell(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                               int size, int plane, int row, int walls) {
  TRIGA_GLOBAL const double* cell = state + first + item;
  TRIGA_GLOBAL double* work = scratch + first + item;
  double mass[8];
  TRIGA_FOR_EACH (c, 8) mass[c] = cell[zone_mass * size - to_corner(c, plane, row)];
  const Sides sides = sides_of(mass, walls);
  work[node_mass * size] = sides.mass;
  work[node_holds * size] = (sides.clearance.x > 0 ? 0.0 : 1.0) + (sides.clearance.y > 0 ? 0.0 : 2.0) +
                            (sides.clearance.z > 0 ? 0.0 : 4.0);
  // A slope in the velocity adds kinetic energy, which the coldest zone around must be able to pay for.
  double coldest = tangled_rate();
  TRIGA_FOR_EACH (c, 8) {
    const double energy = cell[zone_energy * size - to_corner(c, plane, row)];
    coldest = smaller(mass[c] > 0 ? energy : tangled_rate(), coldest);
  }
  work[node_leeway * size] = 0.5 * sqrt(larger(coldest, 0));
  work[node_heat * size] = 0;
  work[zone_volume * size] = volume_of(modes_of(corners_at(cell + node_position * size, size, plane, row)));
}
TRIGA_KERNEL(hydro_weigh, weigh_cell, .flops_per_item = 140);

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
TRIGA_FUNCTION double upwind(TRIGA_GLOBAL const double* above, int along, bool rising, int which) {
  const double from_below = above[(which - 2) * along];
  const double from_above = above[(1 - which) * along];
  return rising ? from_below : from_above;
}

/// What crosses a face as it moves to its target. Density and pressure are the profiles, which keeps a
/// contact in balance. Where a fixed mesh outruns a free surface, it takes in gas of the density `vacuum`. If
/// that is 0 the mesh follows the surface, and no gas crosses it.
TRIGA_FUNCTION void cross_face(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                               int size, int along, int left, int up, double vacuum) {
  TRIGA_GLOBAL const double* cell = state + first + item;
  TRIGA_GLOBAL double* work = scratch + first + item;
  Corners swept;
  TRIGA_FOR_EACH (c, 4) {
    const int corner = (c >> 1) * left + (c & 1) * up;
    swept.at[c] = vector_at(work + node_target * size + corner, size);
    swept.at[c + 4] = vector_at(cell + node_position * size + corner, size);
  }
  const double volume = volume_of(modes_of(swept));
  const bool rising = volume > 0;

  double mass[3];
  double room[3];
  double energy[3];
  double density[3];
  TRIGA_FOR_EACH (z, 3) {
    mass[z] = upwind(cell + zone_mass * size, along, rising, z);
    room[z] = upwind(work + zone_volume * size, along, rising, z);
    energy[z] = upwind(cell + zone_energy * size, along, rising, z);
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
  work[volume_flux * size] = exists ? volume : 0;
  work[mass_flux * size] = exists ? carried : 0;
  work[energy_flux * size] = exists ? carried * (has_slope ? sloped_energy : flat_energy) : 0;
}
TRIGA_KERNEL(hydro_cross, cross_face, .flops_per_item = 190);

/// The mass that passes between two nodes is the mean of what crosses the eight faces around their edge, so a
/// node keeps an eighth of each of its zones. At the boundary, those four faces count twice.
TRIGA_FUNCTION void cross_edge(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                               int size, int along, int left, int up) {
  TRIGA_GLOBAL const double* velocity = state + first + item + node_velocity * size;
  TRIGA_GLOBAL double* work = scratch + first + item;
  TRIGA_GLOBAL const double* faces = work + mass_flux * size;
  const double high = (faces[0] + faces[-left]) + (faces[-up] + faces[-left - up]);
  const double low =
      (faces[-along] + faces[-along - left]) + (faces[-along - up] + faces[-along - left - up]);
  const bool has_high = work[node_mass * size] > 0;
  const bool has_low = work[node_mass * size - along] > 0;
  const double flux = 0.125 * ((has_low ? low : high) + (has_high ? high : low));
  const bool rising = flux > 0;

  double mass[3];
  TRIGA_FOR_EACH (n, 3) mass[n] = upwind(work + node_mass * size, along, rising, n);
  const bool has_slope = smaller(smaller(mass[0], mass[1]), mass[2]) > 0;
  const double weight = central_weight(mass[0], mass[1], mass[2]);
  const double staying = larger(1 - fabs(flux) / mass[1], 0);
  const double leeway = upwind(work + node_leeway * size, along, rising, 1);
  TRIGA_FOR_EACH (k, 3) {
    double speed[3];
    TRIGA_FOR_EACH (n, 3) speed[n] = upwind(velocity + k * size, along, rising, n);
    const double wanted = lean(speed[1] - speed[0], speed[2] - speed[1], weight, staying);
    const double sloped = speed[1] + larger(smaller(wanted, leeway), -leeway);
    const double flat = mass[1] > 0 ? speed[1] : speed[2];
    work[(flux_velocity + k) * size] = has_slope ? sloped : flat;
  }
  work[node_flux * size] = flux;
}
TRIGA_KERNEL(hydro_carry, cross_edge, .flops_per_item = 70);

/// Adds what leaves through the boundary to a cell's account.
TRIGA_FUNCTION void count_escape(int item, TRIGA_UPDATE(double) state, TRIGA_READ(double) scratch, int first,
                                 int size, int along) {
  TRIGA_GLOBAL double* cell = state + first + item;
  TRIGA_GLOBAL const double* work = scratch + first + item;
  double mass = 0;
  double energy = 0;
  TRIGA_FOR_EACH (side, 2) {
    const double outwards = 2 * side - 1;
    TRIGA_GLOBAL const double* face = work + side * along;
    const bool ends_zones =
        (cell[zone_mass * size] > 0) & (cell[zone_mass * size + (2 * side - 1) * along] == 0);
    const bool ends_nodes =
        (work[node_mass * size] > 0) & (work[node_mass * size + (2 * side - 1) * along] == 0);
    const Vector velocity = vector_at(face + flux_velocity * size, size);
    const double carried = outwards * face[mass_flux * size];
    const double internal = outwards * face[energy_flux * size];
    const double kinetic = outwards * 0.5 * face[node_flux * size] * inner(velocity, velocity);
    mass += ends_zones ? carried : 0;
    energy += (ends_zones ? internal : 0) + (ends_nodes ? kinetic : 0);
  }
  cell[escaped_mass * size] += mass;
  cell[escaped_energy * size] += energy;
}
TRIGA_KERNEL(hydro_count, count_escape, .flops_per_item = 26);

/// Applies the fluxes to a cell's zone and node. Kinetic energy is counted in the node's own frame, where
/// that of a uniform flow is exactly nothing.
TRIGA_FUNCTION void mix_cell(int item, TRIGA_UPDATE(double) state, TRIGA_UPDATE(double) scratch, int first,
                             int size, int along) {
  TRIGA_GLOBAL double* cell = state + first + item;
  TRIGA_GLOBAL double* work = scratch + first + item;
  const double mass = cell[zone_mass * size];
  const double energy = cell[zone_energy * size];
  const double gained = work[mass_flux * size] - work[mass_flux * size + along];
  const double heat = fma(-gained, energy, work[energy_flux * size] - work[energy_flux * size + along]);
  const double room =
      work[zone_volume * size] + (work[volume_flux * size] - work[volume_flux * size + along]);
  // A zone that was emptied becomes a ghost, which `settle_cell` reports.
  const bool is_zone = (mass > 0) & (mass + gained > 0) & (room > 0);
  cell[zone_mass * size] = is_zone ? mass + gained : 0;
  cell[zone_energy * size] = is_zone ? energy + heat / (mass + gained) : 0;
  work[zone_volume * size] = room;

  const Vector velocity = vector_at(cell + node_velocity * size, size);
  const Vector entering = minus(vector_at(work + flux_velocity * size, size), velocity);
  const Vector leaving = minus(vector_at(work + flux_velocity * size + along, size), velocity);
  const double inflow = work[node_flux * size];
  const double outflow = work[node_flux * size + along];
  const bool is_node = work[node_mass * size] > 0;
  const double later = work[node_mass * size] + (inflow - outflow);
  const Vector unheld = times(1 / later, plus_times(times(inflow, entering), -outflow, leaving));
  const double holds = work[node_holds * size];
  const double low_holds = holds < 4 ? holds : holds - 4;
  const double lowest_holds = low_holds < 2 ? low_holds : low_holds - 2;
  const Vector change = only_if(is_node, vector_of(lowest_holds < 1 ? unheld.x : 0,
                                                   low_holds < 2 ? unheld.y : 0, holds < 4 ? unheld.z : 0));
  put_vector(cell + node_velocity * size, size, plus(velocity, change));
  work[node_mass * size] = is_node ? later : 0;
  work[node_heat * size] += 0.5 * (inflow * inner(entering, entering) - outflow * inner(leaving, leaving) -
                                   later * inner(change, change));
}
TRIGA_KERNEL(hydro_mix, mix_cell, .flops_per_item = 55);

/// Moves a node to its target, and gives a zone its share of the kinetic energy that its nodes have lost
/// (DeBar's fix-up). The zone's volume becomes its rate: nothing, unless the remap has failed there.
TRIGA_FUNCTION void settle_cell(int item, TRIGA_READ(double) earlier, TRIGA_UPDATE(double) state,
                                TRIGA_UPDATE(double) scratch, int first, int size, int plane, int row,
                                double overdraft) {
  TRIGA_GLOBAL double* cell = state + first + item;
  TRIGA_GLOBAL double* work = scratch + first + item;
  double heat = 0;
  TRIGA_FOR_EACH (c, 8) {
    TRIGA_GLOBAL const double* node = work + to_corner(c, plane, row);
    heat += node[node_heat * size] / node[node_mass * size];
  }
  const bool is_zone = cell[zone_mass * size] > 0;
  const double energy = fma(0.125, heat, cell[zone_energy * size]);
  cell[zone_energy * size] = is_zone ? energy : 0;
  const bool is_sound =
      is_sound_energy(energy, earlier[first + item + zone_energy * size], cell[zone_mass * size], overdraft);
  work[zone_volume * size] = (is_zone & is_sound) ? 0 : tangled_rate();
  put_vector(cell + node_position * size, size,
             only_if(work[node_mass * size] > 0, vector_at(work + node_target * size, size)));
}
TRIGA_KERNEL(hydro_settle, settle_cell, .flops_per_item = 20);

TRIGA_FUNCTION void keep_account(int item, TRIGA_READ(double) earlier, TRIGA_UPDATE(double) state,
                                 int first) {
  state[first + item] = earlier[first + item];
}
TRIGA_KERNEL(hydro_keep, keep_account);

}  // namespace triga::hydro
