#include "apps/advect/result_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "apps/advect/readers/surface.hpp"
#include "apps/advect/readers/tracer_form.hpp"
#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/result_path.hpp"
#include "runtime/all_reduce.hpp"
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

std::vector<CellVariable> netcdf_maps(const Problem& problem) {
  std::vector<CellVariable> maps = latitude_and_longitude(problem);
  if (problem.unit_area) maps.push_back(cell_areas(problem));
  return maps;
}

std::vector<double> values_in(const Array& array, const Box& slab) {
  std::vector<double> values(static_cast<std::size_t>(slab.size()));
  array.read(slab, values);
  return values;
}

formats::DistributedArray array_of(const Problem& problem, const CellVariable& map) {
  return formats::array_of_function(problem.shape, sizeof(double),
                                    [array = map.values](const Box& box) { return values_in(array, box); });
}

/// From doubles.
template <class Real, std::endian Order>
formats::DistributedArray stored_as(formats::DistributedArray array) {
  if (std::is_same_v<Real, double> && Order == std::endian::native) return array;
  using Word = std::conditional_t<std::is_same_v<Real, double>, std::uint64_t, std::uint32_t>;
  return formats::converted(
      std::move(array), sizeof(Word), [](const Box& /*box*/, std::span<const double> values) {
        std::vector<Word> words(values.size());
        std::ranges::transform(values, words.begin(), [](double value) {
          const auto word = std::bit_cast<Word>(static_cast<Real>(value));
          if (Order == std::endian::native) return word;
          return static_cast<Word>(sizeof word == 8 ? __builtin_bswap64(word) : __builtin_bswap32(word));
        });
        return words;
      });
}

template <std::endian Order>
formats::DistributedArray stored(formats::DistributedArray array, bool is_single) {
  return (is_single ? stored_as<float, Order> : stored_as<double, Order>)(std::move(array));
}

std::int64_t netcdf_record_bytes(const Problem& problem) {
  return problem.cells() * std::int64_t{sizeof(double)};
}

double time_of(const Problem& problem, std::int64_t step) {
  return problem.start_time + problem.step_time * static_cast<double>(step);
}

int add_grid_mapping(formats::NetcdfWriter& file, const formats::NetcdfReader::Variable& mapping) {
  // Names with an underscore are the library's, and the last two name variables that stay behind.
  auto kept = mapping.attributes;
  std::erase_if(kept, [](const auto& it) {
    return it.name.starts_with('_') || it.name == "coordinates" || it.name == "grid_mapping";
  });
  formats::Attributes texts;
  for (const auto& attribute : kept) texts.emplace_back(attribute.name, attribute.text);
  const int variable = file.add_variable(mapping.name, {}, false, texts);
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

formats::DistributedArray without_land(const Problem& problem, formats::DistributedArray tracer) {
  if (!problem.land) return tracer;
  return formats::converted(
      std::move(tracer), sizeof(double), [&](const Box& box, std::span<const double> values) {
        std::vector<double> masked = values_in(*problem.land, box);
        std::ranges::transform(values, masked, masked.begin(), [](double value, double land) {
          return land == 0 ? value : std::numeric_limits<double>::quiet_NaN();
        });
        return masked;
      });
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
  const bool is_single = options_.single_precision;
  const std::vector<std::int64_t> shape = problem.trimmed(problem.shape);
  formats::NpzWriter archive;
  for (std::size_t tracer = 0; tracer < problem.tracers.size(); ++tracer) {
    archive.add(problem.tracers[tracer].name,
                stored<std::endian::native>(without_land(problem, snapshot.tracers[tracer]), is_single),
                is_single ? "f4" : "f8", shape);
  }
  for (const Coordinate& coordinate : problem.coordinates)
    archive.add(coordinate.name, std::span(coordinate.values));
  for (const CellVariable& place : latitude_and_longitude(problem))
    archive.add(place.values.name, array_of(problem, place), "f8", shape);
  archive.write(snapshot.runtime, file_);
}

void ResultFile::start_netcdf(const Problem& problem) {
  auto& file =
      netcdf_.emplace(*file_, netcdf_record_bytes(problem),
                      formats::Attributes{{"Conventions", "CF-1.8"}, {"source", describe(options_.scheme)}});
  std::vector<int> dimensions;
  if (options_.snapshot_every)
    dimensions.push_back(file.add_dimension(problem.time.name, formats::NetcdfWriter::unlimited));
  variables_ = {file.add_variable(problem.time.name, dimensions, false, problem.time.attributes)};
  std::vector<int> coordinates;
  for (int axis = 0; axis < problem.dimensions; ++axis) {
    const Coordinate coordinate = coordinate_of(problem, axis);
    dimensions.push_back(file.add_dimension(coordinate.name, problem.shape[axis]));
    coordinates.push_back(
        file.add_variable(coordinate.name, {dimensions.back()}, false, coordinate.attributes));
  }
  std::string others = options_.snapshot_every ? "" : problem.time.name;
  for (const CellVariable& map : latitude_and_longitude(problem))
    others += (others.empty() ? "" : " ") + map.values.name;
  for (const Tracer& tracer : problem.tracers) {
    variables_.push_back(file.add_variable(tracer.name, dimensions, options_.single_precision,
                                           attributes_of(tracer, problem, others)));
    if (problem.land) file.allow_missing(variables_.back());
  }
  const std::vector<int> map_dimensions(dimensions.end() - problem.dimensions, dimensions.end());
  for (const CellVariable& map : netcdf_maps(problem))
    variables_.push_back(file.add_variable(map.values.name, map_dimensions, false, map.attributes));
  if (problem.surface && problem.surface->mapping())
    file.write(add_grid_mapping(file, problem.surface->mapping()->stored), {}, {}, std::array{0.0});
  for (int axis = 0; axis < problem.dimensions; ++axis)
    write_coordinate(file, coordinates[axis], coordinate_of(problem, axis), problem.shape[axis]);
}

void ResultFile::write_record(const Problem& problem, const Snapshot& snapshot) {
  if (file_ && records_ == 0) start_netcdf(problem);
  std::vector arrays{formats::array_of_function({1, 1, 1}, sizeof(double), [&](const Box& /*box*/) {
    return std::array{time_of(problem, snapshot.step)};
  })};
  for (const formats::DistributedArray& tracer : snapshot.tracers)
    arrays.push_back(without_land(problem, tracer));
  if (records_ == 0) {
    for (const CellVariable& map : netcdf_maps(problem)) arrays.push_back(array_of(problem, map));
  }
  formats::NetcdfWriter::is_classic(netcdf_record_bytes(problem))
      ? write_classic(problem, snapshot, arrays)
      : write_through_library(problem, snapshot, arrays);
  ++records_;
}

void ResultFile::write_classic(const Problem& problem, const Snapshot& snapshot,
                               std::span<const formats::DistributedArray> arrays) {
  if (file_ && records_ == 0) {
    // The last time tells the library how many records there are.
    const auto last = static_cast<std::size_t>(
        options_.snapshot_every ? divide_up(options_.steps, *options_.snapshot_every) : 0);
    netcdf_->write(variables_[0], {last}, {1}, std::array{time_of(problem, options_.steps)});
    const formats::ClassicLayout all = netcdf_->hand_over();
    layout_.record_bytes = all.record_bytes;
    for (const int variable : variables_) layout_.offsets.push_back(all.offsets.at(variable));
  }
  if (records_ == 0)
    layout_ = {list_from_first(ranks_, layout_.offsets), from_first(ranks_, layout_.record_bytes)};
  std::vector<formats::PlacedArray> placed;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const bool is_tracer = index > 0 && index <= problem.tracers.size();
    placed.push_back({stored<std::endian::big>(arrays[index], is_tracer && options_.single_precision),
                      layout_.offsets[index] + static_cast<std::int64_t>(records_) * layout_.record_bytes});
  }
  formats::write_arrays(snapshot.runtime, file_, placed);
  if (file_ && snapshot.step == options_.steps) file_->commit();
}

/// Only HDF5 knows where a NetCDF-4 file has its values, so rank 0 writes them all.
void ResultFile::write_through_library(const Problem& problem, const Snapshot& snapshot,
                                       std::span<const formats::DistributedArray> arrays) {
  if (file_) netcdf_->write(variables_[0], {records_}, {1}, std::array{time_of(problem, snapshot.step)});
  for (std::size_t index = 1; index < arrays.size(); ++index) {
    const auto if_timed = [&](std::size_t number) {
      return options_.snapshot_every && index <= problem.tracers.size() ? std::optional(number)
                                                                        : std::nullopt;
    };
    for (const Box& slab : slabs_of(problem.shape)) {
      const std::vector<double> values = formats::gather(snapshot.runtime, arrays[index], slab);
      if (!file_) continue;
      netcdf_->write(variables_[index], indices(problem, slab.first(), if_timed(records_)),
                     indices(problem, slab.shape(), if_timed(1)), values);
    }
  }
  if (file_ && snapshot.step == options_.steps) netcdf_->finish();
}

}  // namespace triga::advect
