#pragma once

#include "runtime/kernel/language.hpp"

// Linear finite elements for -div(k grad u) = f. On a cell T with hat functions p, the stiffness is
// K_ij = k |T| grad p_i . grad p_j, and the load f |T| / corners.
namespace triga::solve {

TRIGA_FUNCTION void edge_between(TRIGA_READ(double) points, int from, int to, double* edge) {
  for (int axis = 0; axis < 3; ++axis) edge[axis] = points[3 * to + axis] - points[3 * from + axis];
}

TRIGA_FUNCTION double inner(const double* a, const double* b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

TRIGA_FUNCTION void vector_product(const double* a, const double* b, double* product) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

/// Returns the area. `sides` gets the edge opposite each corner, so the triangle may lie in any plane.
TRIGA_FUNCTION double triangle_sides(TRIGA_READ(double) points, const int* nodes, double* sides) {
  edge_between(points, nodes[1], nodes[2], sides);
  edge_between(points, nodes[2], nodes[0], sides + 3);
  edge_between(points, nodes[0], nodes[1], sides + 6);
  double normal[3];
  vector_product(sides, sides + 3, normal);
  return sqrt(inner(normal, normal)) / 2;
}

/// Twice the area of the face a, b, c, along its normal.
TRIGA_FUNCTION void face_normal(TRIGA_READ(double) points, int a, int b, int c, double* normal) {
  double first[3];
  double second[3];
  edge_between(points, a, b, first);
  edge_between(points, a, c, second);
  vector_product(first, second, normal);
}

/// Returns the volume. `sides` gets the normal of the face opposite each corner, all inward or all outward.
TRIGA_FUNCTION double tetrahedron_sides(TRIGA_READ(double) points, const int* nodes, double* sides) {
  face_normal(points, nodes[1], nodes[3], nodes[2], sides);
  face_normal(points, nodes[0], nodes[2], nodes[3], sides + 3);
  face_normal(points, nodes[0], nodes[3], nodes[1], sides + 6);
  face_normal(points, nodes[0], nodes[1], nodes[2], sides + 9);
  double height[3];
  edge_between(points, nodes[0], nodes[3], height);
  return fabs(inner(height, sides + 9)) / 6;
}

/// One row of the stiffness matrix and the load, from the cells round its node. No two items write the same
/// entry, and an entry and its mirror add the same terms in the same order, so the matrix is exactly
/// symmetric.
///
/// `unknowns` gives each node's column, or -1 where u is `fixed`; such a node's terms go to the load.
TRIGA_FUNCTION void assemble_row(int row, TRIGA_WRITE(double) loads, TRIGA_WRITE(double) values,
                                 int first_row, TRIGA_READ(int) starts, TRIGA_READ(int) columns,
                                 TRIGA_READ(int) cell_starts, TRIGA_READ(int) cells_around, int corners,
                                 TRIGA_READ(int) cells, TRIGA_READ(double) points, TRIGA_READ(int) unknowns,
                                 TRIGA_READ(double) fixed, TRIGA_READ(double) conductivities,
                                 TRIGA_READ(double) sources) {
  for (int entry = starts[row]; entry < starts[row + 1]; ++entry) values[entry] = 0;
  double load = 0;
  for (int around = cell_starts[row]; around < cell_starts[row + 1]; ++around) {
    const int cell = cells_around[around];
    int nodes[4] = {0, 0, 0, 0};
    for (int corner = 0; corner < corners; ++corner) nodes[corner] = cells[corners * cell + corner];
    double sides[12] = {0};
    const double size =
        corners == 3 ? triangle_sides(points, nodes, sides) : tetrahedron_sides(points, nodes, sides);
    const double scale = conductivities[cell] / ((corners == 3 ? 4 : 36) * size);
    // A cell as long as the period has the same unknown at several corners.
    for (int own = 0; own < corners; ++own) {
      if (unknowns[nodes[own]] != first_row + row) continue;
      load += sources[cell] * size / corners;
      for (int corner = 0; corner < corners; ++corner) {
        const double stiffness = scale * inner(sides + 3 * own, sides + 3 * corner);
        const int column = unknowns[nodes[corner]];
        if (column < 0) {
          load -= stiffness * fixed[nodes[corner]];
        } else {
          int entry = starts[row];
          while (columns[entry] != column) ++entry;
          values[entry] += stiffness;
        }
      }
    }
  }
  loads[row] = load;
}
TRIGA_KERNEL(poisson_assemble, assemble_row, .flops_per_item = 2500);

}  // namespace triga::solve
