#pragma once

// The state's layout, and the geometry of a trilinear hexahedron.

#include "runtime/kernel/language.hpp"

namespace triga::hydro {

/// The components of the state. A cell of the grid holds a zone and the node at its lowest corner. Beyond the
/// mesh there are ghost zones, which kernels know by their having no mass.
enum {
  node_position = 0,
  node_velocity = 3,
  zone_mass = 6,
  /// Internal energy per mass.
  zone_energy = 7,
  /// What has left a fixed mesh from this cell. Only a mesh that gas can leave has these two.
  escaped_mass = 8,
  escaped_energy = 9
};

/// What a cycle reports of each row of a tile's zones. Places are counted from the row's start.
enum {
  /// The inverse of the stable step.
  largest_rate = 0,
  largest_rate_place = 1,
  /// The range that holds the distorted zones, if the cycle looks for them.
  distorted_begin = 2,
  distorted_end = 3,
  survey_numbers = 4
};

typedef struct {
  double x;
  double y;
  double z;
} Vector;

/// A vector that varies over a zone as the sum of these times 1, ξ_k, the product of the other two ξ, and the
/// product of all three. Each is a signed sum over the corners, and so eight times its coefficient.
typedef struct {
  Vector sum;
  Vector along[3];
  /// The hourglass modes: the three products of two, then the product of three.
  Vector twist[4];
} Modes;

/// Corner c is at the high end of axis 0, 1 or 2 if c has the bit 4, 2 or 1.
typedef struct {
  Vector at[8];
} Corners;

TRIGA_FUNCTION double larger(double a, double b) {
  return a > b ? a : b;
}

TRIGA_FUNCTION double smaller(double a, double b) {
  return a < b ? a : b;
}

TRIGA_FUNCTION Vector vector_of(double x, double y, double z) {
  const Vector vector = {x, y, z};
  return vector;
}

TRIGA_FUNCTION Vector plus(Vector a, Vector b) {
  return vector_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

TRIGA_FUNCTION Vector minus(Vector a, Vector b) {
  return vector_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

TRIGA_FUNCTION Vector times(double factor, Vector a) {
  return vector_of(factor * a.x, factor * a.y, factor * a.z);
}

TRIGA_FUNCTION Vector plus_times(Vector a, double factor, Vector b) {
  return vector_of(fma(factor, b.x, a.x), fma(factor, b.y, a.y), fma(factor, b.z, a.z));
}

TRIGA_FUNCTION Vector either(bool first, Vector a, Vector b) {
  return vector_of(first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z);
}

/// Unlike a product with 0, this also clears a NaN.
TRIGA_FUNCTION Vector only_if(bool kept, Vector a) {
  return either(kept, a, vector_of(0, 0, 0));
}

TRIGA_FUNCTION double inner(Vector a, Vector b) {
  return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

TRIGA_FUNCTION Vector outer(Vector a, Vector b) {
  return vector_of(fma(a.y, b.z, -(a.z * b.y)), fma(a.z, b.x, -(a.x * b.z)), fma(a.x, b.y, -(a.y * b.x)));
}

TRIGA_FUNCTION Vector plus_outer(Vector sum, Vector a, Vector b) {
  return vector_of(fma(a.y, b.z, fma(-a.z, b.y, sum.x)), fma(a.z, b.x, fma(-a.x, b.z, sum.y)),
                   fma(a.x, b.y, fma(-a.y, b.x, sum.z)));
}

/// The components of a vector field lie `pitch` apart.
TRIGA_FUNCTION Vector vector_at(TRIGA_SHARED const double* x, int pitch) {
  return vector_of(x[0], x[pitch], x[2 * pitch]);
}

TRIGA_FUNCTION void put_vector(TRIGA_SHARED double* x, int pitch, Vector a) {
  x[0] = a.x;
  x[pitch] = a.y;
  x[2 * pitch] = a.z;
}

/// From a zone's cell to the cell of one of its corners.
TRIGA_FUNCTION int to_corner(int corner, int plane, int row) {
  return (corner >> 2) * plane + (corner >> 1 & 1) * row + (corner & 1);
}

/// The plane, row and column of a cell, counted from the cell 0.
TRIGA_FUNCTION Vector place_of(int cell, int plane, int row) {
  // Vector units do not divide integers.
  const int planes = (int)((cell + 0.5) / plane);
  const int rows = (int)((cell - planes * plane + 0.5) / row);
  return vector_of(planes, rows, cell - planes * plane - rows * row);
}

/// Positive if a cell is among the first `rows` rows and `columns` columns of its plane, as for `place_of`.
TRIGA_FUNCTION double margin_of(int cell, int plane, int row, int rows, int columns) {
  const Vector place = place_of(cell, plane, row);
  return smaller(rows - place.y, columns - place.z);
}

TRIGA_FUNCTION Corners corners_at(TRIGA_SHARED const double* x, int pitch, int plane, int row) {
  Corners corners;
  TRIGA_FOR_EACH (c, 8) corners.at[c] = vector_at(x + to_corner(c, plane, row), pitch);
  return corners;
}

/// The modes of one face, as for `Modes`.
typedef struct {
  Vector sum;
  Vector along_rows;
  Vector across_rows;
  Vector twist;
} Face;

TRIGA_FUNCTION Face face_of(Vector first, Vector second, Vector third, Vector fourth) {
  const Vector low = plus(second, first);
  const Vector high = plus(fourth, third);
  const Vector low_edge = minus(second, first);
  const Vector high_edge = minus(fourth, third);
  const Face face = {plus(high, low), plus(high_edge, low_edge), minus(high, low),
                     minus(high_edge, low_edge)};
  return face;
}

TRIGA_FUNCTION Modes modes_of(Corners corners) {
  const Face low = face_of(corners.at[0], corners.at[1], corners.at[2], corners.at[3]);
  const Face high = face_of(corners.at[4], corners.at[5], corners.at[6], corners.at[7]);
  const Modes modes = {plus(high.sum, low.sum),
                       {minus(high.sum, low.sum), plus(high.across_rows, low.across_rows),
                        plus(high.along_rows, low.along_rows)},
                       {plus(high.twist, low.twist), minus(high.along_rows, low.along_rows),
                        minus(high.across_rows, low.across_rows), minus(high.twist, low.twist)}};
  return modes;
}

/// The transpose of `face_of`, which turns forces on the modes into forces on four corners.
TRIGA_FUNCTION void put_face(TRIGA_SHARED double* corners, int pitch, Vector sum, Vector along_rows,
                             Vector across_rows, Vector twist) {
  const Vector low = minus(sum, across_rows);
  const Vector high = plus(sum, across_rows);
  const Vector low_edge = minus(along_rows, twist);
  const Vector high_edge = plus(along_rows, twist);
  put_vector(corners, pitch, minus(low, low_edge));
  put_vector(corners + 3 * pitch, pitch, plus(low, low_edge));
  put_vector(corners + 6 * pitch, pitch, minus(high, high_edge));
  put_vector(corners + 9 * pitch, pitch, plus(high, high_edge));
}

/// The transpose of `modes_of`. A zone's forces add up to nothing, so `sum` is not used.
TRIGA_FUNCTION void put_corners(TRIGA_SHARED double* corners, int pitch, Modes force) {
  put_face(corners, pitch, times(-1, force.along[0]), minus(force.along[2], force.twist[1]),
           minus(force.along[1], force.twist[2]), minus(force.twist[0], force.twist[3]));
  put_face(corners + 12 * pitch, pitch, force.along[0], plus(force.along[2], force.twist[1]),
           plus(force.along[1], force.twist[2]), plus(force.twist[0], force.twist[3]));
}

/// The exact integral of the Jacobian.
TRIGA_FUNCTION double volume_of(Modes x) {
  double warp = inner(x.along[0], outer(x.twist[2], x.twist[1]));
  warp += inner(x.along[1], outer(x.twist[0], x.twist[2]));
  warp += inner(x.along[2], outer(x.twist[1], x.twist[0]));
  return fma(1.0 / 3, warp, inner(x.along[0], outer(x.along[1], x.along[2]))) * (1.0 / 64);
}

/// What a node learns from the masses of the zones around it.
typedef struct {
  double mass;
  /// 0 along an axis that a wall keeps it from moving along.
  Vector clearance;
} Sides;

/// `walls` has the bit 2k or 2k + 1 if the low or the high end of axis k reflects.
TRIGA_FUNCTION double clearance_of(double below, double above, int walls, int axis) {
  return smaller(below + (double)(~walls >> 2 * axis & 1), above + (double)(~walls >> (2 * axis + 1) & 1));
}

/// The node is corner c of the zone that has `mass[c]`, and takes an eighth of each. At the end of an axis
/// there is mass on one side only.
TRIGA_FUNCTION Sides sides_of(const double* mass, int walls) {
  double pair[4];
  TRIGA_FOR_EACH (p, 4) pair[p] = mass[2 * p] + mass[2 * p + 1];
  const double below = pair[2] + pair[3];
  const double above = pair[0] + pair[1];
  const Sides sides = {0.125 * (below + above),
                       vector_of(clearance_of(below, above, walls, 0),
                                 clearance_of(pair[1] + pair[3], pair[0] + pair[2], walls, 1),
                                 clearance_of((mass[1] + mass[3]) + (mass[5] + mass[7]),
                                              (mass[0] + mass[2]) + (mass[4] + mass[6]), walls, 2))};
  return sides;
}

/// The rate of a zone that no time step suits.
TRIGA_FUNCTION double tangled_rate() {
  return 1e300;
}

/// The largest of some rates, and the first place that has it.
typedef struct {
  double rate;
  int place;
} Peak;

/// With one more rate, at a later place. NaN counts as tangled.
TRIGA_FUNCTION Peak peak_with(Peak peak, double rate, int place) {
  if (rate <= peak.rate) return peak;
  const Peak higher = {smaller(rate, tangled_rate()), peak.rate < tangled_rate() ? place : peak.place};
  return higher;
}

/// Whether a cycle that began with the energy per mass `earlier` may end with this one. Cold gas ahead of a
/// shock dips below 0 however short the step, so a cycle may take a zone further below by `overdraft` in all.
TRIGA_FUNCTION bool is_sound_energy(double energy, double earlier, double mass, double overdraft) {
  return (mass * (smaller(earlier, 0) - energy) <= overdraft) & (energy < tangled_rate());
}

}  // namespace triga::hydro
