#include "apps/hydro/result_file.hpp"

#include <fmt/core.h>

#include <array>

#include "apps/formats/npz_writer.hpp"
#include "apps/formats/result_path.hpp"

namespace triga::hydro {
namespace {

using Output = std::optional<io::OutputFile>;

struct Named {
  const char* name;
  Quantity quantity;
};

constexpr std::array npz_arrays{Named{"center", Quantity::center},
                                Named{"volume", Quantity::volume},
                                Named{"density", Quantity::density},
                                Named{"pressure", Quantity::pressure},
                                Named{"specific_energy", Quantity::specific_energy},
                                Named{"velocity", Quantity::velocity},
                                Named{"node_position", Quantity::node_position},
                                Named{"node_velocity", Quantity::node_velocity}};

constexpr std::array vtk_fields{Named{"density", Quantity::density}, Named{"pressure", Quantity::pressure},
                                Named{"specific_energy", Quantity::specific_energy},
                                Named{"volume", Quantity::volume},
                                Named{"velocity", Quantity::node_velocity}};

template <class Take>
void for_each_slab(const Snapshot& snapshot, Quantity quantity, Take take) {
  for (const Box& slab : slabs_of(snapshot.shape_of(quantity))) take(snapshot.gather(quantity, slab));
}

void write_npz(Output& output, const Snapshot& snapshot) {
  if (!output) {
    for (const Named& array : npz_arrays) for_each_slab(snapshot, array.quantity, [](const auto&) {});
    return;
  }
  formats::NpzWriter archive(*output);
  std::vector<double> piece;
  for (const Named& array : npz_arrays) {
    const Index3 shape = snapshot.shape_of(array.quantity);
    const int components = components_of(array.quantity);
    std::vector<std::int64_t> dimensions{Box::of(shape).size()};
    if (components > 1) dimensions.push_back(components);
    archive.add_pieces(array.name, "f8", dimensions,
                       dimensions[0] * components * std::int64_t{sizeof(double)},
                       [&, slabs = slabs_of(shape), next = std::size_t{0}]() mutable {
                         piece = snapshot.gather(array.quantity, slabs[next++]);
                         return std::as_bytes(std::span(piece));
                       });
  }
  archive.add("shape", std::span<const std::int64_t>(snapshot.mesh.problem().zones));
  archive.add("time", std::span(&snapshot.time, 1));
  archive.finish();
}

formats::VtkGrid vtk_grid_of(const Snapshot& snapshot) {
  formats::VtkGrid grid{.cell = formats::VtkCell::hexahedron,
                        .points = Box::of(snapshot.shape_of(Quantity::node_position)).size(),
                        .cells = snapshot.mesh.problem().zone_count(),
                        .time = snapshot.time};
  using Place = formats::VtkField::Place;
  for (const auto& [name, quantity] : vtk_fields)
    grid.fields.push_back(
        {name, is_of_nodes(quantity) ? Place::point : Place::cell, components_of(quantity)});
  return grid;
}

void append_hexahedra(formats::VtuWriter& writer, const Snapshot& snapshot) {
  const Layout nodes = Layout::dense(Box::of(snapshot.shape_of(Quantity::node_position)));
  const std::int64_t x = nodes.strides[0];
  const std::int64_t y = nodes.strides[1];
  std::vector<std::int64_t> corners;
  for (const Box& slab : slabs_of(snapshot.mesh.problem().zones)) {
    corners.clear();
    for_each_cell(slab, [&](Index3 zone) {
      for (const std::int64_t at : {nodes(zone), nodes(zone) + 1})
        corners.insert(corners.end(), {at, at + x, at + x + y, at + y});
    });
    writer.append_cells(corners);
  }
}

void write_vtu(Output& output, const Snapshot& snapshot) {
  std::optional<formats::VtuWriter> writer;
  if (output) append_hexahedra(writer.emplace(*output, vtk_grid_of(snapshot)), snapshot);
  for_each_slab(snapshot, Quantity::node_position, [&](const std::vector<double>& values) {
    if (writer) writer->append_points(values);
  });
  for (const Named& field : vtk_fields) {
    for_each_slab(snapshot, field.quantity, [&](const std::vector<double>& values) {
      if (writer) writer->append_field(field.name, values);
    });
  }
  if (writer) writer->finish();
}

}  // namespace

ResultFile::ResultFile(std::filesystem::path path, Ranks& ranks)
    : path_(std::move(path)), extension_(formats::extension_of(path_)), ranks_(ranks) {
  formats::require_extension(path_, {".npz", ".vtu", ".pvtu", ".pvd"},
                             "the result is written as .npz, .vtu, .pvtu, or .pvd for a time series");
  Output trial;
  formats::open_on_first_rank(trial, path_, ranks_);
  if (extension_ == ".pvd" || extension_ == ".pvtu") formats::open_on_first_rank(trial, next_part(), ranks_);
}

void ResultFile::write(const Snapshot& snapshot) {
  if (is_series() ? !steps_.empty() && steps_.back().time == snapshot.time : !snapshot.is_last) return;
  Output output;
  formats::open_on_first_rank(output, path_, ranks_);
  ranks_.together([&] {
    if (extension_ == ".npz") return write_npz(output, snapshot);
    if (extension_ == ".vtu") return write_vtu(output, snapshot);
    steps_.push_back({snapshot.time, write_part(snapshot)});
    if (output && is_series()) formats::write_pvd(*output, steps_);
    if (output && !is_series()) formats::write_pvtu(*output, vtk_grid_of(snapshot), {&steps_.back().file, 1});
  });
}

std::filesystem::path ResultFile::next_part() const {
  const std::string ending = extension_ == ".pvd" ? fmt::format("_{:04}.vtu", steps_.size()) : "_0.vtu";
  return path_.parent_path() / (path_.stem().string() + ending);
}

std::string ResultFile::write_part(const Snapshot& snapshot) {
  Output part;
  formats::open_on_first_rank(part, next_part(), ranks_);
  write_vtu(part, snapshot);
  return next_part().filename().string();
}

}  // namespace triga::hydro
