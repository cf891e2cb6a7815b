#include "apps/solve/poisson/residual.hpp"

#include <algorithm>
#include <cmath>

#include "apps/formats/mesh/vector3.hpp"
#include "runtime/interruption.hpp"

namespace triga::solve::poisson {
namespace {

using Real = long double;
using WideVector = formats::Vector3<Real>;

WideVector edge_to(const Mesh& mesh, std::span<const Index> nodes, int corner) {
  return formats::edge_to<Real>(mesh.points, nodes, corner);
}

/// The integrals of k grad u . grad p over a triangle, for the hat functions p of its last two corners.
std::array<Real, 2> triangle_fluxes(const Mesh& mesh, std::span<const Index> nodes, double conductivity,
                                    std::span<const double> u) {
  const WideVector first = edge_to(mesh, nodes, 1);
  const WideVector second = edge_to(mesh, nodes, 2);
  const WideVector normal = cross(first, second);
  // The gradient of u, turned by a right angle, times twice the area.
  const WideVector slope =
      (Real{u[nodes[1]]} - u[nodes[0]]) * second + (Real{u[nodes[0]]} - u[nodes[2]]) * first;
  const Real scale = conductivity / (2 * length(normal));
  return {scale * dot(second, slope), -scale * dot(first, slope)};
}

/// The same for the last three corners of a tetrahedron.
std::array<Real, 3> tetrahedron_fluxes(const Mesh& mesh, std::span<const Index> nodes, double conductivity,
                                       std::span<const double> u) {
  const std::array edges{edge_to(mesh, nodes, 1), edge_to(mesh, nodes, 2), edge_to(mesh, nodes, 3)};
  const std::array normals{cross(edges[1], edges[2]), cross(edges[2], edges[0]), cross(edges[0], edges[1])};
  const Real base = u[nodes[0]];
  const WideVector slope = (u[nodes[1]] - base) * normals[0] + (u[nodes[2]] - base) * normals[1] +
                           (u[nodes[3]] - base) * normals[2];
  const Real scale = conductivity / (6 * std::abs(dot(edges[0], normals[0])));
  return {scale * dot(normals[0], slope), scale * dot(normals[1], slope), scale * dot(normals[2], slope)};
}

/// -A u at each node.
std::vector<Real> inflows(const Mesh& mesh, const Coefficients& coefficients, std::span<const double> u) {
  std::vector<Real> sums(u.size());
  const auto add = [&](std::span<const Index> nodes, const auto& fluxes) {
    Real total = 0;
    for (std::size_t corner = 0; corner < fluxes.size(); ++corner) {
      sums[nodes[corner + 1]] -= fluxes[corner];
      total += fluxes[corner];
    }
    sums[nodes[0]] += total;
  };
  const std::size_t corners = mesh.corners();
  std::span<const Index> cells = mesh.cells();
  for (const double conductivity : coefficients.conductivities) {
    const auto nodes = cells.first(corners);
    corners == 3 ? add(nodes, triangle_fluxes(mesh, nodes, conductivity, u))
                 : add(nodes, tetrahedron_fluxes(mesh, nodes, conductivity, u));
    cells = cells.subspan(corners);
  }
  throw_if_stopped();
  return sums;
}

/// Adds up what the nodes of each unknown have.
std::vector<Real> on_unknowns(const Coefficients& coefficients, std::span<const Real> on_nodes) {
  std::vector<Real> sums(coefficients.free_nodes.size());
  for (std::size_t node = 0; node < on_nodes.size(); ++node) {
    if (const Index unknown = coefficients.unknowns[node]; unknown >= 0) sums[unknown] += on_nodes[node];
  }
  return sums;
}

std::vector<Real> loads_of(const Mesh& mesh, const Coefficients& coefficients) {
  std::vector<Real> loads = coefficients.flux_loads;
  for (Index cell = 0; cell < std::ssize(coefficients.sources); ++cell) {
    if (coefficients.sources[cell] == 0) continue;
    const auto nodes = mesh.cell(cell);
    const Real share = coefficients.sources[cell] * precise_measure(mesh, nodes) / nodes.size();
    for (const Index node : nodes) loads[node] += share;
  }
  return on_unknowns(coefficients, loads);
}

}  // namespace

long double precise_measure(const Mesh& mesh, std::span<const Index> nodes) {
  const WideVector first = edge_to(mesh, nodes, 1);
  if (nodes.size() == 2) return length(first);
  const WideVector normal = cross(first, edge_to(mesh, nodes, 2));
  if (nodes.size() == 3) return length(normal) / 2;
  return std::abs(dot(normal, edge_to(mesh, nodes, 3))) / 6;
}

Unrounded unrounded_equations(const Mesh& mesh, const Coefficients& coefficients) {
  const auto inflows_for = [&](std::span<const double> x, std::vector<double> given) {
    return on_unknowns(coefficients, inflows(mesh, coefficients, coefficients.on_nodes(x, std::move(given))));
  };
  return {.residual =
              [&, inflows_for, loads = loads_of(mesh, coefficients)](auto x, auto result) {
                std::ranges::transform(inflows_for(x, coefficients.fixed), loads, result.begin(),
                                       std::plus());
              },
          .unloaded_residual =
              [&, inflows_for](auto x, auto result) {
                std::ranges::copy(inflows_for(x, std::vector<double>(mesh.node_count())), result.begin());
              },
          .given_norm = largest_magnitude(coefficients.fixed)};
}

}  // namespace triga::solve::poisson
