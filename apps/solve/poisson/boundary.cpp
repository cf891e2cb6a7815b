#include "apps/solve/poisson/boundary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>

#include "apps/formats/mesh/vector3.hpp"
#include "apps/solve/poisson/levels.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"

namespace triga::solve::poisson {
namespace {

/// The nodes of a face or a cell in ascending order, padded with `no_node`.
template <std::size_t Size>
using Sorted = std::array<Index, Size>;
constexpr Index no_node = std::numeric_limits<Index>::max();

template <std::size_t Size, class Rename = std::identity>
Sorted<Size> sorted(std::span<const Index> nodes, Rename rename = {}) {
  Sorted<Size> result{};
  result.fill(no_node);
  std::ranges::transform(nodes, result.begin(), rename);
  std::ranges::sort(result);
  return result;
}

/// Which way each cell turns, with its nodes in ascending order. Nothing unless all triangles are parallel.
std::vector<bool> find_orientations(const Mesh& mesh) {
  std::vector<bool> orientations;
  const auto up = formats::normal_of(mesh.points, mesh.cell(0));
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const auto nodes = sorted<4>(mesh.cell(cell));
    if (mesh.dimension() == 3) {
      orientations.push_back(formats::is_right_handed(mesh.points, nodes));
      continue;
    }
    const auto normal = formats::normal_of(mesh.points, nodes);
    if (length(cross(normal, up)) > 1e-6 * std::abs(dot(normal, up))) return {};
    orientations.push_back(dot(normal, up) > 0);
  }
  return orientations;
}

bool is_plane(const Mesh& mesh) {
  using Vector = formats::Vector3<double>;
  const Vector up = formats::normal_of(mesh.points, mesh.cell(0));
  double height = 0;
  double extent = 0;
  for (Index node = 0; node < mesh.node_count(); ++node) {
    const Vector offset = Vector::of_node(mesh.points, node) - Vector::of_node(mesh.points, 0);
    height = std::max(height, std::abs(dot(offset, up)) / length(up));
    extent = std::max(extent, length(offset));
  }
  return height <= 1e-5 * extent;
}

[[noreturn]] void refuse_overlap(const Mesh& mesh, std::span<const Index> face) {
  throw InputError(fmt::format(
      "{}: cells overlap at {}, where two lie on the same side of a face; one is inside out, so {}",
      mesh.name, format_point(mesh.centre(face)),
      mesh.is_split ? "mesh it again with linear triangles or tetrahedra, finer, or with -optimize_ho"
                    : "mesh it again"));
}

/// Those of one cell alone. Each face is met at its least node.
std::vector<Index> find_single_faces(const Mesh& mesh) {
  const std::size_t corners = mesh.corners();
  const std::vector<bool> orientations = find_orientations(mesh);
  std::vector<Index> found;
  // With the side that its cell is on.
  std::vector<std::pair<Sorted<3>, bool>> faces;
  for (Index node = 0; node < mesh.node_count(); ++node) {
    throw_if_stopped();
    faces.clear();
    for (const Index cell : mesh.cells_around[mesh.master(node)]) {
      const auto nodes = sorted<4>(mesh.cell(cell));
      for (std::size_t left_out = 0; left_out < corners; ++left_out) {
        Sorted<3> face{};
        std::ranges::remove_copy(nodes, face.begin(), nodes.at(left_out));
        if (face[0] == node)
          faces.emplace_back(face, !orientations.empty() && orientations[cell] == (left_out % 2 == 0));
      }
    }
    std::ranges::sort(faces);
    if (const auto twice = std::ranges::adjacent_find(faces); twice != faces.end() && !orientations.empty())
      refuse_overlap(mesh, std::span(twice->first).first(corners - 1));
    for (const auto& [face, side] : faces) {
      if (std::ranges::equal_range(faces, face, {}, &decltype(faces)::value_type::first).size() == 1)
        std::ranges::copy(std::span(face).first(corners - 1), std::back_inserter(found));
    }
  }
  return found;
}

/// Equal masters are not enough: where a period is only two cells, the walls along it have them too.
bool is_shifted_copy(const Mesh& mesh, std::span<const Index> masters, std::span<const Index> face,
                     std::span<const Index> copy) {
  using Vector = formats::Vector3<double>;
  const Vector shift = Vector::of_node(mesh.centre(copy), 0) - Vector::of_node(mesh.centre(face), 0);
  const double tolerance = 1e-3 * length(formats::edge_to(mesh.points, face, 1));
  return std::ranges::all_of(face, [&](Index node) {
    const Vector place = Vector::of_node(mesh.points, node) + shift;
    return std::ranges::any_of(copy, [&](Index image) {
      return masters[image] == masters[node] &&
             length(Vector::of_node(mesh.points, image) - place) <= tolerance;
    });
  });
}

/// Those on one side of a link, which may also turn them, and those that a chain of links shifts.
std::vector<bool> find_periodic_faces(const Mesh& mesh) {
  std::vector<bool> is_periodic = find_twin_faces(mesh, mesh.masters);
  for (const formats::PeriodicLink& link : mesh.periodic_links) {
    for (int side = 0; side < 2 && link.dimension + 1 == mesh.dimension(); ++side) {
      std::vector<bool> is_on_side(mesh.node_count());
      for (const formats::NodePair& pair : link.nodes) {
        if (pair.at(side) >= 0) is_on_side[pair.at(side)] = true;
      }
      for (Index face = 0; face < std::ssize(is_periodic); ++face) {
        if (std::ranges::all_of(mesh.boundary_face(face),
                                [&](Index node) -> bool { return is_on_side[node]; }))
          is_periodic[face] = true;
      }
    }
  }
  return is_periodic;
}

}  // namespace

std::vector<bool> find_twin_faces(const Mesh& mesh, std::span<const Index> masters) {
  std::vector<std::pair<Sorted<3>, Index>> faces;
  faces.reserve(mesh.boundary_count());
  for (Index face = 0; face < mesh.boundary_count(); ++face)
    faces.emplace_back(sorted<3>(mesh.boundary_face(face), [&](Index node) { return masters[node]; }), face);
  std::ranges::sort(faces);
  std::vector<bool> has_twin(faces.size());
  for (auto face = faces.begin(); face != faces.end(); ++face) {
    for (auto other = face + 1; other != faces.end() && other->first == face->first; ++other) {
      if (!is_shifted_copy(mesh, masters, mesh.boundary_face(face->second),
                           mesh.boundary_face(other->second)))
        continue;
      has_twin[face->second] = has_twin[other->second] = true;
      break;
    }
  }
  return has_twin;
}

void find_boundary(Mesh& mesh) {
  mesh.boundary = find_single_faces(mesh);
  mesh.periodic_faces.clear();
  if (mesh.masters.empty()) return;
  const std::vector<bool> is_periodic = find_periodic_faces(mesh);
  std::vector<Index> boundary;
  for (Index face = 0; face < mesh.boundary_count(); ++face) {
    std::ranges::copy(mesh.boundary_face(face),
                      std::back_inserter(is_periodic[face] ? mesh.periodic_faces : boundary));
  }
  mesh.boundary = std::move(boundary);
}

bool seems_to_be_a_skin(const Mesh& mesh) {
  if (mesh.groups.size() > 1 && mesh.groups.front().dimension == 2 && !is_plane(mesh)) return true;
  std::vector<Index> rim = mesh.boundary;
  rim.insert(rim.end(), mesh.periodic_faces.begin(), mesh.periodic_faces.end());
  return find_unreached_node(mesh, std::move(rim)).has_value();
}

}  // namespace triga::solve::poisson
