#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codelets/advect/scheme.hpp"
#include "runtime/tiled_grid.hpp"

namespace triga::advect {

/// What one task does: some time steps of one tile. They use up the tracer's halo.
struct TileSteps {
  Scheme scheme;
  std::int32_t dimensions = 1;
  std::int32_t steps = 1;
  std::int32_t halo = 0;
  bool has_g_factor = false;
  /// Set if the halo reaches beyond an open edge; see `with_background`.
  bool has_background = false;
  /// Set if the new tracer goes to a buffer of its own. An accelerator then needs no launch to copy it back.
  bool has_twin = false;
  Index3 shape{1, 1, 1};
  /// The part of the padded tile that is within the grid, counted from the tile's first cell.
  Box inside;

  [[nodiscard]] GridTile tile() const { return lay_out_tile(Box::of(shape), dimensions, halo); }
  /// The buffers that it reads.
  [[nodiscard]] int inputs() const {
    return 1 + dimensions + (has_g_factor ? 1 : 0) + (has_background ? 1 : 0);
  }
  [[nodiscard]] int result_buffer() const { return has_twin ? inputs() : 0; }
};

/// The halo that `steps` steps use up.
int halo_for(const Scheme& scheme, int dimensions, int steps);

/// The items of `step_codelet` for one step of one cell. They only measure its cost.
double items_per_cell(const Scheme& scheme, int dimensions);

/// Its operands are the tracer, each axis's Courant numbers, G, the background and the twin if it has them,
/// and what `append` adds.
template <class Real>
const Codelet& step_codelet();

void append(std::vector<Operand>& operands, const TileSteps& work);

/// On a core, the stages follow one another plane by plane, and keep their fields in rings that fit the
/// cache.
template <class Real>
void run_fused(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher);

/// Whether cores have loops of their own for such a task in double precision. Those pay for a change of
/// layout, and for keeping the wind's part of the sums, only over several steps.
bool can_interleave(const TileSteps& work);

/// The same as `run_fused<double>`, for such a task.
void run_interleaved(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher);

/// On an accelerator, blocks take patches of the tile, and keep the stages' fields in shared memory.
template <class Real>
void run_marching(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher);

}  // namespace triga::advect
