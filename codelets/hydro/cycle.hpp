#pragma once

#include <cstdint>
#include <vector>

#include "codelets/hydro/scheme.hpp"
#include "runtime/tiled_grid.hpp"

namespace triga::hydro {

/// The zones that a cycle looks for: those that lock a Lagrangian mesh, or those that an automatic one
/// relaxes.
enum class Inspection : std::int64_t { none, locked, distorted };

/// One tile's part of a cycle.
struct TileCycle {
  Scheme scheme;
  Box cells;
  double step = 0;
  /// Changes the order of the remap's sweeps.
  std::int64_t cycle = 0;
  /// The nodes of the mesh that the remap may move.
  Box relaxed{};
  /// The energy by which the cycle may take a zone below 0.
  double overdraft = 0;
  Inspection inspection = Inspection::none;
  /// Where the tile's rows start in the survey, which it may share with other tiles.
  std::int64_t first_row = 0;

  [[nodiscard]] Box zones() const { return overlap(cells, Box::of(scheme.zones)); }
};

constexpr Box widened(Box box, std::int64_t before, std::int64_t after) {
  for (IndexRange& range : box.along) range = {range.begin - before, range.end + after};
  return box;
}

/// The cells that a remap may change when it moves these nodes.
constexpr Box remapped_around(const Box& nodes) {
  return widened(nodes, 2, 1);
}

/// Reads the state, with its halo, and updates the tile's cells of the next one and the survey. That has
/// `survey_numbers` for each row of `zones()`.
const Codelet& lagrange_codelet();

/// Reads the earlier state, and remaps the next one in place, which uses up its halo. Failures go in the
/// survey.
const Codelet& remap_codelet();

/// What a core keeps beside the tiles once it has remapped this one.
std::int64_t remap_scratch_bytes(const GridTile& tile);

/// The operands of either codelet.
std::vector<Operand> operands_of(const TileCycle& work, const Buffer<double>& state,
                                 const Buffer<double>& next, const Operand& survey);

}  // namespace triga::hydro
