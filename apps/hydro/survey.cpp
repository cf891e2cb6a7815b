#include "apps/hydro/survey.hpp"

#include <bit>
#include <tuple>

#include "apps/hydro/mesh.hpp"
#include "codelets/hydro/hexahedron.hpp"
#include "runtime/fetch.hpp"
#include "runtime/vectors/partitioned_vector.hpp"

namespace triga::hydro {
namespace {

void include_rows(Limit& limit, const Box& zones, const double* found, bool has_inspected) {
  if (zones.empty()) return;
  for (std::int64_t plane = zones[0].begin; plane < zones[0].end; ++plane) {
    for (std::int64_t row = zones[1].begin; row < zones[1].end; ++row, found += survey_numbers) {
      const bool is_distorted = has_inspected && found[distorted_begin] < found[distorted_end];
      if (found[largest_rate] < limit.rate && !is_distorted) continue;
      const auto place = [&](int number) {
        return zones[2].begin + static_cast<std::int64_t>(found[number]);
      };
      Box distorted = cube_at({plane, row, 0}, 1);
      distorted[2] = {place(distorted_begin), place(distorted_end)};
      limit.include(
          {found[largest_rate], {plane, row, place(largest_rate_place)}, is_distorted ? distorted : Box{}});
    }
  }
}

}  // namespace

void Limit::include(const Limit& other) {
  if (other.rate > rate || (other.rate == rate && other.zone < zone))
    std::tie(rate, zone) = std::tie(other.rate, other.zone);
  distorted = hull(distorted, other.distorted);
}

Survey::Survey(const TiledGrid& grid, const Index3& zones, bool is_shared) : is_shared_(is_shared) {
  Runtime& runtime = grid.runtime();
  std::int64_t all_rows = 0;
  for (const GridTile& tile : grid.tiles()) {
    const std::int64_t rows = std::int64_t{tile.extent(0)} * tile.extent(1);
    tiles_.push_back({overlap(tile.cells, Box::of(zones)), is_shared ? all_rows : 0});
    all_rows += rows;
    if (!is_shared) buffers_.push_back(runtime.upload<double>(std::vector<double>(survey_numbers * rows)));
  }
  if (is_shared) buffers_.push_back(resident_buffer<double>(runtime, survey_numbers * all_rows));
}

Operand Survey::operand_for(std::size_t tile) const {
  // Each buffer that a task declares makes it dearer to submit.
  return is_shared_ ? Operand(std::bit_cast<std::int64_t>(address_of(buffers_[0])))
                    : Operand(update(buffers_[tile]));
}

void Survey::fetch(GridRounds<double>& rounds) const {
  if (is_shared_) return rounds.mark(buffers_[0]);
  for (const Buffer<double>& buffer : buffers_) fetch_to_host(buffer);
}

Limit Survey::read_limit(bool has_inspected) const {
  Limit limit;
  if (is_shared_) {
    const HostView found(read(buffers_[0]));
    for (const auto& [zones, first_row] : tiles_)
      include_rows(limit, zones, found.span().data() + survey_numbers * first_row, has_inspected);
    return limit;
  }
  for (std::size_t tile = 0; tile < tiles_.size(); ++tile)
    include_rows(limit, tiles_[tile].zones, HostView(read(buffers_[tile])).span().data(), has_inspected);
  return limit;
}

}  // namespace triga::hydro
