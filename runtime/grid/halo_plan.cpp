#include "runtime/grid/halo_plan.hpp"

#include <algorithm>
#include <map>

namespace triga::detail {
namespace {

/// Cells along one axis of a padded tile that come from one tile.
struct Segment {
  IndexRange cells;
  std::int64_t source_place = 0;
  std::int64_t source_cell = 0;
  /// 0 repeats the source cell.
  std::int64_t step = 1;
  bool is_halo = true;
};

std::vector<Segment> segments_of(const TiledGrid& grid, int axis, std::int64_t place) {
  const auto& cuts = grid.partition().cuts(axis);
  const std::int64_t size = grid.shape().cells[axis];
  const Edge edge = grid.shape().edges[axis];
  const std::int64_t halo = axis < grid.shape().dimensions ? grid.halo() : 0;
  const std::int64_t end = cuts[place].end + halo;
  std::vector<Segment> segments;
  for (std::int64_t cell = cuts[place].begin - halo; cell < end;) {
    Segment segment;
    if (edge == Edge::periodic || (0 <= cell && cell < size)) {
      const std::int64_t source = (cell % size + size) % size;
      const auto cut = std::ranges::upper_bound(cuts, source, {}, &IndexRange::end);
      segment = {{cell, std::min(end, cell + cut->end - source)}, cut - cuts.begin(), source};
      segment.is_halo = cell != cuts[place].begin;
    } else {
      segment =
          cell < 0 ? Segment{{cell, 0}, 0, 0, 0} : Segment{{cell, end}, std::ssize(cuts) - 1, size - 1, 0};
    }
    if (segment.step != 0 || edge == Edge::nearest) segments.push_back(segment);
    cell = segment.cells.end;
  }
  return segments;
}

/// Calls `visit(source place, copy)` for each part of the halo of the tile at `place`.
template <class Visit>
void for_each_piece(const TiledGrid& grid, Index3 place, Visit visit) {
  const auto layout_at = [&](Index3 at) {
    return lay_out_tile(grid.partition().cells_of(at), grid.shape().dimensions, grid.halo()).layout;
  };
  const std::array segments{segments_of(grid, 0, place[0]), segments_of(grid, 1, place[1]),
                            segments_of(grid, 2, place[2])};
  const Box choices = Box::of({std::ssize(segments[0]), std::ssize(segments[1]), std::ssize(segments[2])});
  for_each_cell(choices, [&](Index3 choice) {
    const std::array piece{segments[0][choice[0]], segments[1][choice[1]], segments[2][choice[2]]};
    if (std::ranges::none_of(piece, &Segment::is_halo)) return;
    const Index3 source{piece[0].source_place, piece[1].source_place, piece[2].source_place};
    const Box cells{{piece[0].cells, piece[1].cells, piece[2].cells}};
    BoxCopy copy{cells.shape(), layout_at(source), layout_at(place)};
    copy.from.offset = copy.from({piece[0].source_cell, piece[1].source_cell, piece[2].source_cell});
    copy.to.offset = copy.to(cells.first());
    for (int axis = 0; axis < 3; ++axis) copy.from.strides[axis] *= piece[axis].step;
    visit(source, copy);
  });
}

/// The places along an axis whose halos reach any of `places`.
std::vector<std::int64_t> readers_of(const TiledGrid& grid, int axis, IndexRange places) {
  std::vector<std::int64_t> readers;
  for (std::int64_t place = 0; place < std::ssize(grid.partition().cuts(axis)); ++place) {
    const auto is_read = [&](const Segment& segment) { return places.contains(segment.source_place); };
    if (std::ranges::any_of(segments_of(grid, axis, place), is_read)) readers.push_back(place);
  }
  return readers;
}

}  // namespace

HaloPlan::HaloPlan(const TiledGrid& grid) : tiles(grid.tiles().size()) {
  const GridPartition& partition = grid.partition();
  const int rank = grid.runtime().ranks().rank();
  const Box all = partition.places_in(Box::of(grid.shape().cells));
  const Box mine = partition.places_in(partition.share_of(rank));
  const auto local_tile = [&](Index3 place) {
    return partition.owner_of(place) == rank ? std::optional<std::size_t>(Layout::dense(mine)(place))
                                             : std::nullopt;
  };
  tag_count = all.size() * all.size();

  std::map<std::int64_t, HaloLink> by_tag;
  const auto add_halo_of = [&](Index3 target) {
    for_each_piece(grid, target, [&](Index3 source, const BoxCopy& copy) {
      if (!local_tile(source) && !local_tile(target)) return;
      if (source == target) return tiles[*local_tile(target)].wrapping.push_back(copy);
      const std::int64_t tag = Layout::dense(all)(source) * all.size() + Layout::dense(all)(target);
      const int other_rank = partition.owner_of(local_tile(source) ? target : source);
      HaloLink& link =
          by_tag.try_emplace(tag, HaloLink{local_tile(source), local_tile(target), other_rank, tag})
              .first->second;
      const Layout packed{link.size, Layout::dense(Box::of(copy.shape)).strides};
      link.packing.push_back({copy.shape, copy.from, packed});
      link.unpacking.push_back({copy.shape, packed, copy.to});
      link.size += Box::of(copy.shape).size();
    });
  };
  const std::array readers{readers_of(grid, 0, mine[0]), readers_of(grid, 1, mine[1]),
                           readers_of(grid, 2, mine[2])};
  for (const std::int64_t i : readers[0]) {
    for (const std::int64_t j : readers[1]) {
      for (const std::int64_t k : readers[2]) add_halo_of({i, j, k});
    }
  }

  for (auto& [tag, link] : by_tag) {
    if (link.source) tiles[*link.source].outgoing.push_back(links.size());
    if (link.target) tiles[*link.target].incoming.push_back(links.size());
    links.push_back(std::move(link));
  }
}

}  // namespace triga::detail
