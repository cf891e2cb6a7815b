#include "apps/advect/result_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "apps/advect/readers/surface.hpp"
#include "apps/advect/readers/tracer_form.hpp"
#include "apps/formats/numpy/npz_writer.hpp"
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

/// What the output holds for every cell besides the tracers.
struct CellVariable {
  Array values;
  formats::Attributes attributes;
};

/// On a projected or rotated grid; otherwise the axes are these.
std::vector<CellVariable> latitude_and_longitude(const Problem& problem) {
  if (!problem.surface || problem.surface->curvilinear() == nullptr) return {};
  const auto free_name = [&](std::string name) {
    while (std::ranges::count(problem.coordinates, name, &Coordinate::name) > 0 ||
           std::ranges::count(problem.tracers, name, &Tracer::name) > 0)
      name.insert(0, "true_");
    return name;
  };
  const Surface* surface = problem.surface.get();
  return {{computed_array(free_name("lat"), [=](Index3 cell) { return surface->place(cell).latitude; }),
           {{"standard_name", "latitude"}, {"units", "degrees_north"}}},
          {computed_array(free_name("lon"), [=](Index3 cell) { return surface->place(cell).longitude; }),
           {{"standard_name", "longitude"}, {"units", "degrees_east"}}}};
}

CellVariable cell_areas(const Problem& problem) {
  const auto read = [&problem](const Box& slab, std::span<double> areas) {
    problem.g_factor->read(slab, areas);
    for (double& area : areas) area *= *problem.unit_area;
  };
  return {{"cell_area", read}, {{"standard_name", "cell_area"}, {"units", "m2"}}};
}

std::vector<double> values_in(const Array& array, const Box& slab) {
  std::vector<double> values(static_cast<std::size_t>(slab.size()));
  array.read(slab, values);
  return values;
}

int add_grid_mapping(formats::NetcdfWriter& file, const formats::NetcdfReader::Variable& stored) {
  // Names with an underscore are the library's, and the last two name variables that stay behind.
  auto kept = stored.attributes;
  std::erase_if(kept, [](const auto& it) {
    return it.name.starts_with('_') || it.name == "coordinates" || it.name == "grid_mapping";
  });
  formats::Attributes texts;
  for (const auto& attribute : kept) texts.emplace_back(attribute.name, attribute.text);
  const int variable = file.add_variable(stored.name, {}, false, texts);
  for (const auto& attribute : kept) {
    if (!attribute.numbers.empty()) file.add_numbers(variable, attribute.name, attribute.numbers);
  }
  return variable;
}

/// `coordinates` are those that are not dimensions.
formats::Attributes attributes_of(const Tracer& tracer, const Problem& problem,
                                  const std::string& coordinates) {
  formats::Attributes attributes = tracer.attributes;
  attributes.emplace_back("coordinates", coordinates);
  if (problem.unit_area) attributes.emplace_back("cell_measures", "area: cell_area");
  if (!problem.surface) return attributes;
  if (const auto& mapping = problem.surface->mapping())
    attributes.emplace_back("grid_mapping", mapping->stored.name);
  attributes.emplace_back(form_attribute, name_of(tracer.form));
  if (tracer.inflow) attributes.emplace_back(inflow_attribute, fmt::format("{}", *tracer.inflow));
  return attributes;
}

}  // namespace

std::vector<double> gather_without_land(const Problem& problem, const Snapshot& snapshot, std::size_t tracer,
                                        const Box& slab) {
  std::vector<double> values = snapshot.gather(tracer, slab);
  if (!problem.land || values.empty()) return values;
  std::ranges::transform(
      values, values_in(*problem.land, slab), values.begin(),
      [](double value, double land) { return land == 0 ? value : std::numeric_limits<double>::quiet_NaN(); });
  return values;
}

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
                         doubles = gather_without_land(problem, snapshot, tracer, *slab++);
                         if (!is_single) return std::as_bytes(std::span(doubles));
                         floats.assign(doubles.begin(), doubles.end());
                         return std::as_bytes(std::span(floats));
                       });
  }
  for (const Coordinate& coordinate : problem.coordinates)
    archive.add(coordinate.name, std::span(coordinate.values));
  const std::vector<CellVariable> places = latitude_and_longitude(problem);
  for (const CellVariable& place : places) {
    archive.add_pieces(place.values.name, "f8", problem.trimmed(problem.shape), problem.cells() * 8,
                       [&, slab = slabs.begin()]() mutable {
                         doubles = values_in(place.values, *slab++);
                         return std::as_bytes(std::span(doubles));
                       });
  }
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
  std::vector<CellVariable> maps = latitude_and_longitude(problem);
  std::string others = options_.snapshot_every ? "" : problem.time.name;
  for (const CellVariable& map : maps) others += (others.empty() ? "" : " ") + map.values.name;
  tracer_variables_.clear();
  for (const Tracer& tracer : problem.tracers) {
    tracer_variables_.push_back(file.add_variable(tracer.name, dimensions, options_.single_precision,
                                                  attributes_of(tracer, problem, others)));
    if (problem.land) file.allow_missing(tracer_variables_.back());
  }
  if (problem.unit_area) maps.push_back(cell_areas(problem));
  const std::vector<int> map_dimensions(dimensions.end() - problem.dimensions, dimensions.end());
  std::vector<int> map_variables;
  map_variables.reserve(maps.size());
  for (const CellVariable& map : maps)
    map_variables.push_back(file.add_variable(map.values.name, map_dimensions, false, map.attributes));
  if (problem.surface && problem.surface->mapping())
    file.write(add_grid_mapping(file, problem.surface->mapping()->stored), {}, {}, std::array{0.0});

  for (std::size_t map = 0; map < maps.size(); ++map) {
    for (const Box& slab : slabs_of(problem.shape)) {
      file.write(map_variables[map], indices(problem, slab.first()), indices(problem, slab.shape()),
                 values_in(maps[map].values, slab));
    }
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
      const std::vector<double> values = gather_without_land(problem, snapshot, tracer, slab);
      if (!file_) continue;
      netcdf_->write(tracer_variables_[tracer], indices(problem, slab.first(), if_timed(records_)),
                     indices(problem, slab.shape(), if_timed(1)), values);
    }
  }
  ++records_;
  if (file_ && snapshot.step == options_.steps) netcdf_->finish();
}

}  // namespace triga::advect
