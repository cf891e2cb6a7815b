#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace triga::formats {

template <class Real>
struct Vector3 {
  Real x = 0, y = 0, z = 0;

  /// From an array with x, y and z of each node.
  static Vector3 of_node(std::span<const double> points, std::int32_t node) {
    const std::size_t first = std::size_t{3} * node;
    return {points[first], points[first + 1], points[first + 2]};
  }

  Real operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }

  friend Vector3 operator+(const Vector3& a, const Vector3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector3 operator-(const Vector3& a, const Vector3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vector3 operator*(Real factor, const Vector3& a) {
    return {factor * a.x, factor * a.y, factor * a.z};
  }
  friend Real dot(const Vector3& a, const Vector3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  friend Real length(const Vector3& a) { return std::sqrt(dot(a, a)); }
  friend Vector3 cross(const Vector3& a, const Vector3& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
};

/// From a simplex's first node to that of its `corner`.
template <class Real = double>
Vector3<Real> edge_to(std::span<const double> points, std::span<const std::int32_t> nodes, int corner) {
  return Vector3<Real>::of_node(points, nodes[corner]) - Vector3<Real>::of_node(points, nodes[0]);
}

/// Of the triangle of the first three nodes, and twice as long as its area.
template <class Real = double>
Vector3<Real> normal_of(std::span<const double> points, std::span<const std::int32_t> nodes) {
  return cross(edge_to<Real>(points, nodes, 1), edge_to<Real>(points, nodes, 2));
}

inline bool is_right_handed(std::span<const double> points, std::span<const std::int32_t> tetrahedron) {
  return dot(normal_of(points, tetrahedron), edge_to(points, tetrahedron, 3)) > 0;
}

}  // namespace triga::formats
