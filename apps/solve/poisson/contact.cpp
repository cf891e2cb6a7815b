#include "apps/solve/poisson/contact.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/formats/mesh/vector3.hpp"
#include "apps/solve/poisson/boundary.hpp"
#include "runtime/interruption.hpp"

namespace triga::solve::poisson {
namespace {

using Vector = formats::Vector3<double>;

constexpr double closeness = 1e-6;

struct Box {
  Vector low, high;

  void include(const Vector& point) {
    low = {std::min(low.x, point.x), std::min(low.y, point.y), std::min(low.z, point.z)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y), std::max(high.z, point.z)};
  }

  [[nodiscard]] bool meets(const Box& other) const {
    return low.x <= other.high.x && other.low.x <= high.x && low.y <= other.high.y && other.low.y <= high.y &&
           low.z <= other.high.z && other.low.z <= high.z;
  }
};

/// A cell, as the planes that bound it.
class Hull {
 public:
  Hull(const Mesh& mesh, std::span<const Index> nodes) {
    const auto corner = [&](std::size_t index) {
      return Vector::of_node(mesh.points, nodes[index % nodes.size()]);
    };
    const Vector normal = formats::normal_of(mesh.points, nodes);
    for (std::size_t opposite = 0; opposite < nodes.size(); ++opposite) {
      const Vector base = corner(opposite + 1);
      const Vector across =
          cross(corner(opposite + 2) - base, nodes.size() == 4 ? corner(opposite + 3) - base : normal);
      const double height = dot(across, corner(opposite) - base) / length(across);
      planes_.at(count_++) = {base, std::copysign(1 / length(across), height) * across};
      thickness_ = std::min(thickness_, std::abs(height));
    }
    if (nodes.size() == 4) return;
    for (const double side : {-1, 1}) planes_.at(count_++) = {corner(0), side / length(normal) * normal};
  }

  [[nodiscard]] double thickness() const { return thickness_; }

  [[nodiscard]] bool contains(const Vector& point, double tolerance) const {
    return std::ranges::all_of(std::span(planes_).first(count_), [&](const Plane& plane) {
      return dot(plane.inward, point - plane.base) >= -tolerance;
    });
  }

  /// False only if all of the box lies beyond one of the planes.
  [[nodiscard]] bool may_meet(const Box& box) const {
    return std::ranges::all_of(std::span(planes_).first(count_), [&](const Plane& plane) {
      const Vector innermost{(plane.inward.x > 0 ? box.high : box.low).x,
                             (plane.inward.y > 0 ? box.high : box.low).y,
                             (plane.inward.z > 0 ? box.high : box.low).z};
      return dot(plane.inward, innermost - plane.base) >= -closeness * thickness_;
    });
  }

 private:
  struct Plane {
    Vector base, inward;
  };

  std::array<Plane, 5> planes_{};
  std::size_t count_ = 0;
  double thickness_ = std::numeric_limits<double>::infinity();
};

/// A point of the boundary: a node, or one inside a face.
struct Probe {
  Vector point;
  double tolerance = 0;
  Index node = -1;
  Index face = -1;
};

/// A k-d tree with a box round each branch, so that a search from the inside of a body soon ends.
class ProbeTree {
 public:
  explicit ProbeTree(std::vector<Probe> probes) : probes_(std::move(probes)) {
    if (!probes_.empty()) arrange(1, probes_);
  }

  /// Visits the probes in `box`, within the branches whose boxes `is_wanted`.
  template <class Filter, class Visit>
  void visit_box(const Box& box, const Filter& is_wanted, const Visit& visit) const {
    if (!probes_.empty()) descend(1, probes_, box, is_wanted, visit);
  }

 private:
  static constexpr std::size_t leaf_size = 8;

  void arrange(std::size_t branch, std::span<Probe> probes) {
    Box box{probes[0].point, probes[0].point};
    for (const Probe& probe : probes) box.include(probe.point);
    boxes_.resize(std::max(boxes_.size(), branch + 1));
    boxes_[branch] = box;
    if (probes.size() <= leaf_size) return;
    const int axis = std::ranges::max({0, 1, 2}, {}, [&](int it) { return box.high[it] - box.low[it]; });
    std::ranges::nth_element(probes, probes.begin() + std::ssize(probes) / 2, {},
                             [axis](const Probe& probe) { return probe.point[axis]; });
    arrange(2 * branch, probes.first(probes.size() / 2));
    arrange(2 * branch + 1, probes.subspan(probes.size() / 2));
  }

  template <class Filter, class Visit>
  void descend(std::size_t branch, std::span<const Probe> probes, const Box& box, const Filter& is_wanted,
               const Visit& visit) const {
    if (!box.meets(boxes_[branch]) || !is_wanted(boxes_[branch])) return;
    if (probes.size() > leaf_size) {
      descend(2 * branch, probes.first(probes.size() / 2), box, is_wanted, visit);
      descend(2 * branch + 1, probes.subspan(probes.size() / 2), box, is_wanted, visit);
      return;
    }
    for (const Probe& probe : probes) {
      if (box.meets({probe.point, probe.point})) visit(probe);
    }
  }

  std::vector<Probe> probes_;
  /// The halves of branch i are 2 i and 2 i + 1.
  std::vector<Box> boxes_;
};

bool has_all(std::span<const Index> cell, std::span<const Index> nodes) {
  return std::ranges::all_of(nodes, [&](Index node) { return std::ranges::find(cell, node) != cell.end(); });
}

/// The nodes, and in each face its centre and a point near each corner.
std::vector<Probe> place_probes(const Mesh& mesh) {
  std::vector<Probe> probes;
  std::vector<double> tolerances(mesh.node_count());
  for (Index face = 0; face < mesh.boundary_count(); ++face) {
    const auto nodes = mesh.boundary_face(face);
    const Index cell = *std::ranges::find_if(mesh.cells_around[mesh.master(nodes[0])],
                                             [&](Index it) { return has_all(mesh.cell(it), nodes); });
    const double tolerance = closeness * Hull(mesh, mesh.cell(cell)).thickness();
    const Vector centre = Vector::of_node(mesh.centre(nodes), 0);
    probes.push_back({.point = centre, .tolerance = tolerance, .face = face});
    for (const Index node : nodes) {
      const Vector near = centre + 0.9 * (Vector::of_node(mesh.points, node) - centre);
      probes.push_back({.point = near, .tolerance = tolerance, .face = face});
      tolerances[node] = tolerances[node] == 0 ? tolerance : std::min(tolerances[node], tolerance);
    }
  }
  for (Index node = 0; node < mesh.node_count(); ++node) {
    if (tolerances[node] > 0) probes.push_back({Vector::of_node(mesh.points, node), tolerances[node], node});
  }
  return probes;
}

/// What of the boundary lies on or in a cell that it does not belong to.
struct Touches {
  std::vector<bool> nodes;
  std::vector<bool> faces;
  std::vector<formats::NodePair> twin_nodes;
};

Box box_round(const Mesh& mesh, std::span<const Index> nodes) {
  const Vector first = Vector::of_node(mesh.points, nodes[0]);
  Box box{first, first};
  for (const Index node : nodes.subspan(1)) box.include(Vector::of_node(mesh.points, node));
  const double margin = closeness * length(box.high - box.low);
  return {box.low - Vector{margin, margin, margin}, box.high + Vector{margin, margin, margin}};
}

Touches find_touches(const Mesh& mesh) {
  const ProbeTree tree(place_probes(mesh));
  Touches touches{std::vector<bool>(mesh.node_count()), std::vector<bool>(mesh.boundary_count())};
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    throw_if_stopped();
    const auto corners = mesh.cell(cell);
    std::optional<Hull> hull;
    // The box of a long, slanted cell holds many probes that are far from it.
    const auto is_near = [&](const Box& branch) { return !hull || hull->may_meet(branch); };
    tree.visit_box(box_round(mesh, corners), is_near, [&](const Probe& probe) {
      if (has_all(corners, probe.face < 0 ? std::span(&probe.node, 1) : mesh.boundary_face(probe.face)))
        return;
      if (!hull) hull.emplace(mesh, corners);
      const double tolerance = std::min(probe.tolerance, closeness * hull->thickness());
      if (!hull->contains(probe.point, tolerance)) return;
      if (probe.face >= 0) {
        touches.faces[probe.face] = true;
        return;
      }
      touches.nodes[probe.node] = true;
      for (const Index corner : corners) {
        if (length(Vector::of_node(mesh.points, corner) - probe.point) <= 2 * tolerance)
          touches.twin_nodes.push_back({probe.node, corner});
      }
    });
  }
  return touches;
}

}  // namespace

std::optional<Contact> find_contact(const Mesh& mesh) {
  const Touches touches = find_touches(mesh);
  std::vector<Index> masters = formats::find_masters(mesh.node_count(), touches.twin_nodes);
  const std::vector<bool> has_twin = find_twin_faces(mesh, masters);
  std::optional<Index> twin;
  std::optional<Index> unlike;
  // On a curve, a face may touch with its corners alone.
  std::optional<Index> chord;
  for (Index face = mesh.boundary_count(); face-- > 0;) {
    if (has_twin[face]) {
      twin = face;
    } else if (touches.faces[face]) {
      unlike = face;
    } else if (std::ranges::all_of(mesh.boundary_face(face),
                                   [&](Index node) { return touches.nodes[node]; })) {
      chord = face;
    }
  }
  if (!twin && !unlike) unlike = chord;
  if (!twin && !unlike) return std::nullopt;
  return Contact{unlike ? Contact::Kind::unlike_faces : Contact::Kind::twin_faces,
                 mesh.centre(mesh.boundary_face(unlike ? *unlike : *twin)), std::move(masters)};
}

}  // namespace triga::solve::poisson
