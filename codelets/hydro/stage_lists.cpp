// A cycle on an accelerator, as lists of stages. Boxes are counted from the tile's first cell.

#include "codelets/hydro/constants.hpp"
#include "codelets/hydro/lagrange_kernel.hpp"
#include "codelets/hydro/remap_kernel.hpp"
#include "codelets/hydro/survey_kernel.hpp"
#include "codelets/hydro/tasks.hpp"
#include "codelets/stencil/stage_list.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::hydro {
namespace {

constexpr Reach own_corners = Reach::all_round(0, 1);
constexpr Reach own_zones = Reach::all_round(1, 0);
constexpr Reach neighbours = Reach::all_round(1, 1);

/// Components of the scratch buffer.
enum { scratch_rates, scratch_marks };

/// A tile's part of a cycle, and its list so far.
struct TileList {
  explicit TileList(const Launch& launch) : work(unpack_last<TileCycle>(launch)) {}

  /// A box of the mesh, as a stage's numbers.
  [[nodiscard]] std::array<int, stage_numbers> numbers_of(const Box& on_mesh) const {
    const Box box = overlap(tile.within(on_mesh), list.padded);
    std::array<int, stage_numbers> numbers{};
    for (int axis = 0; axis < 3 && !box.empty(); ++axis) {
      numbers[axis] = static_cast<int>(box[axis].begin);
      numbers[3 + axis] = static_cast<int>(box[axis].end);
    }
    return numbers;
  }

  void survey(const Box& surveyed, bool has_marks, bool keeps, const Argument& scratch, const Argument& found,
              Launcher& launcher) const {
    if (surveyed.empty()) return;
    const auto size = [](const Box& box, int axis) { return static_cast<int>(box[axis].size()); };
    const auto begin = [&](int axis) { return static_cast<int>(surveyed[axis].begin); };
    const int rows = size(surveyed, 0) * size(surveyed, 1);
    const int found_rows = size(work.zones(), 1);
    launcher.start(hydro_survey, static_cast<int>(divide_up(rows, surveyed_rows)), scratch, found,
                   list.tile_first + begin(0) * list.tile_plane + begin(1) * list.tile_row + begin(2),
                   has_marks ? scratch_marks * list.tile_size : 0, list.tile_plane, list.tile_row, rows,
                   size(surveyed, 1), size(surveyed, 2),
                   static_cast<int>(work.first_row) + begin(0) * found_rows + begin(1), found_rows, begin(2),
                   keeps ? 1 : 0);
  }

  TileCycle work;
  GridTile tile = lay_out_tile(work.cells, 3, work.scheme.halo());
  Box cells = tile.within(work.cells);
  /// Those of the mesh that are near the tile, so that like tiles have equal lists.
  Box zones = tile.within(overlap(Box::of(work.scheme.zones), tile.padded));
  Box nodes = widened(zones, 0, 1);
  // Either kernel takes nearly all of a multiprocessor's registers.
  StageList list{tile, 3, sizeof(double), 1};
};

/// The fields that the remap's sweeps change.
struct Gas {
  int velocity;
  int mass;
  int energy;
  int volume = no_field;
  int node_mass = no_field;
  int node_heat = no_field;
  int escaped = no_field;
};

/// Those that they only read.
struct Motion {
  int position;
  int target = no_field;
  int holds = no_field;
  int leeway = no_field;
};

/// `cells` has a layer of ghosts, which are known by their having no mass.
Gas add_sweep(StageList& list, const Box& cells, int axis, bool leaks, const Motion& motion, Gas gas) {
  const auto along = [&](int below, int above) {
    Reach reach;
    reach.below[axis] = below;
    reach.above[axis] = above;
    return reach;
  };
  const Reach upwind = along(2, 1);
  const Reach both_ends = along(0, 1);
  Reach face = own_corners;
  face.above[axis] = 0;
  const auto add = [&](int kind, int instructions, const std::array<Input, most_inputs>& inputs,
                       const std::vector<int>& results) {
    return list.add({kind, {axis}, inputs, instructions, cells}, results);
  };

  const int faces = add(stage_cross, 400,
                        {{{motion.position, face},
                          {motion.target, face},
                          {gas.mass, upwind},
                          {gas.energy, upwind},
                          {gas.volume, upwind}}},
                        {face_components});
  const int edges = add(
      stage_carry, 180,
      {{{faces, own_zones}, {gas.velocity, upwind}, {gas.node_mass, upwind}, {motion.leeway, along(1, 0)}}},
      {edge_components});
  if (leaks) {
    gas.escaped = add(stage_count, 60,
                      {{{gas.mass, along(1, 1)},
                        {gas.node_mass, along(1, 1)},
                        {faces, both_ends},
                        {edges, both_ends},
                        {gas.escaped}}},
                      {2});
  }
  const int zone =
      add(stage_mix_zone, 50, {{{gas.mass}, {gas.energy}, {gas.volume}, {faces, both_ends}}}, {1, 1, 1});
  const int node = add(
      stage_mix_node, 90,
      {{{gas.velocity}, {gas.node_mass}, {gas.node_heat}, {motion.holds}, {edges, both_ends}}}, {3, 1, 1});
  return {.velocity = node,
          .mass = zone,
          .energy = zone + 1,
          .volume = zone + 2,
          .node_mass = node + 1,
          .node_heat = node + 2,
          .escaped = gas.escaped};
}

}  // namespace

void lagrange_on_accelerator(const Launch& launch, const DeviceContext& device) {
  TileList task(launch);
  StageList& list = task.list;
  const TileCycle& work = task.work;
  const int nodes = list.read(input_buffer, node_position, 6);
  const int mass = list.read(input_buffer, zone_mass);
  const int energy = list.read(input_buffer, zone_energy);
  const int depth = softened_zones(work).empty() ? 0 : surface_layers(work.scheme);
  const int cover = std::max(depth, 1);

  const int compression = list.add({stage_gauge, {}, {{{nodes, own_corners}}}, 220, task.zones});
  const int forces = list.add(
      {stage_push,
       task.numbers_of(softened_zones(work)),
       {{{nodes, own_corners}, {mass, Reach::all_round(cover, cover)}, {energy}, {compression, neighbours}}},
       1200,
       task.zones},
      {24, 1});
  const int rate = forces + 1;
  const int position = list.add(
      {stage_move, {}, {{{nodes}, {mass, own_zones}, {forces, own_zones}}}, 180, task.nodes}, {3, 3, 3});
  const int velocity = position + 1;
  const int mean_velocity = position + 2;
  const int heated =
      list.add({stage_heat,
                {},
                {{{position, own_corners}, {mass}, {energy}, {forces}, {mean_velocity, own_corners}, {rate}}},
                300,
                task.zones},
               {2, 1});
  const Box zones = overlap(task.cells, task.zones);
  list.write(position, task.cells, result_buffer, node_position);
  list.write(velocity, task.cells, result_buffer, node_velocity);
  list.write(heated, zones, result_buffer, zone_mass);
  list.write(heated + 1, zones, scratch_buffer, scratch_rates);
  const bool inspects = work.inspection != Inspection::none;
  if (inspects)
    list.write(list.add({stage_inspect, {}, {{{position, own_corners}}}, 250, zones}), zones, scratch_buffer,
               scratch_marks);

  const Constants cycle = constants_of(work);
  const Tolerance tolerance = tolerance_of(work);
  const Argument scratch =
      run_stages(list, *device.launcher, hydro_march_lagrange, launch.arguments[1], launch.arguments[0],
                 work.scheme.walls, depth, cycle.step, cycle.gamma, cycle.open[0], cycle.open[1],
                 cycle.open[2], cycle.drift, cycle.thinnest, cycle.quadratic, cycle.linear, cycle.hourglass,
                 cycle.stiffness, cycle.overdraft, cycle.low.x, cycle.low.y, cycle.low.z, cycle.high.x,
                 cycle.high.y, cycle.high.z, tolerance.per_spacing[0], tolerance.per_spacing[1],
                 tolerance.per_spacing[2], tolerance.least_share, tolerance.most_turn);
  task.survey(zones, inspects, false, scratch, launch.arguments[2], *device.launcher);
}

void remap_on_accelerator(const Launch& launch, const DeviceContext& device) {
  TileList task(launch);
  StageList& list = task.list;
  const TileCycle& work = task.work;
  const Scheme& scheme = work.scheme;
  const Box with_ghosts = widened(task.nodes, 1, 1);
  Motion motion{.position = list.read(result_buffer, node_position, 3)};
  Gas gas{.velocity = list.read(result_buffer, node_velocity, 3),
          .mass = list.read(result_buffer, zone_mass),
          .energy = list.read(result_buffer, zone_energy)};
  const int earlier = list.read(input_buffer, zone_energy);
  if (scheme.leaks()) gas.escaped = list.read(input_buffer, escaped_mass, 2);

  if (scheme.motion == MeshMotion::eulerian) {
    const auto first = [&](int axis) { return static_cast<int>(work.cells[axis].begin); };
    motion.target = list.add({stage_restore, {first(0), first(1), first(2)}, {}, 15, task.nodes}, {3});
  } else {
    motion.target =
        list.add({stage_relax,
                  task.numbers_of(work.relaxed),
                  {{{motion.position, neighbours}, {gas.velocity, neighbours}, {gas.mass, own_zones}}},
                  600,
                  task.nodes},
                 {3});
  }
  gas.volume = list.add({stage_weigh,
                         {},
                         {{{motion.position, own_corners}, {gas.mass, own_zones}, {gas.energy, own_zones}}},
                         230,
                         with_ghosts},
                        {1, 1, 1, 1, 1});
  gas.node_mass = gas.volume + 1;
  motion.holds = gas.volume + 2;
  motion.leeway = gas.volume + 3;
  gas.node_heat = gas.volume + 4;
  for (int turn = 0; turn < 3; ++turn) {
    const int axis = swept_axis(work, turn);
    if (!scheme.is_flat(axis))
      gas = add_sweep(list, with_ghosts, axis, leaks_along(scheme, axis), motion, gas);
  }
  const Box settled = task.tile.within(overlap(work.cells, remapped_around(work.relaxed)));
  const int position = list.add({stage_settle,
                                 {},
                                 {{{motion.target},
                                   {gas.node_heat, own_corners},
                                   {gas.node_mass, own_corners},
                                   {gas.mass},
                                   {gas.energy},
                                   {earlier}}},
                                 220,
                                 settled},
                                {3, 1, 1});
  const Box zones = overlap(settled, task.zones);
  list.write(position, settled, result_buffer, node_position);
  list.write(position + 1, settled, result_buffer, zone_energy);
  list.write(position + 2, zones, scratch_buffer, scratch_rates);
  for (const auto& [field, component] :
       {std::pair(gas.velocity, node_velocity), {gas.mass, zone_mass}, {gas.escaped, escaped_mass}}) {
    if (field != no_field && list.fields[field].stage >= 0)
      list.write(field, settled, result_buffer, component);
  }

  const Vector open = open_axes(scheme);
  const Argument scratch =
      run_stages(list, *device.launcher, hydro_march_remap, launch.arguments[1], launch.arguments[0],
                 scheme.walls, open.x, open.y, open.z, scheme.spacing[0], scheme.spacing[1],
                 scheme.spacing[2], work.step, scheme.leaks() ? scheme.vacuum : 0, work.overdraft);
  task.survey(zones, false, true, scratch, launch.arguments[2], *device.launcher);
}

}  // namespace triga::hydro
