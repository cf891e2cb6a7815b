#include "apps/solve/poisson/solution.hpp"

#include <algorithm>
#include <cmath>

#include "apps/formats/mesh/vtk.hpp"

namespace triga::solve::poisson {

Solution complete(const Problem& problem, const Mesh& mesh, const Coefficients& coefficients,
                  std::span<const double> x) {
  Solution solution{.u = coefficients.on_nodes(x, coefficients.fixed)};
  if (!problem.exact) return solution;

  for (Index node = 0; node < mesh.node_count(); ++node) {
    solution.error.push_back(solution.u[node] - (*problem.exact)(mesh.point(node)));
    solution.max_error = std::max(solution.max_error, std::abs(solution.error.back()));
  }
  double integral = 0;
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    double squares = 0;
    for (const Index node : mesh.cell(cell)) squares += solution.error[node] * solution.error[node];
    integral += squares * mesh.measure(mesh.cell(cell));
  }
  solution.l2_error = std::sqrt(integral / mesh.corners());
  return solution;
}

void write_vtu(io::OutputFile& file, const Mesh& mesh, const Solution& solution) {
  std::vector<std::int32_t> tags(mesh.cell_count());
  for (const formats::MeshGroup& group : mesh.groups) {
    if (group.dimension != mesh.dimension()) continue;
    for (const Index cell : group.elements) tags[cell] = group.tag;
  }
  formats::VtkGrid grid{
      .cell = mesh.dimension() == 2 ? formats::VtkCell::triangle : formats::VtkCell::tetrahedron,
      .points = mesh.node_count(),
      .cells = mesh.cell_count(),
      .fields = {{.name = "u"}, {.name = "group", .place = formats::VtkField::Place::cell, .integer = true}}};
  if (!solution.error.empty()) grid.fields.push_back({.name = "error"});
  formats::VtuWriter writer(file, grid);
  writer.append_points(mesh.points);
  writer.append_cells(mesh.cells());
  writer.append_field("u", solution.u);
  writer.append_field("group", tags);
  if (!solution.error.empty()) writer.append_field("error", solution.error);
  writer.finish();
}

}  // namespace triga::solve::poisson
