#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/formats/netcdf/netcdf_writer.hpp"
#include "runtime/box.hpp"

namespace triga::advect {

class Surface;

enum class Boundary : std::uint8_t {
  periodic,
  /// The wind blows through, and brings in the tracer's background.
  open,
  wall,
};

/// An array that is read slab by slab, so that no rank holds all of it.
struct Array {
  /// For messages, with its file.
  std::string name;
  /// Gives the values of one of the boxes of `slabs_of`, in C order.
  std::function<void(const Box&, std::span<double>)> read;
  bool fortran_order = false;
  /// `read` takes any box, and several threads may call it at once.
  bool is_computed = false;
  /// If set, it is shown each slab that is loaded on the grid, by any thread.
  std::function<void(const Box&, std::span<const double>)> observe;
};

enum class Form : std::uint8_t {
  /// An amount per area or volume, which piles up where the wind converges.
  density,
  /// A property of the fluid, such as a mole fraction or a temperature, which each parcel keeps.
  mixing_ratio,
};

struct Tracer {
  std::string name;
  Array values;
  formats::Attributes attributes;
  Form form = Form::density;
  /// What the wind brings in at open edges. If unset, it is the tracer's first values along them.
  std::optional<double> inflow;
};

/// The winds at one time, as G u dt / dx on the faces: each array is one longer along its own axis.
struct WindRecord {
  /// In steps from the start of the run.
  double time = 0;
  std::vector<Array> courant;
};

/// An axis, or time, as the output describes it.
struct Coordinate {
  std::string name;
  /// If empty, the cells' numbers.
  std::vector<double> values;
  formats::Attributes attributes;
};

struct Problem {
  /// For messages.
  std::string source;
  int dimensions = 0;
  Index3 shape{1, 1, 1};
  std::array<Boundary, 3> boundaries{};
  std::vector<Tracer> tracers;
  /// In order of time, from 0 or before. One record is a steady wind; between several, it is interpolated.
  std::vector<WindRecord> winds;
  /// The cells' relative sizes, or the density of the fluid.
  std::optional<Array> g_factor;
  /// 1 in the cells that the fluid does not reach, which are missing in the output. It is computed.
  std::optional<Array> land;
  /// Rows that are centred on a pole, and so are one well-mixed cell each.
  std::vector<std::int64_t> polar_rows;
  /// A published test case keeps its step, and beyond its open edges the tracer copies the nearest cell.
  bool is_published = false;

  /// Set if the winds are speeds.
  std::optional<double> step_seconds;
  /// Square metres of a cell whose G is 1, if that is known. G is then computed.
  std::optional<double> unit_area;
  /// Empty, or one for each axis.
  std::vector<Coordinate> coordinates;
  Coordinate time{"time", {}, {{"long_name", "time steps"}, {"units", "1"}}};
  /// In the units of `time`.
  double start_time = 0;
  double step_time = 1;
  /// The grid of real winds, which the output describes.
  std::shared_ptr<const Surface> surface;
  /// Set for NetCDF winds: reads the same files as release 0.1 did, whose checkpoints describe that problem.
  std::function<Problem()> as_first_released;
  /// If the file's longitudes are a region cut at the seam, the file's column with which the problem begins.
  std::int64_t first_column = 0;

  [[nodiscard]] std::int64_t cells() const { return Box::of(shape).size(); }
  /// `index` without the axes that the problem lacks.
  [[nodiscard]] std::vector<std::int64_t> trimmed(const Index3& index) const {
    return {index.begin(), index.begin() + dimensions};
  }
};

/// An array of `value(cell)`, which several threads may call at once.
template <class Function>
Array computed_array(std::string name, Function value) {
  Array array{.name = std::move(name), .is_computed = true};
  array.read = [value](const Box& box, std::span<double> values) {
    auto next = values.begin();
    for_each_cell(box, [&](Index3 cell) { *next++ = value(cell); });
  };
  return array;
}

/// Whether it is a published test case, with the edges that it was published with.
bool runs_as_published(const Problem& problem);

/// Whether the tracers' backgrounds may blow in at any edge.
bool has_background(const Problem& problem);

/// Sets the boundaries from one for all axes, or one for each; none leaves them. Throws `InputError`.
void set_boundaries(Problem& problem, std::span<const Boundary> boundaries);

}  // namespace triga::advect
