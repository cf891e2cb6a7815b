#include <bit>
#include <optional>

#include "codelets/hydro/cycle.hpp"
#include "codelets/hydro/lagrange_kernel.hpp"
#include "codelets/hydro/remap_kernel.hpp"
#include "codelets/hydro/survey_kernel.hpp"
#include "tools/check/checker.hpp"
#include "tools/check/host_launcher.hpp"

namespace triga::check {
namespace {

/// A warped mesh with rough gas on it.
std::vector<double> random_state(Checker& checker, const hydro::Scheme& scheme, const GridTile& tile) {
  std::vector<double> state(static_cast<std::size_t>(scheme.components() * tile.size));
  const std::vector<double> noise = checker.reals(state.size());
  for_each_cell(overlap(tile.padded, Box::of(scheme.grid_shape().cells)), [&](Index3 cell) {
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

/// A mesh of any shape with any walls, and any tile of it.
hydro::TileCycle random_cycle(Checker& checker, hydro::MeshMotion motion) {
  const auto below = [&](std::int64_t bound) { return checker.integers(1, static_cast<int>(bound))[0]; };
  const auto part_of = [&](Box box) {
    for (IndexRange& range : box.along) {
      if (below(2) == 0) range.begin += below(range.size());
      if (below(2) == 0) range.end -= below(range.size());
    }
    return box;
  };
  const auto zones = [&] { return below(5) == 0 ? 1 : 2 + below(11); };
  const hydro::Scheme scheme{.zones = {zones(), zones(), zones()},
                             .vacuum = 1e-15,
                             .motion = motion,
                             .walls = below(3) == 0 ? 0b111111 : below(64)};
  const Box nodes = Box::of(scheme.grid_shape().cells);
  hydro::TileCycle work{
      scheme, part_of(nodes), 0.05, below(6), {}, 1, static_cast<hydro::Inspection>(below(3))};
  if (motion != hydro::MeshMotion::lagrangian)
    work.relaxed = motion == hydro::MeshMotion::ale ? part_of(nodes) : nodes;
  return work;
}

/// Compares a task on a core with the blocks of an accelerator, on the device or, given `limits`, on the
/// host.
bool tasks_agree(Checker& checker, const Codelet& codelet, const hydro::TileCycle& work,
                 std::optional<BlockLimits> limits) {
  const GridTile tile = lay_out_tile(work.cells, 3, work.scheme.halo());
  std::array expected{random_state(checker, work.scheme, tile), random_state(checker, work.scheme, tile),
                      std::vector<double>(hydro::survey_numbers * tile.extent(0) * tile.extent(1))};
  auto found = expected;
  Runtime& runtime = checker.runtime();
  const std::array buffers{runtime.upload<double>(found[0]), runtime.upload<double>(found[1]),
                           runtime.upload<double>(found[2])};
  const std::vector<Operand> operands =
      hydro::operands_of(work, buffers[0], buffers[1], Operand(update(buffers[2])));
  const auto on_host = [&](Codelet::Function function, auto& arrays) {
    std::vector<Argument> arguments(operands.size());
    std::ranges::transform(operands, arguments.begin(), &Operand::argument);
    for (std::size_t index = 0; index < arrays.size(); ++index)
      arguments[index].bits = std::bit_cast<std::uintptr_t>(arrays[index].data());
    HostLauncher launcher(limits.value_or(BlockLimits{}));
    function({1, arguments}, {.launcher = &launcher});
  };
  on_host(codelet.cpu, expected);
  if (limits) {
    on_host(codelet.opencl, found);
  } else {
    runtime.submit(codelet, work.cells.size(), operands);
    for (const int index : {1, 2})
      std::ranges::copy(HostView(read(buffers.at(index))), found.at(index).begin());
  }

  bool same = found[2] == expected[2];
  for_each_cell(tile.cells, [&](Index3 cell) {
    for (std::int64_t at = tile.layout(cell); at < std::ssize(found[1]); at += tile.size)
      same &= std::bit_cast<std::uint64_t>(found[1][at]) == std::bit_cast<std::uint64_t>(expected[1][at]);
  });
  return same;
}

bool cycles_agree(Checker& checker, const Codelet& codelet,
                  std::initializer_list<hydro::MeshMotion> motions) {
  constexpr int host_cases = 25;
  bool same = true;
  for (const hydro::MeshMotion motion : motions) {
    // A simulated device is slow, so it gets one small mesh.
    const hydro::Scheme scheme{.zones = {3, 2, 4}, .vacuum = 1e-15, .motion = motion, .walls = 0b100111};
    const Box cells = Box::of(scheme.grid_shape().cells);
    Box relaxed = motion == hydro::MeshMotion::lagrangian ? Box{} : cells;
    if (motion == hydro::MeshMotion::ale) relaxed[2].begin = 1;
    same &=
        tasks_agree(checker, codelet, {scheme, cells, 0.05, 1, relaxed, 1, hydro::Inspection::distorted}, {});
    // Little shared memory makes many patches and launches.
    for (int index = 0; index < host_cases; ++index)
      same &= tasks_agree(checker, codelet, random_cycle(checker, motion),
                          {{std::size_t{16} << (10 + index % 5), 1 + index}});
  }
  return same;
}

}  // namespace

void check_hydro_codelets(Checker& checker) {
  using namespace hydro;
  const auto check = [&](bool same, std::initializer_list<const Codelet*> parts) {
    for (const Codelet* part : parts) checker.report(part->name, same);
  };
  check(cycles_agree(checker, lagrange_codelet(), {MeshMotion::lagrangian, MeshMotion::ale}),
        {&lagrange_codelet(), hydro_march_lagrange.codelet, hydro_survey.codelet});
  check(cycles_agree(checker, remap_codelet(), {MeshMotion::ale, MeshMotion::eulerian}),
        {&remap_codelet(), hydro_march_remap.codelet});
}

}  // namespace triga::check
