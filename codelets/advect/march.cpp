#include <algorithm>

#include "codelets/advect/march_kernel.hpp"
#include "codelets/advect/plan.hpp"
#include "codelets/advect/step.hpp"
#include "codelets/stencil/stage_list.hpp"

namespace triga::advect {
namespace {

int instructions_of(StageKind kind, int dimensions) {
  if (kind == stage_antidiffuse) return 40 * dimensions * dimensions;
  return kind == stage_bounds ? 50 + 25 * dimensions : 15 * dimensions;
}

stencil::Stage describe(const Stage& stage, const Plan& plan, const TileSteps& work, const StageList& list) {
  const Box region = plan.region(stage, work.shape);
  const Box cells = stage.gives_psi ? overlap(region, work.inside) : region;
  stencil::Stage described{.kind = stage.kind,
                           .instructions = instructions_of(stage.kind, work.dimensions),
                           .cells = list.box_of(cells),
                           .extends = cells != region};
  described.numbers[number_flags] = stage.flags;
  for (int axis = 0; axis < 3; ++axis) described.numbers[number_axes + axis] = list.axis_of(stage.axes[axis]);
  for (int input = 0; input < stage_inputs; ++input) {
    Reach reach;
    for (const auto& of_result : stage.reaches) reach.cover(of_result[input], {});
    described.inputs[input] = {stage.inputs[input], list.reach_of(reach)};
  }
  return described;
}

}  // namespace

template <class Real>
void run_marching(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher) {
  static_assert(Stage::none == no_field);
  const auto kernel = for_real<Real>(advect_march_double, advect_march_float);
  const Plan plan(work);
  const GridTile tile = work.tile();
  // Both number the fields in the same order.
  StageList list(tile, work.dimensions, sizeof(Real), kernel.codelet->cost.blocks_at_once);
  for (int buffer = 0; buffer < plan.buffers; ++buffer)
    list.read(buffer == 0 && !work.has_twin ? result_buffer : input_buffer + buffer);
  for (const Stage& stage : plan.stages)
    list.add(describe(stage, plan, work, list), std::vector(count_results(stage.kind, work.dimensions), 1));
  list.write(plan.stages.back().result, list.box_of(tile.cells), result_buffer);

  const auto input = [&](int buffer) { return buffers[std::min(buffer, plan.buffers - 1)]; };
  run_stages(list, launcher, kernel, buffers[work.result_buffer()], input(0), input(1), input(2), input(3),
             input(4), input(5), work.dimensions);
}

template void run_marching<double>(const TileSteps&, std::span<const Argument>, Launcher&);
template void run_marching<float>(const TileSteps&, std::span<const Argument>, Launcher&);

}  // namespace triga::advect
