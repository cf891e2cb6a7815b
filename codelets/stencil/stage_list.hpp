#pragma once

// Describes a task on a tile as a list of stencil stages, which an accelerator fuses into a few launches.

#include <array>
#include <cstdint>
#include <vector>

#include "codelets/stencil/march.hpp"
#include "runtime/launcher.hpp"
#include "runtime/tiled_grid.hpp"

namespace triga::stencil {

/// How many cells something extends below and above along each axis.
struct Reach {
  std::array<int, 3> below{};
  std::array<int, 3> above{};

  static constexpr Reach all_round(int below, int above) {
    return {{below, below, below}, {above, above, above}};
  }
  /// Widens this to cover `from` extended by `further`.
  void cover(const Reach& from, const Reach& further);
  [[nodiscard]] Box around(Box box) const;
  bool operator==(const Reach&) const = default;
};

inline constexpr int no_field = -1;

struct Input {
  int field = no_field;
  Reach reach{};

  bool operator==(const Input&) const = default;
};

/// Gives new fields, cell by cell, from the cells nearby in earlier ones.
struct Stage {
  /// Tell the solver's kernel what to compute.
  int kind = 0;
  std::array<int, stage_numbers> numbers{};
  std::array<Input, most_inputs> inputs{};
  /// About how many a cell takes.
  int instructions = 0;
  /// It is computed where later stages need it, but never beyond these cells.
  Box cells;
  /// Beyond `cells` its results then copy the nearest cell. Otherwise they may have any value there.
  bool extends = false;

  bool operator==(const Stage&) const = default;
};

struct Field {
  int components = 1;
  /// The stage that gives it, if it is not read from a buffer.
  int stage = -1;
  /// Where it is read from or written to, if anywhere.
  int buffer = -1;
  int first_component = 0;
  Box written{};

  bool operator==(const Field&) const = default;
};

/// Boxes are counted from the tile's first cell. Axes are planes, rows and columns; see `axis_of`.
struct StageList {
  /// `resident_blocks` is how many the kernel's registers allow on a multiprocessor.
  StageList(const GridTile& tile, int grid_dimensions, int real_bytes, int resident_blocks);

  /// A 2D grid's rows are planes of one row, and a 1D grid is one row.
  [[nodiscard]] int axis_of(int grid_axis) const;
  [[nodiscard]] Box box_of(const Box& on_grid) const;
  [[nodiscard]] Reach reach_of(const Reach& on_grid) const;

  /// Returns the field.
  int read(int buffer, int first_component = 0, int components = 1);
  /// Returns the first of its results, which have so many components each.
  int add(const Stage& stage, const std::vector<int>& results = {1});
  /// Has these cells of a stage's result stored, and perhaps more of it. They may replace a field that is
  /// read.
  void write(int field, const Box& cells, int buffer, int first_component = 0);

  bool operator==(const StageList&) const = default;

  int dimensions;
  int element_bytes;
  int blocks_at_once;
  Box padded;
  /// As in `TileLayout`.
  int tile_first;
  int tile_plane;
  int tile_row;
  int tile_size;
  std::vector<Field> fields;
  std::vector<Stage> stages;
};

struct FusedLaunch {
  std::int32_t blocks = 0;
  BlockSize size;
  std::vector<std::int32_t> table;
};

struct FusedStages {
  std::vector<FusedLaunch> launches;
  /// For what is written to `scratch_buffer`, and for the fields that pass from one launch to another.
  std::size_t scratch_bytes = 0;
};

/// The quickest way that a rough model of a GPU finds. It lasts until this thread's next call.
const FusedStages& fuse(const StageList& list, const BlockLimits& limits);

/// The kernel takes the table, `result`, the scratch buffer and then `rest`. Returns the scratch buffer.
template <class Kernel, class... Rest>
Argument run_stages(const StageList& list, Launcher& launcher, const Kernel& kernel, const Argument& result,
                    Rest... rest) {
  const FusedStages& fused = fuse(list, launcher.block_limits());
  const Argument scratch = fused.scratch_bytes > 0 ? launcher.scratch(fused.scratch_bytes) : result;
  for (const FusedLaunch& launch : fused.launches)
    launcher.start_blocks(kernel, launch.blocks, launch.size, launcher.table(launch.table), result, scratch,
                          rest...);
  return scratch;
}

}  // namespace triga::stencil
