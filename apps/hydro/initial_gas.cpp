#include "apps/hydro/initial_gas.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "apps/hydro/feathering.hpp"

namespace triga::hydro {
namespace {

/// Of a piece that several spheres cross: three along each axis.
constexpr int most_halvings = 9;

struct Plane {
  int axis = 0;
  double place = 0;

  [[nodiscard]] bool cuts(const Piece& piece) const {
    return piece[axis].low < place && place < piece[axis].high;
  }
};

void add_faces_within(const Piece& piece, const Piece& extent, std::vector<Plane>& faces) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const double place : {extent[axis].low, extent[axis].high}) {
      if (const Plane face{axis, place}; face.cuts(piece)) faces.push_back(face);
    }
  }
}

}  // namespace

InitialGas::InitialGas(const Problem& problem, bool regions_take_whole_zones)
    : problem_(problem), footprints_(footprints_of(problem, regions_take_whole_zones)) {
  const double zone_volume = problem.spacing(0) * problem.spacing(1) * problem.spacing(2);
  for (std::size_t index = 0; index < footprints_.size(); ++index) {
    Heat& heat = heats_.emplace_back(problem.regions[index].heat.value_or(Heat{}));
    if (heat.kind != Heat::Kind::total_energy) continue;
    const double volume = zone_volume * footprints_[index].size();
    heat = {Heat::Kind::pressure, (problem.gamma - 1) * heat.value / volume};
  }
  const bool is_lagrangian =
      problem.motion == MeshMotion::automatic || problem.motion == MeshMotion::lagrangian;
  for (int axis = 0; axis < 3 && is_lagrangian && !regions_take_whole_zones; ++axis) {
    if (is_planar(axis)) feather(axis);
  }
}

/// Whether the flow will vary, and move, along that axis alone.
bool InitialGas::is_planar(int axis) const {
  for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
    if (problem_.is_flat(other)) continue;
    const auto moves = [&](const Region& region) { return region.velocity.value_or(Point{})[other] != 0; };
    if (std::ranges::count(problem_.boundaries[other], Boundary::free) > 0 ||
        std::ranges::any_of(problem_.regions, moves)) {
      return false;
    }
  }
  return std::ranges::all_of(footprints_,
                             [&](const Footprint& footprint) { return footprint.is_layer(axis); });
}

Side InitialGas::side_of(int axis, const Interval& layer, double face) const {
  Gas gas;
  for (std::size_t region = 0; region < footprints_.size(); ++region) {
    const Interval& extent = footprints_[region].extent()[axis];
    if (extent.low <= layer.low && layer.high <= extent.high) paint(region, gas);
  }
  const double offset = problem_.lower[axis] + face * problem_.spacing(axis) - gas.mover->center[axis];
  return {gas.density,
          gas.heat.value * (gas.heat.kind == Heat::Kind::pressure ? 1 : (problem_.gamma - 1) * gas.density),
          (*gas.mover->velocity)[axis] + std::copysign(1.0, offset) * gas.mover->radial_velocity};
}

void InitialGas::feather(int axis) {
  std::set<double> faces;
  for (const Footprint& footprint : footprints_)
    faces.insert({footprint.extent()[axis].low, footprint.extent()[axis].high});
  if (faces.size() == 2) return;
  const auto gas_of = [&](const Interval& layer, double face) { return side_of(axis, layer, face); };
  places_[axis] = feathered_places({faces.begin(), faces.end()}, gas_of, problem_.gamma);
}

Point InitialGas::place_of(const Index3& node) const {
  Point place{};
  for (int axis = 0; axis < 3; ++axis)
    place[axis] = places_[axis].empty() ? static_cast<double>(node[axis]) : places_[axis][node[axis]];
  return place;
}

Piece InitialGas::piece_of(const Index3& zone) const {
  const Point low = place_of(zone);
  const Point high = place_of({zone[0] + 1, zone[1] + 1, zone[2] + 1});
  return {{{low[0], high[0]}, {low[1], high[1]}, {low[2], high[2]}}};
}

std::vector<ZoneGas> InitialGas::within(const Box& box) const {
  std::vector<ZoneGas> gas(static_cast<std::size_t>(box.size()));
  const Layout layout = Layout::dense(box);
  for_each_cell(overlap(box, Box::of(problem_.zones)),
                [&](Index3 zone) { gas[layout(zone)].size = size_of(piece_of(zone)); });
  // For each zone that a surface crosses, the regions from that one on.
  std::map<Index3, std::vector<Cover>> crossed;
  for (std::size_t region = 0; region < footprints_.size(); ++region) {
    // Feathering moves no node across a face, so the bounds hold.
    for_each_cell(overlap(box, footprints_[region].bounds()), [&](Index3 zone) {
      const double share = footprints_[region].share_of(zone, piece_of(zone));
      if (share == 1 && !crossed.contains(zone)) {
        paint(region, gas[layout(zone)].whole);
      } else if (share > 0) {
        crossed[zone].push_back({region, share});
      }
    });
  }
  for (const auto& [zone, covers] : crossed) divide(zone, piece_of(zone), covers, 0, gas[layout(zone)]);
  return gas;
}

void InitialGas::paint(std::size_t region, Gas& gas) const {
  const Region& given = problem_.regions[region];
  if (given.density) gas.density = *given.density;
  if (given.heat) gas.heat = heats_[region];
  if (given.velocity) gas.mover = &given;
}

/// Cuts a piece of a zone until the regions that cross it lie one within another.
void InitialGas::divide(const Index3& zone, const Piece& piece, std::vector<Cover> covers, int halvings,
                        ZoneGas& gas) const {
  std::vector<Plane> faces;
  std::set<Point> centers;
  int boxes = 0;
  for (Cover& cover : covers) {
    cover.share = footprints_[cover.region].share_of(zone, piece);
    if (cover.share == 0 || cover.share == 1) continue;
    add_faces_within(piece, footprints_[cover.region].extent(), faces);
    const Region& region = problem_.regions[cover.region];
    if (region.shape == Region::Shape::sphere) centers.insert(problem_.offset({}, region.center));
    boxes += region.shape == Region::Shape::box ? 1 : 0;
  }
  std::erase_if(covers, [](const Cover& cover) { return cover.share == 0; });
  const double piece_share = size_of(piece) / gas.size;
  if (boxes + std::ssize(centers) < 2) return nest(piece_share, covers, gas);

  for (; faces.empty() && halvings < most_halvings; ++halvings) {
    const int axis = halvings % 3;
    const Plane middle{axis, (piece[axis].low + piece[axis].high) / 2};
    if (!problem_.is_flat(axis) && middle.cuts(piece)) faces.push_back(middle);
  }
  if (faces.empty()) return nest(piece_share, covers, gas);
  const auto [axis, place] = faces[faces.size() / 2];
  for (const Interval& side : {Interval{piece[axis].low, place}, Interval{place, piece[axis].high}}) {
    Piece part = piece;
    part[axis] = side;
    divide(zone, part, covers, halvings, gas);
  }
}

/// Adds the gases of a piece in which each region lies within those that cover more.
void InitialGas::nest(double piece_share, const std::vector<Cover>& covers, ZoneGas& gas) const {
  std::set<double> shares{1};
  for (const Cover& cover : covers) shares.insert(cover.share);
  double inner = 0;
  for (const double share : shares) {
    Gas& layer = gas.pieces.emplace_back(gas.whole);
    layer.share = piece_share * (share - inner);
    for (const Cover& cover : covers) {
      if (cover.share >= share) paint(cover.region, layer);
    }
    inner = share;
  }
}

}  // namespace triga::hydro
