#include "apps/solve/poisson/mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "codelets/solve/assembly.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"

namespace triga::solve::poisson {
namespace {

/// Each face is met at its least node.
std::vector<Index> find_boundary(const Mesh& mesh) {
  const int corners = mesh.corners();
  std::vector<Index> boundary;
  std::vector<std::array<Index, 3>> faces;
  for (Index node = 0; node < mesh.node_count(); ++node) {
    throw_if_stopped();
    faces.clear();
    for (const Index cell : mesh.cells_around[node]) {
      std::array<Index, 4> nodes{};
      nodes.fill(std::numeric_limits<Index>::max());
      std::ranges::copy(mesh.cell(cell), nodes.begin());
      std::ranges::sort(nodes);
      for (int left_out = 0; left_out < corners; ++left_out) {
        std::array<Index, 3> face{};
        std::ranges::remove_copy(nodes, face.begin(), nodes.at(left_out));
        if (face[0] == node) faces.push_back(face);
      }
    }
    std::ranges::sort(faces);
    for (const auto& face : faces) {
      if (std::ranges::equal_range(faces, face).size() > 1) continue;
      boundary.insert(boundary.end(), face.begin(), face.begin() + corners - 1);
    }
  }
  return boundary;
}

void refuse_flat_cells(const Mesh& mesh) {
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const auto nodes = mesh.cell(cell);
    // The measure that it would have if the edges at one corner were at right angles.
    double upright = 1;
    for (const Index node : nodes.subspan(1)) upright *= mesh.measure(std::array{nodes[0], node});
    if (mesh.measure(nodes) > rounding * upright) continue;
    std::vector<std::int64_t> tags;
    for (const Index node : nodes) tags.push_back(mesh.node_tags[node]);
    throw InputError(fmt::format("{}: the element with nodes {} has no {}", mesh.name, fmt::join(tags, ", "),
                                 mesh.dimension() == 2 ? "area" : "volume"));
  }
}

}  // namespace

Point Mesh::centre(std::span<const Index> nodes) const {
  Point sum{};
  for (const Index node : nodes) std::ranges::transform(sum, point(node), sum.begin(), std::plus{});
  for (double& coordinate : sum) coordinate /= static_cast<double>(nodes.size());
  return sum;
}

double Mesh::measure(std::span<const Index> nodes) const {
  std::array<double, 12> sides{};
  if (nodes.size() == 4) return tetrahedron_sides({points.data()}, nodes.data(), sides.data());
  if (nodes.size() == 3) return triangle_sides({points.data()}, nodes.data(), sides.data());
  edge_between({points.data()}, nodes[0], nodes[1], sides.data());
  return std::sqrt(inner(sides.data(), sides.data()));
}

bool Mesh::is_flat_along(int axis) const {
  Point reach{};
  for (std::size_t index = 0; index < points.size(); ++index) {
    reach.at(index % 3) = std::max(reach.at(index % 3), std::abs(points[index] - points[index % 3]));
  }
  return reach.at(axis) <= 1e-10 * std::ranges::max(reach);
}

Lists<Index> find_cells_around(const Mesh& mesh) {
  Lists<Index> around = members_of_groups(mesh.cells(), mesh.node_count());
  const int corners = mesh.corners();
  for (Index& corner : around.items) corner /= corners;
  return around;
}

Mesh read_mesh(const std::filesystem::path& path) {
  Mesh mesh{formats::read_gmsh(path), path.string()};
  if (mesh.dimension() < 2) {
    throw InputError(
        mesh.name +
        ": there are no triangles or tetrahedra; mesh with -2 or -3, and if there are physical groups, put "
        "the surface or volume in one too, or Gmsh does not save it");
  }
  if (std::ssize(mesh.cells()) > std::numeric_limits<Index>::max()) {
    throw InputError(mesh.name + ": the cells have 2^31 corners or more, which is too many");
  }
  refuse_flat_cells(mesh);
  mesh.cells_around = find_cells_around(mesh);
  mesh.boundary = find_boundary(mesh);
  return mesh;
}

}  // namespace triga::solve::poisson
