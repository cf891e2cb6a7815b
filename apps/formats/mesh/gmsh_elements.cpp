#include "apps/formats/mesh/gmsh_elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "apps/formats/mesh/vector3.hpp"

namespace triga::formats {
namespace {

using Weights = std::array<int, 4>;

/// Gmsh's numbers for lines, triangles and tetrahedra of orders 1 to 10.
constexpr std::array<std::array<int, 10>, 3> simplex_numbers{{{1, 8, 26, 27, 28, 62, 63, 64, 65, 66},
                                                              {2, 9, 21, 23, 25, 42, 43, 44, 45, 46},
                                                              {4, 11, 29, 30, 31, 71, 72, 73, 74, 75}}};

Weights toward(Weights weights, int corner, int steps = 1) {
  weights.at(corner) += steps;
  return weights;
}

void list_nodes(const std::vector<int>& corners, int order, const Weights& base, std::vector<Weights>& nodes);

void list_inner_nodes(const std::vector<int>& corners, int order, Weights base, std::vector<Weights>& nodes) {
  for (const int corner : corners) base = toward(base, corner);
  list_nodes(corners, order - static_cast<int>(corners.size()), base, nodes);
}

/// In Gmsh's order: corners, edges, faces and interior, the last two as simplices of lower order.
void list_nodes(const std::vector<int>& corners, int order, const Weights& base,
                std::vector<Weights>& nodes) {
  if (order == 0) nodes.push_back(base);
  if (order <= 0) return;
  for (const int corner : corners) nodes.push_back(toward(base, corner, order));
  constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}}};
  for (const auto& [from, to] : std::span(edges).first(corners.size() * (corners.size() - 1) / 2)) {
    for (int step = 1; step < order; ++step)
      nodes.push_back(toward(toward(base, corners[from], order - step), corners[to], step));
  }
  if (corners.size() == 4) {
    for (const std::vector<int>& face : {std::vector{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {3, 1, 2}})
      list_inner_nodes(face, order, base, nodes);
  }
  if (corners.size() > 2) list_inner_nodes(corners, order, base, nodes);
}

/// All its pieces turn the way that the whole does.
ElementType make_simplex(int dimension, int order) {
  std::vector corners{0, 1, 2, 3};
  corners.resize(dimension + 1);
  const auto lattice = [&](int of_order) {
    std::vector<Weights> nodes;
    list_nodes(corners, of_order, {}, nodes);
    return nodes;
  };
  ElementType type{.dimension = dimension, .weights = lattice(order)};
  type.nodes = static_cast<int>(type.weights.size());
  const auto node_at = [&](Weights weights, std::initializer_list<int> steps) {
    for (const int corner : steps) weights = toward(weights, corner);
    return static_cast<std::int32_t>(std::ranges::find(type.weights, weights) - type.weights.begin());
  };
  for (const Weights& base : lattice(order - 1)) {
    Simplex& upright = type.simplices.emplace_back();
    for (const int corner : corners) upright.at(corner) = node_at(base, {corner});
  }
  for (const Weights& base : lattice(dimension > 1 ? order - dimension : -1)) {
    const auto at = [&](auto... steps) { return node_at(base, {steps...}); };
    type.simplices.push_back(dimension == 2 ? Simplex{at(1, 2), at(0, 2), at(0, 1)}
                                            : Simplex{at(0, 2, 3), at(1, 2, 3), at(0, 1, 3), at(0, 1, 2)});
  }
  for (const Weights& base : lattice(dimension == 3 ? order - 2 : -1)) {
    const auto at = [&](auto... steps) { return node_at(base, {steps...}); };
    const auto cut = [&](int a, int b, int c) {
      const std::array ring{at(0, b), at(0, c), at(a, c), at(a, b)};
      std::array<Simplex, 4> pieces{};
      for (int side = 0; side < 4; ++side)
        pieces.at(side) = {at(0, a), at(b, c), ring.at(side), ring.at((side + 1) % 4)};
      return pieces;
    };
    type.octahedra.push_back({cut(1, 2, 3), cut(2, 3, 1), cut(3, 1, 2)});
  }
  return type;
}

std::map<int, ElementType> make_types() {
  std::map<int, ElementType> types{
      {15, {.dimension = 0, .nodes = 1}},
      {3, {.dimension = 2, .nodes = 4, .faces = {{0, 1, 2, 3}}}},
      {5,
       {.dimension = 3,
        .nodes = 8,
        .faces = {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}}},
      {6,
       {.dimension = 3,
        .nodes = 6,
        .faces = {{0, 2, 1}, {3, 4, 5}, {0, 1, 4, 3}, {0, 3, 5, 2}, {1, 2, 5, 4}}}},
      {7, {.dimension = 3, .nodes = 5, .faces = {{0, 1, 4}, {3, 0, 4}, {1, 2, 4}, {2, 3, 4}, {0, 3, 2, 1}}}}};
  for (int dimension = 1; dimension <= 3; ++dimension) {
    for (int order = 0; const int number : simplex_numbers.at(dimension - 1))
      types[number] = make_simplex(dimension, ++order);
  }
  return types;
}

Simplex pick(std::span<const std::int32_t> nodes, Simplex places) {
  for (std::int32_t& place : places) place = nodes[place];
  return places;
}

/// Triangles round the corner `first` of a face.
std::vector<Simplex> fan(std::span<const std::int32_t> face, std::size_t first) {
  std::vector<Simplex> triangles;
  const auto corner = [&](std::size_t step) { return face[(first + step) % face.size()]; };
  for (std::size_t step = 1; step + 1 < face.size(); ++step)
    triangles.push_back({corner(0), corner(step), corner(step + 1)});
  return triangles;
}

}  // namespace

const ElementType* find_element_type(int number) {
  static const std::map<int, ElementType> types = make_types();
  const auto found = types.find(number);
  return found == types.end() ? nullptr : &found->second;
}

std::string refusal_of_element_type(int number) {
  constexpr int last_number = 140;
  if (number < 1 || number > last_number) return fmt::format("{} is not an element type", number);
  return fmt::format(
      "the mesh has elements of type {}; of second or higher order, only complete lines, triangles and "
      "tetrahedra are supported; mesh it with -order 1",
      number);
}

std::vector<Simplex> split_lattice(const ElementType& type, std::span<const std::int32_t> nodes,
                                   std::span<const double> points) {
  std::vector<Simplex> pieces;
  pieces.reserve(type.simplices.size() + 4 * type.octahedra.size());
  for (const Simplex& places : type.simplices) pieces.push_back(pick(nodes, places));
  for (const auto& cuts : type.octahedra) {
    // The shortest diagonal gives the best shapes, unless the element is so bent that they turn inside out.
    const bool hand = is_right_handed(points, pick(nodes, {0, 1, 2, 3}));
    const auto fault = [&](const std::array<Simplex, 4>& cut) {
      const auto diagonal = edge_to(points, pick(nodes, cut[0]), 1);
      const auto is_inverted = [&](const Simplex& it) {
        return is_right_handed(points, pick(nodes, it)) != hand;
      };
      return std::pair(std::ranges::any_of(cut, is_inverted), dot(diagonal, diagonal));
    };
    for (const Simplex& places : *std::ranges::min_element(cuts, {}, fault))
      pieces.push_back(pick(nodes, places));
  }
  return pieces;
}

std::vector<Simplex> split_polytope(const ElementType& type, std::span<const std::int32_t> nodes,
                                    std::span<const double> points, std::span<const std::int32_t> masters,
                                    bool is_cell) {
  const auto least_of = [&](std::span<const std::int32_t> some) -> std::size_t {
    const auto rank = [&](std::int32_t node) { return std::pair(masters[node], node); };
    return std::ranges::min_element(some, {}, rank) - some.begin();
  };
  std::vector<Simplex> pieces;
  if (type.dimension == 2) {
    pieces = fan(nodes, least_of(nodes));
    const auto other = fan(nodes, least_of(nodes) + 1);
    // Negative if the diagonal is outside, and small if one half is a sliver.
    const auto merit = [&](const auto& halves) {
      return dot(normal_of(points, halves[0]), normal_of(points, halves[1]));
    };
    if (is_cell && merit(other) > 1.1 * merit(pieces)) pieces = other;
  } else {
    const std::int32_t apex = nodes[least_of(nodes)];
    for (const std::vector<int>& corners : type.faces) {
      std::vector<std::int32_t> face;
      face.reserve(corners.size());
      for (const int corner : corners) face.push_back(nodes[corner]);
      if (std::ranges::count(face, apex) > 0) continue;
      for (const Simplex& base : fan(face, least_of(face)))
        pieces.push_back({apex, base[0], base[1], base[2]});
    }
  }
  // Converters write a triangle or a prism as a quadrangle or a hexahedron that repeats some nodes.
  std::erase_if(pieces, [&](const Simplex& piece) {
    const auto corners = std::span(piece).first(type.dimension + 1);
    return std::ranges::any_of(corners,
                               [&](std::int32_t node) { return std::ranges::count(corners, node) > 1; });
  });
  return pieces;
}

}  // namespace triga::formats
