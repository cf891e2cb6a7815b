#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/file.hpp"
#include "runtime/io/output_file.hpp"

/// VTK's XML files, as ParaView and VisIt read them. A failed write throws `Error`.
namespace triga::formats {

/// With VTK's numbers. A hexahedron's corners go anticlockwise round its bottom, then round its top.
enum class VtkCell : std::uint8_t { triangle = 5, tetrahedron = 10, hexahedron = 12 };

/// A value for each point or for each cell.
struct VtkField {
  enum class Place : std::uint8_t { point, cell };

  std::string name;
  Place place = Place::point;
  /// 1 for a scalar, 3 for a vector.
  int components = 1;
  /// Holds `std::int32_t` in place of `double`.
  bool integer = false;
};

struct VtkGrid {
  VtkCell cell = VtkCell::tetrahedron;
  std::int64_t points = 0;
  std::int64_t cells = 0;
  /// Their names differ.
  std::vector<VtkField> fields;
  std::optional<double> time;
};

/// Where a `.vtu` file in raw binary has its arrays.
class VtuLayout {
 public:
  /// The grid's own arrays come first, then its fields.
  enum Array : std::uint8_t { point_array, corner_array, offset_array, type_array, first_field };

  /// A part of the file.
  struct Room {
    std::string name;
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  explicit VtuLayout(const VtkGrid& grid);

  [[nodiscard]] const std::vector<Room>& rooms() const { return rooms_; }
  /// Writes all but the arrays.
  void write_frame(const io::File& file) const;

 private:
  std::string header_;
  std::vector<Room> rooms_;
};

/// Writes an unstructured grid (`.vtu`) in raw binary. Each `append` goes to the file at once and continues
/// its own array, so arrays may come in pieces and in any order.
class VtuWriter {
 public:
  VtuWriter(io::OutputFile& output, VtkGrid grid);

  /// x, y and z of each point.
  void append_points(std::span<const double> coordinates);
  /// The corners of each cell, as indices of points from 0.
  void append_cells(std::span<const std::int32_t> corners);
  /// A vector's components lie side by side.
  void append_field(std::string_view name, std::span<const double> values);
  void append_field(std::string_view name, std::span<const std::int32_t> values);
  /// Commits the file. Throws `Error` if an array is incomplete.
  void finish();

 private:
  using Room = VtuLayout::Room;

  Room& room_of_field(std::string_view name, bool integer);
  template <typename Value>
  void append(Room& room, std::span<const Value> values);
  template <typename Value, typename ValueAt>
  void append_generated(Room& room, std::int64_t count, ValueAt value_at);

  io::OutputFile& output_;
  VtkGrid grid_;
  io::File file_;
  VtuLayout layout_;
  /// What each array has yet to fill.
  std::vector<Room> rooms_;
};

/// Writes a `.pvtu`, which joins `.vtu` files that all have the fields of `grid`. Their names are relative to
/// its folder.
void write_pvtu(io::OutputFile& output, const VtkGrid& grid, std::span<const std::string> pieces);

struct VtkTimeStep {
  double time = 0;
  /// A `.vtu` or `.pvtu`, relative to the folder of the series.
  std::string file;
};

/// Whether a file's first kilobyte is that of a `VtuWriter` with a time, of this release or an earlier one.
bool starts_as_frame(std::string_view start);

/// `text` with `%XX` for each byte that is not UTF-8, or is part of a character that XML cannot hold.
std::string xml_characters(std::string_view text);

/// Writes a time series (`.pvd`).
void write_pvd(io::OutputFile& output, std::span<const VtkTimeStep> steps);

}  // namespace triga::formats
