#include "apps/advect/examples.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

constexpr std::array open_edges{Boundary::open, Boundary::open, Boundary::open};

Example rotating_cone() {
  const auto from = [](std::int64_t cell, int centre) { return static_cast<double>(cell - centre); };
  Problem problem{.source = "example cone",
                  .dimensions = 2,
                  .shape = {101, 101, 1},
                  .boundaries = open_edges,
                  .is_published = true};
  problem.tracers = {{"psi", computed_array("psi", [=](Index3 cell) {
                        return 1 +
                               4 * std::max(0.0, 1 - std::hypot(from(cell[0], 50), from(cell[1], 75)) / 15);
                      })}};
  problem.winds = {{0,
                    {computed_array("courant_0", [=](Index3 face) { return 0.01 * from(face[1], 50); }),
                     computed_array("courant_1", [=](Index3 face) { return -0.01 * from(face[0], 50); })}}};
  return {problem, 3768};
}

Example revolving_sphere() {
  constexpr double spacing = 100.0 / 58;
  constexpr double offset = 25 / std::numbers::sqrt3;
  constexpr double rate = 0.1 * 0.036 * std::numbers::pi / (std::numbers::sqrt3 * spacing);
  const auto from_centre = [](std::int64_t cell) { return static_cast<double>(cell) * spacing - 50; };
  Problem problem{.source = "example sphere",
                  .dimensions = 3,
                  .shape = {59, 59, 59},
                  .boundaries = open_edges,
                  .is_published = true};
  problem.tracers = {{"psi", computed_array("psi", [=](Index3 cell) {
                        const double radius =
                            std::hypot(from_centre(cell[0]) + offset, from_centre(cell[1]) - offset,
                                       from_centre(cell[2]) - offset);
                        return radius <= 15 ? 4.0 : 0.0;
                      })}};
  WindRecord& wind = problem.winds.emplace_back();
  for (int axis = 0; axis < 3; ++axis) {
    wind.courant.push_back(computed_array("courant", [=](Index3 face) {
      return rate * (from_centre(face[(axis + 2) % 3]) - from_centre(face[(axis + 1) % 3]));
    }));
  }
  return {problem, 556};
}

}  // namespace

Example make_waves(std::span<const std::int64_t> shape) {
  constexpr double most_cells = 0x1p50;
  if (shape.empty() || shape.size() > 3 || std::ranges::min(shape) < 1 ||
      std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>()) > most_cells) {
    throw InputError("a grid has one to three axes, at least one cell along each, and at most 2^50 in all");
  }
  const int dimensions = static_cast<int>(shape.size());
  Problem problem{.source = "example waves", .dimensions = dimensions};
  std::ranges::copy(shape, problem.shape.begin());
  const auto phase = [cells = problem.shape](Index3 at, int axis) {
    return static_cast<double>(at[axis] % cells[axis]) / static_cast<double>(cells[axis]);
  };
  // Like a sine, but quicker, and with the same bits on every machine.
  const auto wave = [](double turn) { return 10.39 * turn * (2 * turn - 1) * (turn - 1); };
  problem.tracers = {{"psi", computed_array("psi", [=](Index3 cell) {
                        return 4 + wave(phase(cell, 0)) + wave(phase(cell, 1)) + wave(phase(cell, 2));
                      })}};
  WindRecord& wind = problem.winds.emplace_back();
  for (int axis = 0; axis < dimensions; ++axis) {
    wind.courant.push_back(computed_array("courant", [=](Index3 face) {
      return 0.45 / dimensions * (dimensions == 1 ? 1 : wave(phase(face, (axis + 1) % dimensions)));
    }));
  }
  return {problem, 100};
}

Example make_example(std::string_view name) {
  if (name == "cone") return rotating_cone();
  if (name == "sphere") return revolving_sphere();
  if (name == "waves") return make_waves(std::array<std::int64_t, 2>{1024, 1024});
  throw InputError("there is no example " + formats::quote(name) + "; there are cone, sphere and waves");
}

}  // namespace triga::advect
