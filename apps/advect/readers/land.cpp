#include "apps/advect/readers/land.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/support/log.hpp"

namespace triga::advect {
namespace {

std::int64_t count_missing(const std::vector<double>& values) {
  return std::ranges::count_if(values, [](double value) { return std::isnan(value); });
}

/// Spreads the values of whole rows into their gaps, breadth first.
void fill_from_nearest(std::vector<double>& values, std::int64_t width) {
  std::vector<std::int64_t> reached;
  for (std::int64_t cell = 0; cell < std::ssize(values); ++cell) {
    if (!std::isnan(values[cell])) reached.push_back(cell);
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const std::int64_t cell = reached[next];
    const std::int64_t column = cell % width;
    for (const std::int64_t neighbour :
         {column > 0 ? cell - 1 : cell, column + 1 < width ? cell + 1 : cell, cell - width, cell + width}) {
      if (neighbour < 0 || neighbour >= std::ssize(values) || !std::isnan(values[neighbour])) continue;
      values[neighbour] = values[cell];
      reached.push_back(neighbour);
    }
  }
}

/// Reads ever more rows about `rows` until one has a value, and returns them without gaps.
std::vector<double> filled_rows(const std::string& name, const MapRows& read, const Index3& shape,
                                const Land& land, IndexRange& rows) {
  for (std::int64_t margin = 4;; margin *= 2) {
    rows = {std::max<std::int64_t>(rows.begin - margin, 0), std::min(rows.end + margin, shape[0])};
    std::vector<double> values = read(rows);
    land.mask(rows, values);
    fill_from_nearest(values, shape[1]);
    if (!std::isnan(values[0])) return values;
    if (rows.size() == shape[0]) throw InputError(name + " has only missing values where there is a wind");
  }
}

}  // namespace

Land::Land(std::vector<bool> cells, std::int64_t width) : width_(width) {
  if (std::ranges::find(cells, true) != cells.end())
    cells_ = std::make_shared<const std::vector<bool>>(std::move(cells));
}

void Land::mask(IndexRange rows, std::span<double> values) const {
  for (std::size_t cell = 0; cells_ && cell < values.size(); ++cell) {
    if ((*cells_)[rows.begin * width_ + cell]) values[cell] = std::numeric_limits<double>::quiet_NaN();
  }
}

Array starting_values(const std::string& name, MapRows rows, const Index3& shape, const Land& land, Form form,
                      bool warns) {
  return {name, [=, read = std::move(rows)](const Box& slab, std::span<double> values) mutable {
            Box held{{slab[0], {0, shape[1]}, {0, 1}}};
            std::vector<double> map = read(held[0]);
            std::vector<double> coast(map.size());
            land.mask(held[0], coast);
            land.mask(held[0], map);
            const std::int64_t missing = count_missing(map);
            if (missing > count_missing(coast) && std::exchange(warns, false)) {
              log::warning("{}: missing values {}", name,
                           form == Form::density ? "count as 0" : "are taken from the nearest cells");
            }
            if (missing > 0 && form == Form::mixing_ratio)
              map = filled_rows(name, read, shape, land, held[0]);
            std::ranges::replace_if(
                map, [](double value) { return std::isnan(value); }, 0);
            copy_cells(slab, map.data(), Layout::dense(held), values.data(), Layout::dense(slab));
          }};
}

}  // namespace triga::advect
