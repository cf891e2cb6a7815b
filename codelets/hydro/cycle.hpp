#pragma once

#include <cstdint>
#include <vector>

#include "codelets/hydro/scheme.hpp"
#include "runtime/tiled_grid.hpp"

namespace triga::hydro {

/// One tile's part of a cycle.
struct TileCycle {
  Scheme scheme;
  Box cells;
  double step = 0;
  /// Changes the order of the remap's sweeps.
  std::int64_t cycle = 0;

  [[nodiscard]] Box zones() const { return overlap(cells, Box::of(scheme.zones)); }
};

/// Reads the state, with its halo, and updates the tile's cells of the next one and the survey. That has two
/// numbers for each row of `zones()`: the largest rate, which is the inverse of the stable step, and its
/// place.
const Codelet& lagrange_codelet();

/// Reads the earlier state, and remaps the next one in place, which uses up its halo. Failures go in the
/// survey.
const Codelet& remap_codelet();

/// What a worker keeps beside the tiles once it has remapped this one.
std::int64_t remap_scratch_bytes(const GridTile& tile);

/// The operands of either codelet.
std::vector<Operand> operands_of(const TileCycle& work, const Buffer<double>& state,
                                 const Buffer<double>& next, const Buffer<double>& survey);

}  // namespace triga::hydro
