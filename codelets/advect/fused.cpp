#include <algorithm>
#include <limits>

#include "codelets/advect/plan.hpp"
#include "codelets/advect/stage_loops.hpp"
#include "codelets/advect/step.hpp"
#include "runtime/launcher.hpp"

namespace triga::advect {
namespace {

constexpr std::int64_t block = GridTile::alignment;
static_assert(block == block_cells);

/// Sweeps a tile along its first axis. At each position every stage computes one plane (in 2D, one row), as
/// far ahead as the later stages need it. A 1D tile is a single plane.
template <class Real>
class Wavefront {
 public:
  Wavefront(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher)
      : work_(work),
        plan_(work),
        tile_(work.tile()),
        axis_(work.dimensions > 1 ? 0 : 2),
        planes_(tile_.padded[axis_]),
        plane_size_((tile_.size - 2 * block) / planes_.size()),
        leads_(plan_.margins.size()),
        starts_(plan_.margins.size() * (planes_.size() + 2)) {
    place_fields(choose_leads(), buffers, launcher);
    sweeps_.reserve(plan_.stages.size());
    for (const Stage& stage : plan_.stages) sweeps_.push_back(prepare(stage));
  }

  void run() {
    std::int64_t first = 0;
    for (const Sweep& sweep : sweeps_) first = std::min(first, sweep.planes.begin - sweep.lead);
    for (std::int64_t position = first; position < work_.shape[axis_]; ++position) {
      for (Sweep& sweep : sweeps_) {
        if (sweep.planes.contains(position + sweep.lead)) compute(sweep, position + sweep.lead);
      }
    }
  }

 private:
  /// A stage, ready to run on any plane.
  struct Sweep {
    const Stage* stage;
    StageLoop<Real> loop;
    IndexRange planes;
    /// Within a plane.
    IndexRange elements;
    int lead;
    /// The stage's number for the axis of the sweep.
    int axis;
    bool extends;
    StageArrays<Real> arrays;
  };

  Real*& start(int field, std::int64_t plane) {
    return starts_[field * (planes_.size() + 2) + plane - planes_.begin + 1];
  }

  /// Returns how many planes of each field are alive at once.
  std::vector<int> choose_leads() {
    // Planes before the grid stand for its first one, which must therefore be ready sooner.
    const int head_start = work_.inside[axis_].begin > planes_.begin ? work_.halo / work_.steps : 0;
    std::vector<int> trails(leads_.size(), std::numeric_limits<int>::max());
    std::vector<int> depths(leads_.size());
    for (auto stage = plan_.stages.rbegin(); stage != plan_.stages.rend(); ++stage) {
      const auto results = std::span(leads_).subspan(stage->result, stage->last_result - stage->result + 1);
      const int lead = std::ranges::max(results) + (stage->gives_psi ? head_start : 0);
      // A copy into the tracer stays behind the stage that still reads it.
      const int gap = stage->kind == stage_copy ? 1 : 0;
      for (int result = stage->result; result <= stage->last_result; ++result) {
        leads_[result] = lead;
        depths[result] = lead - std::min(lead, trails[result]) + 1;
        for (int input = 0; input < stage_inputs; ++input) {
          const int field = stage->inputs[input];
          if (field == Stage::none) continue;
          const Reach& reach = stage->reaches[result - stage->result][input];
          leads_[field] = std::max(leads_[field], lead + reach.above[axis_] + gap);
          trails[field] = std::min(trails[field], lead - reach.below[axis_]);
        }
      }
    }
    for (int& depth : depths) depth = std::min(depth, static_cast<int>(planes_.size()));
    return depths;
  }

  void place_fields(const std::vector<int>& depths, std::span<const Argument> buffers, Launcher& launcher) {
    std::int64_t rings = 0;
    for (const int depth : depths) rings += depth;
    Real* ring =
        launcher.scratch((rings * plane_size_ + 2 * block) * sizeof(Real)).template as<Real*>() + block;
    const auto place = [&](int field, Real* first, std::int64_t depth, IndexRange stored) {
      std::int64_t slot = 0;
      for (std::int64_t plane = planes_.begin - 1; plane <= planes_.end; ++plane) {
        if (plane > stored.begin && plane < stored.end && ++slot == depth) slot = 0;
        start(field, plane) = first + slot * plane_size_;
      }
    };
    for (int field = 0; field < plan_.buffers; ++field)
      place(field, buffers[field].template as<Real*>() + block, planes_.size(), planes_);
    for (const Stage& stage : plan_.stages) {
      for (int field = stage.result; field <= stage.last_result; ++field) {
        place(field, ring, depths[field], stage.gives_psi ? work_.inside[axis_] : planes_);
        ring += depths[field] * plane_size_;
      }
    }
    place(plan_.stages.back().result, buffers[work_.result_buffer()].template as<Real*>() + block,
          planes_.size(), planes_);
  }

  /// Where `cell` is within its plane.
  [[nodiscard]] std::int64_t element_of(Index3 cell) const {
    cell[axis_] = planes_.begin;
    return tile_.layout(cell) - block;
  }

  [[nodiscard]] Sweep prepare(const Stage& stage) const {
    const Box region = plan_.region(stage, work_.shape);
    const Box cells = stage.gives_psi ? overlap(region, work_.inside) : region;
    const std::int64_t last = element_of({cells[0].end - 1, cells[1].end - 1, cells[2].end - 1});
    Sweep sweep{.stage = &stage,
                .loop = stage_loop<Real>(stage.kind, work_.dimensions, stage.flags),
                .planes = cells[axis_],
                .elements = {element_of(cells.first()) / block * block, (last / block + 1) * block},
                .lead = leads_[stage.result],
                .axis = static_cast<int>(std::ranges::find(stage.axes, axis_) - stage.axes.begin()),
                .extends = cells.size() / cells[axis_].size() < region.size() / region[axis_].size()};
    for (Stencil<Real>& input : sweep.arrays.inputs) {
      input = strided<Real>(nullptr, tile_.stride(stage.axes[0]), tile_.stride(stage.axes[1]),
                            tile_.stride(stage.axes[2]));
    }
    return sweep;
  }

  void compute(Sweep& sweep, std::int64_t plane) {
    const Stage& stage = *sweep.stage;
    const std::int64_t first = sweep.elements.begin;
    for (int input = 0; input < stage_inputs; ++input) {
      if (stage.inputs[input] == Stage::none) continue;
      Real* const* starts = &start(stage.inputs[input], plane);
      Stencil<Real>& stencil = sweep.arrays.inputs[input];
      stencil.at = starts[0] + first;
      stencil.below[sweep.axis] = static_cast<int>(starts[-1] - starts[0]);
      stencil.above[sweep.axis] = static_cast<int>(starts[1] - starts[0]);
    }
    for (int result = stage.result; result <= stage.last_result; ++result)
      sweep.arrays.results[result - stage.result] = start(result, plane) + first;
    if (stage.kind == stage_antidiffuse && work_.dimensions == 3) {
      for (int buffer = 0; buffer < std::ssize(sweep.arrays.coming); ++buffer) {
        const std::int64_t next = plane - sweep.lead + leads_[buffer] + 1;
        sweep.arrays.coming[buffer] = start(buffer, std::min(next, planes_.end)) + first;
      }
    }
    sweep.loop(sweep.arrays, sweep.elements.size() / block);
    if (sweep.extends) extend(start(stage.result, plane));
  }

  /// Copies the grid's outermost cells outwards within a plane.
  void extend(Real* plane) const {
    const int last = work_.dimensions - 1;
    const auto from_start = [&](int axis) { return shifted(work_.inside, axis, work_.halo)[axis]; };
    const IndexRange columns = from_start(last);
    const IndexRange rows = last == 2 ? from_start(1) : IndexRange{0, 1};
    const std::int64_t length = tile_.padded[last].size();
    const auto row_at = [&](std::int64_t row) { return plane + row * tile_.stride(1); };
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      Real* cells = row_at(row);
      std::fill(cells, cells + columns.begin, cells[columns.begin]);
      std::fill(cells + columns.end, cells + length, cells[columns.end - 1]);
    }
    for (std::int64_t row = 0; last == 2 && row < tile_.padded[1].size(); ++row) {
      if (!rows.contains(row))
        std::copy_n(row_at(std::clamp(row, rows.begin, rows.end - 1)), length, row_at(row));
    }
  }

  const TileSteps& work_;
  Plan plan_;
  GridTile tile_;
  int axis_;
  IndexRange planes_;
  std::int64_t plane_size_;
  /// How many planes each field is ahead of the result.
  std::vector<int> leads_;
  /// Of each plane of each field, with one to spare at each end.
  std::vector<Real*> starts_;
  std::vector<Sweep> sweeps_;
};

}  // namespace

template <class Real>
void run_fused(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher) {
  Wavefront<Real>(work, buffers, launcher).run();
}

template void run_fused<double>(const TileSteps&, std::span<const Argument>, Launcher&);
template void run_fused<float>(const TileSteps&, std::span<const Argument>, Launcher&);

}  // namespace triga::advect
