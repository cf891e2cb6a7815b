#include "apps/advect/result_file.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

#include "apps/formats/npz_writer.hpp"
#include "apps/formats/result_path.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

std::vector<std::size_t> indices(const Problem& problem, const Index3& index,
                                 std::optional<std::size_t> record = {}) {
  std::vector<std::size_t> all(index.begin(), index.begin() + problem.dimensions);
  if (record) all.insert(all.begin(), *record);
  return all;
}

/// Plain arrays get CF's order, in which x is last.
Coordinate coordinate_of(const Problem& problem, int axis) {
  if (!problem.coordinates.empty()) return problem.coordinates[axis];
  const int from_last = problem.dimensions - 1 - axis;
  return {std::array{"x", "y", "z"}[from_last],
          {},
          {{"long_name", fmt::format("cell along axis {}", axis)},
           {"units", "1"},
           {"axis", std::array{"X", "Y", "Z"}[from_last]}}};
}

std::string describe(const Scheme& scheme) {
  return fmt::format("triga advect: MPDATA with {} passes{}{}{}", scheme.iterations,
                     scheme.nonoscillatory ? ", non-oscillatory" : "",
                     scheme.infinite_gauge ? ", infinite gauge" : "",
                     scheme.divergent_flow ? ", divergent flow" : "");
}

void write_coordinate(formats::NetcdfWriter& file, int variable, const Coordinate& coordinate,
                      std::int64_t length) {
  if (!coordinate.values.empty())
    return file.write(variable, {0}, {coordinate.values.size()}, coordinate.values);
  for (const Box& slab : slabs_of({length, 1, 1})) {
    std::vector<double> numbers(static_cast<std::size_t>(slab.size()));
    std::iota(numbers.begin(), numbers.end(), static_cast<double>(slab[0].begin));
    file.write(variable, {static_cast<std::size_t>(slab[0].begin)}, {numbers.size()}, numbers);
  }
}

void write_areas(formats::NetcdfWriter& file, int variable, const Problem& problem) {
  for (const Box& slab : slabs_of(problem.shape)) {
    std::vector<double> areas(static_cast<std::size_t>(slab.size()));
    problem.g_factor->read(slab, areas);
    for (double& area : areas) area *= *problem.unit_area;
    file.write(variable, indices(problem, slab.first()), indices(problem, slab.shape()), areas);
  }
}

}  // namespace

ResultFile::ResultFile(const std::filesystem::path& path, Ranks& ranks, const Options& options)
    : ranks_(ranks), options_(options) {
  is_netcdf_ =
      formats::require_extension(path, {".npz", ".nc"}, "tracers are written as .npz or .nc") == ".nc";
  if (!is_netcdf_ && options.snapshot_every) throw InputError(path.string() + ": snapshots need a .nc file");
  formats::open_on_first_rank(file_, path, ranks);
}

void ResultFile::prepare(const Problem& problem) {
  ranks_.together([&] {
    if (!file_ || !is_netcdf_) return;
    // The trial goes at once, so that a run killed before it has anything to write leaves nothing behind.
    start_netcdf(problem);
    netcdf_.reset();
    std::filesystem::remove(file_->temporary());
  });
}

void ResultFile::write(const Problem& problem, const Snapshot& snapshot) {
  ranks_.together([&] { is_netcdf_ ? write_record(problem, snapshot) : write_arrays(problem, snapshot); });
}

void ResultFile::write_arrays(const Problem& problem, const Snapshot& snapshot) {
  const std::vector<Box> slabs = slabs_of(problem.shape);
  if (!file_) {
    for (std::size_t tracer = 0; tracer < problem.tracers.size(); ++tracer) {
      for (const Box& slab : slabs) snapshot.gather(tracer, slab);
    }
    return;
  }
  const bool is_single = options_.single_precision;
  std::vector<double> doubles;
  std::vector<float> floats;
  formats::NpzWriter archive(*file_);
  for (std::size_t tracer = 0; tracer < problem.tracers.size(); ++tracer) {
    archive.add_pieces(problem.tracers[tracer].name, is_single ? "f4" : "f8", problem.trimmed(problem.shape),
                       problem.cells() * (is_single ? 4 : 8), [&, tracer, slab = slabs.begin()]() mutable {
                         doubles = snapshot.gather(tracer, *slab++);
                         if (!is_single) return std::as_bytes(std::span(doubles));
                         floats.assign(doubles.begin(), doubles.end());
                         return std::as_bytes(std::span(floats));
                       });
  }
  for (const Coordinate& coordinate : problem.coordinates)
    archive.add(coordinate.name, std::span(coordinate.values));
  archive.finish();
}

void ResultFile::start_netcdf(const Problem& problem) {
  auto& file =
      netcdf_.emplace(*file_, problem.cells() * std::int64_t{sizeof(double)},
                      formats::Attributes{{"Conventions", "CF-1.8"}, {"source", describe(options_.scheme)}});
  std::vector<int> dimensions;
  if (options_.snapshot_every)
    dimensions.push_back(file.add_dimension(problem.time.name, formats::NetcdfWriter::unlimited));
  time_variable_ = file.add_variable(problem.time.name, dimensions, false, problem.time.attributes);
  std::vector<int> coordinates;
  for (int axis = 0; axis < problem.dimensions; ++axis) {
    const Coordinate coordinate = coordinate_of(problem, axis);
    dimensions.push_back(file.add_dimension(coordinate.name, problem.shape[axis]));
    coordinates.push_back(
        file.add_variable(coordinate.name, {dimensions.back()}, false, coordinate.attributes));
  }
  tracer_variables_.clear();
  for (const Tracer& tracer : problem.tracers) {
    formats::Attributes attributes = tracer.attributes;
    if (!options_.snapshot_every) attributes.emplace_back("coordinates", problem.time.name);
    if (problem.unit_area) attributes.emplace_back("cell_measures", "area: cell_area");
    tracer_variables_.push_back(
        file.add_variable(tracer.name, dimensions, options_.single_precision, attributes));
  }
  if (problem.unit_area) {
    const std::vector<int> map(dimensions.end() - problem.dimensions, dimensions.end());
    write_areas(file,
                file.add_variable("cell_area", map, false, {{"standard_name", "cell_area"}, {"units", "m2"}}),
                problem);
  }
  for (int axis = 0; axis < problem.dimensions; ++axis)
    write_coordinate(file, coordinates[axis], coordinate_of(problem, axis), problem.shape[axis]);
}

void ResultFile::write_record(const Problem& problem, const Snapshot& snapshot) {
  const auto if_timed = [&](std::size_t number) {
    return options_.snapshot_every ? std::optional(number) : std::nullopt;
  };
  if (file_ && !netcdf_) start_netcdf(problem);
  const double time = problem.start_time + problem.step_time * static_cast<double>(snapshot.step);
  if (file_) netcdf_->write(time_variable_, {records_}, {1}, {&time, 1});
  for (std::size_t tracer = 0; tracer < problem.tracers.size(); ++tracer) {
    for (const Box& slab : slabs_of(problem.shape)) {
      const std::vector<double> values = snapshot.gather(tracer, slab);
      if (!file_) continue;
      netcdf_->write(tracer_variables_[tracer], indices(problem, slab.first(), if_timed(records_)),
                     indices(problem, slab.shape(), if_timed(1)), values);
    }
  }
  ++records_;
  if (file_ && snapshot.step == options_.steps) netcdf_->finish();
}

}  // namespace triga::advect
