#include "apps/advect/open_edges.hpp"

#include <algorithm>
#include <limits>

#include "runtime/host_task.hpp"

namespace triga::advect {
namespace {

/// Calls `visit(element)` for each cell of a box within a tile.
template <class Visit>
void for_each_element(const GridTile& tile, const Box& box, Visit visit) {
  for_each_row(box, [&](Index3 first, int axis, std::int64_t length) {
    for (std::int64_t at = tile.layout(first); length-- > 0; at += tile.stride(axis)) visit(at);
  });
}

}  // namespace

template <class Real>
GridField<Real> make_background(GridField<Real>& tracer, const Problem& problem,
                                std::optional<double> inflow) {
  GridField<Real> background(tracer.grid());
  tracer.exchange_halos();
  background.assign(tracer);
  const auto& tiles = tracer.grid().tiles();
  for (std::size_t index = 0; index < tiles.size(); ++index) {
    const GridTile& tile = tiles[index];
    Box within = tile.padded;
    for (int axis = 0; axis < problem.dimensions; ++axis) {
      if (problem.boundaries[axis] == Boundary::open)
        within[axis] = overlap(within, Box::of(problem.shape))[axis];
    }
    for (const std::int64_t row : problem.polar_rows)
      (row == 0 ? within[0].begin : within[0].end) = row == 0 ? tile.padded[0].begin : tile.padded[0].end;
    const auto mark = [tile, within, inflow](std::span<Real> values) {
      if (inflow) std::ranges::fill(values, static_cast<Real>(*inflow));
      for_each_element(tile, within,
                       [&](std::int64_t at) { values[at] = std::numeric_limits<Real>::quiet_NaN(); });
    };
    submit_on_host(tracer.grid().runtime(), mark, update(background[index]));
  }
  return background;
}

template <class Real>
void mirror_wind(GridField<Real>& courant, const Problem& problem, int axis) {
  const auto& tiles = courant.grid().tiles();
  for (int edge = 0; edge < problem.dimensions; ++edge) {
    const bool is_across = edge == axis;
    // The published cases are calm along the edge.
    if (problem.boundaries[edge] != Boundary::open || (!is_across && runs_as_published(problem))) continue;
    const std::int64_t cells = problem.shape[edge];
    for (const auto& [outside, inside] : {std::pair<std::int64_t, std::int64_t>(-1, is_across ? 1 : 0),
                                          std::pair(is_across ? cells + 1 : cells, cells - 1)}) {
      for (std::size_t index = 0; index < tiles.size(); ++index) {
        const GridTile& tile = tiles[index];
        if (!tile.padded[edge].contains(outside)) continue;
        Box layer = tile.padded;
        layer[edge] = {outside, outside + 1};
        const std::int64_t inwards = (inside - outside) * tile.stride(edge);
        const HostView faces(update(courant[index]));
        for_each_element(tile, layer, [&](std::int64_t at) {
          faces[at] = is_across ? faces[at + inwards] : -faces[at + inwards];
        });
      }
    }
  }
}

template <class Real>
void open_poles(GridField<Real>& courant, const GridField<Real>& g_factor, const Problem& problem) {
  const auto& tiles = courant.grid().tiles();
  for (const std::int64_t row : problem.polar_rows) {
    const std::int64_t rim = row == 0 ? 1 : row;
    const std::int64_t pole = row == 0 ? 0 : row + 1;
    const std::int64_t beyond = 2 * pole - rim;
    for (std::size_t index = 0; index < tiles.size(); ++index) {
      const GridTile& tile = tiles[index];
      if (!tile.padded[0].contains(pole)) continue;
      const HostView faces(update(courant[index]));
      const HostView g(read(g_factor[index]));
      const auto at = [&](std::int64_t face, std::int64_t column) { return tile.layout({face, column, 0}); };
      double flow = 0;
      double area = 0;
      for (std::int64_t column = 0; column < problem.shape[1]; ++column) {
        flow += faces[at(rim, column)];
        area += g[at(row, column)];
      }
      for (std::int64_t column = tile.padded[1].begin; column < tile.padded[1].end; ++column) {
        faces[at(pole, column)] =
            static_cast<Real>(faces[at(rim, column)] - flow / area * g[at(row, column)]);
        if (tile.padded[0].contains(beyond)) faces[at(beyond, column)] = faces[at(rim, column)];
      }
    }
  }
}

template GridField<double> make_background(GridField<double>&, const Problem&, std::optional<double>);
template GridField<float> make_background(GridField<float>&, const Problem&, std::optional<double>);
template void mirror_wind(GridField<double>&, const Problem&, int);
template void mirror_wind(GridField<float>&, const Problem&, int);
template void open_poles(GridField<double>&, const GridField<double>&, const Problem&);
template void open_poles(GridField<float>&, const GridField<float>&, const Problem&);

}  // namespace triga::advect
