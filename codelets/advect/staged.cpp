#include <algorithm>
#include <limits>

#include "codelets/advect/auxiliary_kernels.hpp"
#include "codelets/advect/plan.hpp"
#include "codelets/advect/step.hpp"
#include "runtime/error.hpp"
#include "runtime/launcher.hpp"

namespace triga::advect {
namespace {

std::int32_t narrow(std::int64_t number) {
  return static_cast<std::int32_t>(number);
}

/// Numbers the places of the fields in the arena. A field takes the place of one that no stage reads any
/// more.
std::vector<int> assign_places(const Plan& plan) {
  std::vector<int> last_reader(plan.margins.size(), std::numeric_limits<int>::max());
  for (int index = 0; index < std::ssize(plan.stages); ++index) {
    for (const int field : plan.stages[index].inputs) {
      if (field != Stage::none) last_reader[field] = index;
    }
  }
  std::vector<int> places;
  std::vector<int> busy_until;
  const auto place_next = [&](int stage) {
    auto vacant = std::ranges::find_if(busy_until, [&](int reader) { return reader < stage; });
    if (vacant == busy_until.end()) vacant = busy_until.emplace(vacant);
    *vacant = last_reader[places.size()];
    places.push_back(narrow(vacant - busy_until.begin()));
  };
  for (int buffer = 0; buffer < plan.buffers; ++buffer) place_next(0);
  for (int index = 0; index < std::ssize(plan.stages); ++index) {
    while (std::ssize(places) <= plan.stages[index].last_result) place_next(index);
  }
  return places;
}

/// The elements from the first cell of `box` to its last.
IndexRange span_of(const Box& box, const Layout& layout) {
  return {layout(box.first()), layout({box[0].end - 1, box[1].end - 1, box[2].end - 1}) + 1};
}

template <class Real>
void extend(const TileSteps& work, const GridTile& tile, const Argument& arena, int field,
            Launcher& launcher) {
  const std::int32_t elements = narrow(tile.size) - 2 * GridTile::alignment;
  for (int axis = work.dimensions - 1; axis >= 0; --axis) {
    const IndexRange all = tile.padded[axis];
    if (work.inside[axis] == all) continue;
    const std::int32_t group_stride = axis == 0 ? elements : tile.stride(axis - 1);
    launcher.start(for_real<Real>(advect_extend_double, advect_extend_float),
                   elements / group_stride * tile.stride(axis), arena, field + GridTile::alignment,
                   tile.stride(axis), group_stride, narrow(all.size()),
                   narrow(work.inside[axis].begin - all.begin),
                   narrow(work.inside[axis].end - 1 - all.begin));
  }
}

}  // namespace

template <class Real>
void run_staged(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher) {
  const Plan plan(work);
  const GridTile tile = work.tile();
  const std::vector<int> places = assign_places(plan);
  const std::int64_t elements = (std::ranges::max(places) + 1) * tile.size;
  if (elements > std::numeric_limits<std::int32_t>::max())
    throw InputError("the tiles are too large for a device");
  const Argument arena = launcher.scratch(elements * sizeof(Real));
  const auto at = [&](int field) { return field == Stage::none ? 0 : narrow(places[field] * tile.size); };
  const auto move = for_real<Real>(advect_move_double, advect_move_float);

  for (int buffer = 0; buffer < plan.buffers; ++buffer)
    launcher.start(move, narrow(tile.size), buffers[buffer], 0, arena, at(buffer));
  for (const Stage& stage : plan.stages) {
    const IndexRange cells = span_of(plan.region(stage, work.shape), tile.layout);
    const auto& in = stage.inputs;
    launcher.start(for_real<Real>(advect_stage_double, advect_stage_float), narrow(cells.size()), arena,
                   narrow(stage.kind), work.dimensions, stage.flags, narrow(cells.begin),
                   tile.stride(stage.axes[0]), tile.stride(stage.axes[1]), tile.stride(stage.axes[2]),
                   at(in[in_psi]), at(in[in_face]), at(in[in_face + 1]), at(in[in_face + 2]),
                   at(in[in_g_factor]), at(in[in_first]), at(in[in_second]), at(stage.result),
                   at(std::min(stage.result + 1, stage.last_result)), at(stage.last_result));
    if (stage.gives_psi) extend<Real>(work, tile, arena, at(stage.result), launcher);
  }
  const IndexRange cells = span_of(tile.cells, tile.layout);
  launcher.start(move, narrow(cells.size()), arena, at(plan.stages.back().result) + narrow(cells.begin),
                 buffers[0], narrow(cells.begin));
}

template void run_staged<double>(const TileSteps&, std::span<const Argument>, Launcher&);
template void run_staged<float>(const TileSteps&, std::span<const Argument>, Launcher&);

}  // namespace triga::advect
