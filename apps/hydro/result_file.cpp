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

/// The file is yet to be finished. Only the rank with an output gets a writer.
std::optional<formats::VtuWriter> fill_vtu(Output& output, const Snapshot& snapshot) {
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
  return writer;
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
    if (auto writer = fill_vtu(file_, snapshot)) writer->finish();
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
  auto writer = fill_vtu(frame, snapshot);
  if (!writer) return;
  // A stop must not come between a frame and its listing.
  const StopDeferral deferral;
  writer->finish();
  series_->end_frame();
}

void ResultFile::write_piece(const Snapshot& snapshot) {
  Output piece;
  ranks_.together([&] {
    if (file_) piece.emplace(formats::piece_of(path_));
  });
  auto writer = fill_vtu(piece, snapshot);
  if (!writer) return;
  const StopDeferral deferral;
  writer->finish();
  formats::write_pvtu(*file_, vtk_grid_of(snapshot), std::array{piece->path().filename().string()});
}

}  // namespace triga::hydro
