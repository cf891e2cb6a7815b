#include "apps/hydro/result_file.hpp"

#include <array>

#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/result_path.hpp"
#include "runtime/interruption.hpp"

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

void write_npz(Output& output, const Snapshot& snapshot) {
  formats::NpzWriter archive;
  for (const auto& [name, quantity] : npz_arrays) {
    std::vector<std::int64_t> dimensions{Box::of(snapshot.shape_of(quantity)).size()};
    if (components_of(quantity) > 1) dimensions.push_back(components_of(quantity));
    archive.add(name, snapshot.array_of(quantity), "f8", dimensions);
  }
  archive.add("shape", std::span<const std::int64_t>(snapshot.mesh.problem().zones));
  archive.add("time", std::span(&snapshot.time, 1));
  archive.write(snapshot.mesh.grid().runtime(), output);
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

/// An array of `value(zone)`.
template <class Value>
formats::DistributedArray array_of_zones(const Index3& zones, Value value) {
  using Item = decltype(value(Index3{}));
  return formats::array_of_function(zones, sizeof(Item), [value](const Box& box) {
    std::vector<Item> items;
    items.reserve(static_cast<std::size_t>(box.size()));
    for_each_cell(box, [&](Index3 zone) { items.push_back(value(zone)); });
    return items;
  });
}

/// In the order of `VtuLayout`.
std::vector<formats::DistributedArray> vtk_arrays_of(const Snapshot& snapshot) {
  const Index3& zones = snapshot.mesh.problem().zones;
  const auto corners = [nodes =
                            Layout::dense(Box::of(snapshot.shape_of(Quantity::node_position)))](Index3 zone) {
    const auto [x, y, z] = nodes.strides;
    const std::int64_t at = nodes(zone);
    return std::array{at, at + x, at + x + y, at + y, at + z, at + z + x, at + z + x + y, at + z + y};
  };
  const auto end_of_corners = [number = Layout::dense(Box::of(zones))](Index3 zone) {
    return 8 * (number(zone) + 1);
  };
  std::vector arrays{snapshot.array_of(Quantity::node_position), array_of_zones(zones, corners),
                     array_of_zones(zones, end_of_corners),
                     array_of_zones(zones, [](Index3 /*zone*/) { return formats::VtkCell::hexahedron; })};
  for (const Named& field : vtk_fields) arrays.push_back(snapshot.array_of(field.quantity));
  return arrays;
}

/// Rank 0 has yet to commit the file.
void fill_vtu(const Output& output, const Snapshot& snapshot) {
  const formats::VtuLayout layout(vtk_grid_of(snapshot));
  if (output) layout.write_frame(io::File::create(output->temporary(), output->path().string()));
  std::vector<formats::PlacedArray> placed;
  for (formats::DistributedArray& array : vtk_arrays_of(snapshot))
    placed.push_back({std::move(array), layout.rooms()[placed.size()].begin});
  formats::write_arrays(snapshot.mesh.grid().runtime(), output, placed);
}

}  // namespace

ResultFile::ResultFile(std::filesystem::path path, Ranks& ranks)
    : path_(std::move(path)), extension_(formats::extension_of(path_)), ranks_(ranks) {
  formats::require_extension(path_, {".npz", ".vtu", ".pvtu", ".pvd"},
                             "the result is written as .npz, .vtu, .pvtu, or .pvd for a time series");
  formats::open_on_first_rank(file_, path_, ranks_);
  ranks_.together([&] {
    if (file_ && extension_ == ".pvtu") formats::piece_of(path_);
  });
}

void ResultFile::write(const Snapshot& snapshot) {
  if (is_series() ? last_time_ == snapshot.time : !snapshot.is_last) return;
  last_time_ = snapshot.time;
  ranks_.together([&] {
    if (extension_ == ".npz") return write_npz(file_, snapshot);
    if (extension_ == ".pvd") return write_frame(snapshot);
    if (extension_ == ".pvtu") return write_piece(snapshot);
    fill_vtu(file_, snapshot);
    if (file_) file_->commit();
  });
}

void ResultFile::write_frame(const Snapshot& snapshot) {
  Output frame;
  ranks_.together([&] {
    if (file_) {
      file_.reset();
      series_.emplace(path_, snapshot.is_last ? 1 : snapshot.mesh.problem().output_times.size() + 2);
    }
    if (series_) frame.emplace(series_->begin_frame(snapshot.time));
  });
  fill_vtu(frame, snapshot);
  if (!frame) return;
  // A stop must not come between a frame and its listing.
  const StopDeferral deferral;
  frame->commit();
  series_->end_frame();
}

void ResultFile::write_piece(const Snapshot& snapshot) {
  Output piece;
  ranks_.together([&] {
    if (file_) piece.emplace(formats::piece_of(path_));
  });
  fill_vtu(piece, snapshot);
  if (!piece) return;
  const StopDeferral deferral;
  piece->commit();
  formats::write_pvtu(*file_, vtk_grid_of(snapshot), std::array{piece->path().filename().string()});
}

}  // namespace triga::hydro
