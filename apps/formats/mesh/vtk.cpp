#include "apps/formats/mesh/vtk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::formats {
namespace {

using enum VtuLayout::Array;

constexpr std::int64_t size_prefix_bytes = sizeof(std::uint64_t);

int corners_of(VtkCell cell) {
  return cell == VtkCell::triangle ? 3 : cell == VtkCell::tetrahedron ? 4 : 8;
}

/// For an attribute in double quotes.
std::string escape(std::string_view text) {
  std::string escaped;
  for (const char character : xml_characters(text)) {
    if (std::string_view("&<>\"\t\n\r").find(character) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(character));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string opening(std::string_view type) {
  return fmt::format(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"{0}\" version=\"1.0\" byte_order=\"{1}\" header_type=\"UInt64\">\n<{0}>\n",
      type, std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian");
}

std::string attributes(std::string_view name, std::string_view type, int components) {
  return fmt::format(R"(Name="{}" type="{}" NumberOfComponents="{}")", escape(name), type, components);
}

/// The elements that list point and cell fields, with `prefix` before each tag. `more(index)` gives a field's
/// further attributes.
template <typename More>
std::string field_elements(const VtkGrid& grid, std::string_view prefix, More more) {
  std::string xml;
  for (const auto place : {VtkField::Place::point, VtkField::Place::cell}) {
    std::string arrays;
    std::string shown_first;
    for (std::size_t index = 0; index < grid.fields.size(); ++index) {
      const VtkField& field = grid.fields[index];
      if (field.place != place) continue;
      if (shown_first.empty() && field.components == 1) {
        shown_first = fmt::format(" Scalars=\"{}\"", escape(field.name));
      }
      arrays += fmt::format("<{}DataArray {}{}/>\n", prefix,
                            attributes(field.name, field.integer ? "Int32" : "Float64", field.components),
                            more(index));
    }
    xml += fmt::format("<{0}{1}Data{2}>\n{3}</{0}{1}Data>\n", prefix,
                       place == VtkField::Place::point ? "Point" : "Cell", shown_first, arrays);
  }
  return xml;
}

std::string time_opening() {
  return fmt::format(R"(<FieldData><DataArray {} NumberOfTuples="1" format="ascii">)",
                     attributes("TimeValue", "Float64", 1));
}

std::string time_element(const VtkGrid& grid) {
  return grid.time ? fmt::format("{}{}</DataArray></FieldData>\n", time_opening(), *grid.time) : "";
}

/// All that comes before the arrays, which start at `offsets` after it.
std::string vtu_header(const VtkGrid& grid, std::span<const std::int64_t> offsets) {
  const auto where = [&](std::size_t array) {
    return fmt::format(R"( format="appended" offset="{}")", offsets[array]);
  };
  const auto element = [&](VtuLayout::Array array, std::string_view name, std::string_view type,
                           int components) {
    return fmt::format("<DataArray {}{}/>\n", attributes(name, type, components), where(array));
  };
  return fmt::format(
      "{}{}<Piece NumberOfPoints=\"{}\" "
      "NumberOfCells=\"{}\">\n<Points>\n{}</Points>\n<Cells>\n{}{}{}</Cells>\n"
      "{}</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_",
      opening("UnstructuredGrid"), time_element(grid), grid.points, grid.cells,
      element(point_array, "Points", "Float64", 3), element(corner_array, "connectivity", "Int64", 1),
      element(offset_array, "offsets", "Int64", 1), element(type_array, "types", "UInt8", 1),
      field_elements(grid, "", [&](std::size_t field) { return where(first_field + field); }));
}

template <typename Value>
std::span<const char> as_chars(std::span<const Value> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

void write_text(io::OutputFile& output, std::string_view text) {
  io::File::create(output.temporary(), output.path().string()).append(text);
  output.commit();
}

}  // namespace

VtuLayout::VtuLayout(const VtkGrid& grid) {
  std::vector<std::int64_t> offsets{0};
  const auto add = [&](std::string name, std::int64_t bytes) {
    const std::int64_t start = offsets.back() + size_prefix_bytes;
    rooms_.push_back({std::move(name), start, start + bytes});
    offsets.push_back(start + bytes);
  };
  add("points", grid.points * 3 * 8);
  add("cells", grid.cells * corners_of(grid.cell) * 8);
  add("offsets", grid.cells * 8);
  add("types", grid.cells);
  for (const VtkField& field : grid.fields) {
    const std::int64_t items = field.place == VtkField::Place::point ? grid.points : grid.cells;
    add(field.name, items * field.components * (field.integer ? 4 : 8));
  }
  header_ = vtu_header(grid, offsets);
  for (Room& room : rooms_) {
    room.begin += std::ssize(header_);
    room.end += std::ssize(header_);
  }
}

void VtuLayout::write_frame(const io::File& file) const {
  file.write_at(0, header_);
  for (const Room& room : rooms_) {
    const std::int64_t bytes = room.end - room.begin;
    file.write_at(room.begin - size_prefix_bytes, as_chars(std::span(&bytes, 1)));
  }
  file.write_at(rooms_.back().end, std::string_view("\n</AppendedData>\n</VTKFile>\n"));
}

VtuWriter::VtuWriter(io::OutputFile& output, VtkGrid grid)
    : output_(output),
      grid_(std::move(grid)),
      file_(io::File::create(output.temporary(), output.path().string())),
      layout_(grid_),
      rooms_(layout_.rooms()) {}

template <typename Value>
void VtuWriter::append(Room& room, std::span<const Value> values) {
  const std::span<const char> bytes = as_chars(values);
  if (std::ssize(bytes) > room.end - room.begin) {
    throw Error(fmt::format("{}: too many values for the array {}", file_.name(), room.name));
  }
  file_.write_at(room.begin, bytes);
  room.begin += std::ssize(bytes);
}

template <typename Value, typename ValueAt>
void VtuWriter::append_generated(Room& room, std::int64_t count, ValueAt value_at) {
  constexpr std::int64_t piece_size = 1 << 15;
  std::vector<Value> piece;
  for (std::int64_t first = 0; first < count; first += piece_size) {
    piece.resize(std::min(piece_size, count - first));
    for (std::int64_t index = 0; index < std::ssize(piece); ++index) piece[index] = value_at(first + index);
    append<Value>(room, piece);
  }
}

void VtuWriter::append_points(std::span<const double> coordinates) {
  append(rooms_[point_array], coordinates);
}

void VtuWriter::append_cells(std::span<const std::int32_t> corners) {
  append_generated<std::int64_t>(rooms_[corner_array], std::ssize(corners),
                                 [&](std::int64_t index) { return corners[index]; });
}

VtuWriter::Room& VtuWriter::room_of_field(std::string_view name, bool integer) {
  const auto field = std::ranges::find(grid_.fields, name, &VtkField::name);
  if (field == grid_.fields.end() || field->integer != integer) {
    throw Error(
        fmt::format("{}: the grid has no {} field {}", file_.name(), integer ? "integer" : "real", name));
  }
  return rooms_[first_field + (field - grid_.fields.begin())];
}

void VtuWriter::append_field(std::string_view name, std::span<const double> values) {
  append(room_of_field(name, false), values);
}

void VtuWriter::append_field(std::string_view name, std::span<const std::int32_t> values) {
  append(room_of_field(name, true), values);
}

void VtuWriter::finish() {
  const int corners = corners_of(grid_.cell);
  append_generated<std::int64_t>(rooms_[offset_array], grid_.cells,
                                 [&](std::int64_t cell) { return (cell + 1) * corners; });
  append_generated<VtkCell>(rooms_[type_array], grid_.cells, [&](std::int64_t) { return grid_.cell; });
  for (const Room& room : rooms_) {
    if (room.begin == room.end) continue;
    throw Error(fmt::format("{}: too few values for the array {}", file_.name(), room.name));
  }
  layout_.write_frame(file_);
  output_.commit();
}

void write_pvtu(io::OutputFile& output, const VtkGrid& grid, std::span<const std::string> pieces) {
  std::string xml = opening("PUnstructuredGrid") + time_element(grid);
  xml += fmt::format("<PPoints>\n<PDataArray {}/>\n</PPoints>\n", attributes("Points", "Float64", 3));
  xml += field_elements(grid, "P", [](std::size_t) { return ""; });
  for (const std::string& piece : pieces) xml += fmt::format("<Piece Source=\"{}\"/>\n", escape(piece));
  write_text(output, xml + "</PUnstructuredGrid>\n</VTKFile>\n");
}

bool starts_as_frame(std::string_view start) {
  // No other program is known to have this layout and order of attributes. Older frames depend on both.
  return start.starts_with(opening("UnstructuredGrid") + time_opening());
}

std::string xml_characters(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::string_view rest = text;
    const char32_t code = io::take_code_point(rest).value_or(0);
    const bool is_allowed =
        code < ' ' ? code == '\t' || code == '\n' || code == '\r' : code < 0xfffe || code > 0xffff;
    result += is_allowed ? std::string(text.substr(0, text.size() - rest.size()))
                         : fmt::format("%{:02X}", static_cast<unsigned char>(text.front()));
    text = is_allowed ? rest : text.substr(1);
  }
  return result;
}

void write_pvd(io::OutputFile& output, std::span<const VtkTimeStep> steps) {
  std::string xml = opening("Collection");
  for (const VtkTimeStep& step : steps) {
    xml += fmt::format("<DataSet timestep=\"{}\" part=\"0\" file=\"{}\"/>\n", step.time, escape(step.file));
  }
  write_text(output, xml + "</Collection>\n</VTKFile>\n");
}

}  // namespace triga::formats
