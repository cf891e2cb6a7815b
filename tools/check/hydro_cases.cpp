#include <bit>

#include "codelets/hydro/cycle.hpp"
#include "codelets/hydro/distortion.hpp"
#include "codelets/hydro/lagrange.hpp"
#include "codelets/hydro/remap.hpp"
#include "tools/check/checker.hpp"
#include "tools/check/host_launcher.hpp"

namespace triga::check {
namespace {

/// A warped mesh with rough gas on it.
std::vector<double> random_state(Checker& checker, const hydro::Scheme& scheme, const GridTile& tile) {
  std::vector<double> state(static_cast<std::size_t>(scheme.components() * tile.size));
  const std::vector<double> noise = checker.reals(state.size());
  for_each_cell(tile.cells, [&](Index3 cell) {
    const auto put = [&](int component, double centre, double spread) {
      const std::int64_t at = component * tile.size + tile.layout(cell);
      state[at] = centre + spread * noise[at];
    };
    bool is_zone = true;
    for (int axis = 0; axis < 3; ++axis) {
      put(hydro::node_position + axis, static_cast<double>(cell[axis]), 0.05);
      put(hydro::node_velocity + axis, 0, 0.5);
      is_zone &= cell[axis] < scheme.zones[axis];
    }
    if (!is_zone) return;
    put(hydro::zone_mass, 1, 0.5);
    put(hydro::zone_energy, 1, 0.9);
  });
  return state;
}

/// Compares a whole cycle on the device with one on a core, which goes through the tile in another order.
bool cycles_agree(Checker& checker, hydro::MeshMotion motion) {
  const hydro::Scheme scheme{.zones = {3, 2, 4}, .vacuum = 1e-15, .motion = motion, .walls = 0b100111};
  const Box cells = Box::of(scheme.grid_shape().cells);
  Box relaxed = motion == hydro::MeshMotion::lagrangian ? Box{} : cells;
  if (motion == hydro::MeshMotion::ale) relaxed[2].begin = 1;
  const hydro::TileCycle work{scheme, cells, 0.05, 1, relaxed, 1, hydro::Inspection::distorted};
  const GridTile tile = lay_out_tile(work.cells, 3, scheme.halo());
  std::array arrays{random_state(checker, scheme, tile), std::vector<double>(scheme.components() * tile.size),
                    std::vector<double>(hydro::survey_numbers * scheme.zones[0] * scheme.zones[1])};
  Runtime& runtime = checker.runtime();
  const std::array buffers{runtime.upload<double>(arrays[0]), runtime.upload<double>(arrays[1]),
                           runtime.upload<double>(arrays[2])};
  const std::vector<Operand> operands = hydro::operands_of(work, buffers[0], buffers[1], buffers[2]);
  std::vector<Argument> on_host(operands.size());
  std::ranges::transform(operands, on_host.begin(), &Operand::argument);
  for (std::size_t index = 0; index < arrays.size(); ++index)
    on_host[index].bits = std::bit_cast<std::uintptr_t>(arrays[index].data());

  const auto run = [&](const Codelet& codelet) {
    runtime.submit(codelet, work.cells.size(), operands);
    HostLauncher launcher;
    codelet.cpu({1, on_host}, {.launcher = &launcher});
  };
  run(hydro::lagrange_codelet());
  if (motion != hydro::MeshMotion::lagrangian) run(hydro::remap_codelet());

  bool same = std::ranges::equal(HostView(read(buffers[2])), arrays[2]) &&
              std::ranges::max(arrays[2]) < hydro::tangled_rate();
  const HostView next(read(buffers[1]));
  for_each_cell(tile.cells, [&](Index3 cell) {
    for (std::int64_t at = tile.layout(cell); at < std::ssize(arrays[1]); at += tile.size)
      same &= std::bit_cast<std::uint64_t>(next[at]) == std::bit_cast<std::uint64_t>(arrays[1][at]);
  });
  return same;
}

}  // namespace

void check_hydro_codelets(Checker& checker) {
  using namespace hydro;
  // The tasks are made of these kernels.
  const auto check = [&](MeshMotion motion, std::initializer_list<const Codelet*> parts) {
    const bool same = cycles_agree(checker, motion);
    for (const Codelet* part : parts) checker.report(part->name, same);
  };
  check(MeshMotion::lagrangian,
        {&lagrange_codelet(), hydro_gauge.codelet, hydro_push.codelet, hydro_move.codelet, hydro_heat.codelet,
         hydro_survey.codelet, hydro_inspect.codelet, hydro_bracket.codelet});
  check(MeshMotion::ale,
        {&remap_codelet(), hydro_soften.codelet, hydro_stay.codelet, hydro_relax.codelet, hydro_weigh.codelet,
         hydro_cross.codelet, hydro_carry.codelet, hydro_mix.codelet, hydro_settle.codelet});
  check(MeshMotion::eulerian, {hydro_restore.codelet, hydro_count.codelet, hydro_keep.codelet});
}

}  // namespace triga::check
