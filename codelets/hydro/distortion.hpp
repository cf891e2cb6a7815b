#pragma once

// Finding the zones that a Lagrangian mesh no longer suits. Items are as in lagrange.hpp.

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

/// Whether a corner has less than `least_share` of the mean volume of the zone's corners.
TRIGA_FUNCTION bool is_pinched(Corners x, double least_share) {
  double least = tangled_rate();
  double sum = 0;
  TRIGA_FOR_EACH (c, 8) {
    const double volume = inner(minus(x.at[c | 4], x.at[c & 3]),
                                outer(minus(x.at[c | 2], x.at[c & 5]), minus(x.at[c | 1], x.at[c & 6])));
    least = smaller(volume, least);
    sum += volume;
  }
  return 8 * least < least_share * sum;
}

/// Whether a zone has turned by an angle whose tangent is over `most_turn`. Shear turns a zone, while a shock
/// skews it without turning it. `per_spacing` is 0 for an axis along which nothing moves.
TRIGA_FUNCTION bool is_sheared(Modes x, const double* per_spacing, double most_turn) {
  Vector stretch[3];
  TRIGA_FOR_EACH (k, 3) stretch[k] = times(per_spacing[k], x.along[k]);
  const Vector spin =
      vector_of(stretch[1].z - stretch[2].y, stretch[2].x - stretch[0].z, stretch[0].y - stretch[1].x);
  const double allowed = most_turn * larger(stretch[0].x + stretch[1].y + stretch[2].z, 0);
  return inner(spin, spin) > allowed * allowed;
}

/// Marks a zone with 1 if it is pinched or sheared, and else with 0.
TRIGA_FUNCTION void inspect_zone(int item, TRIGA_READ(double) state, TRIGA_UPDATE(double) scratch, int first,
                                 int size, int plane, int row, int marks, double per_spacing_0,
                                 double per_spacing_1, double per_spacing_2, double least_share,
                                 double most_turn) {
  const Corners x = corners_at(state + first + item + node_position * size, size, plane, row);
  const double per_spacing[3] = {per_spacing_0, per_spacing_1, per_spacing_2};
  const double pinched = is_pinched(x, least_share) ? 1 : 0;
  scratch[marks + item] = is_sheared(modes_of(x), per_spacing, most_turn) ? 1 : pinched;
}
TRIGA_KERNEL(hydro_inspect, inspect_zone, .flops_per_item = 200);

/// Finds the range that holds a row's marked zones. The rows are as for `survey_row`.
TRIGA_FUNCTION void bracket_row(int item, TRIGA_READ(double) scratch, TRIGA_UPDATE(double) found, int first,
                                int plane, int row, int rows, int length, int first_found, int found_rows) {
  TRIGA_GLOBAL const double* marks = scratch + first + item / rows * plane + item % rows * row;
  TRIGA_GLOBAL double* result =
      found + survey_numbers * (first_found + item / rows * found_rows + item % rows);
  int begin = 0;
  int end = length;
  while (begin < end && marks[begin] == 0) ++begin;
  while (begin < end && marks[end - 1] == 0) --end;
  result[distorted_begin] = begin;
  result[distorted_end] = end;
}
TRIGA_KERNEL(hydro_bracket, bracket_row);

}  // namespace triga::hydro
