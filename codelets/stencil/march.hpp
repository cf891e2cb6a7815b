#pragma once

// Runs a list of stencil stages in one kernel; docs/gpu.md describes it. A block takes a patch of a tile and
// marches through its planes. Every field has a few planes in the block's shared memory, the window. A
// solver's kernel is
//
//   March march = start_march(block, table, buffers);
//   while (next_stage(block, &march, buffers)) {
//     TRIGA_FOR_THREADS (i, block, march.cells) { ... cell_of(range_of(&march), i) ... }
//   }
//
// The fields lie one after another in the window, and all slide on together: a field's new planes replace the
// dead ones of the next. Unlike a ring, that keeps the distance between planes fixed, so a stage indexes its
// fields as it would whole arrays.

#include "runtime/kernel/language.hpp"

// On a CPU a block is one thread, and code that only makes a GPU faster would take long to compile.
#if defined(__CUDACC__) || (defined(TRIGA_ON_CPU) && !TRIGA_ON_CPU)
#define TRIGA_ON_GPU 1
#else
#define TRIGA_ON_GPU 0
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace triga::stencil {

enum { most_inputs = 7, most_results = 5, stage_numbers = 6 };

/// The kernel's buffers. Only the first two are written.
enum { result_buffer = 0, scratch_buffer = 1, input_buffer = 2, input_buffers = 6 };

TRIGA_GENERIC struct Buffers {
  TRIGA_GLOBAL Real* result;
  TRIGA_GLOBAL Real* scratch;
  TRIGA_GLOBAL const Real* inputs[input_buffers];
};

/// Planes, rows and columns, counted from the tile's first cell.
typedef struct {
  int begin[3];
  int end[3];
} Bounds;

/// Where a field is in the window, and how far apart its components are.
typedef struct {
  int at;
  int pitch;
} Slot;

enum Action { action_load, action_compute, action_extend, action_store };

/// One loop of a block over the planes that are new at a position.
typedef struct {
  int action;
  /// Whether a barrier comes first.
  int waits;
  /// How many planes it is ahead of the position.
  int lead;
  /// How far it goes beyond a patch.
  int below[3];
  int above[3];
  /// Each block cuts these down to its own, and finds the reciprocals of their sizes.
  Bounds cells;
  int per_rows;
  int per_columns;
  int per_components;
  int components;
  /// A load or an extension takes any other cell from the nearest of these.
  Bounds source;
  /// For an extension: the oldest plane that the window holds of its field, from the position.
  int trail;
  /// For a load or a store.
  int buffer;
  int first_component;
  /// The solver's own.
  int kind;
  int numbers[stage_numbers];
  Slot inputs[most_inputs];
  Slot results[most_results];
} Sweep;

/// In a buffer: the tile's first cell, the strides, and the distance between components.
typedef struct {
  int first;
  int plane;
  int row;
  int size;
} TileLayout;

/// A launch's table is this, and then its sweeps. A block copies it to the start of its shared memory.
typedef struct {
  int sweeps;
  /// The cells that the blocks share out, and the size and number of their patches.
  Bounds cells;
  int patch[3];
  int patches[3];
  /// The positions before a patch's first plane and after its last at which there is work.
  int warm_up;
  int overrun;
  /// Planes from one position to the next.
  int thickness;
  /// The window's strides, where its fields start, their elements, and how far they can slide.
  int plane;
  int row;
  int start;
  int elements;
  int slack;
  TileLayout tile;
  /// Each block's own, kept here to spare registers: where its positions end, and what takes its first row
  /// and column to 0.
  int end;
  int origin;
} Schedule;

TRIGA_GENERIC struct March {
  TRIGA_SHARED const Schedule* schedule;
  TRIGA_SHARED const Sweep* sweep;
  TRIGA_SHARED Real* window;
  int position;
  /// How far the fields have slid.
  int slid;
  /// Of the sweep, at this position.
  int first_plane;
  int cells;
};

#define TRIGA_MARCH TRIGA_OF_REAL(March)*

typedef struct {
  int plane;
  int row;
  int column;
  int component;
  /// From a field's slot.
  int at;
} Cell;

TRIGA_FUNCTION int least_of(int a, int b) {
  return a < b ? a : b;
}

TRIGA_FUNCTION int most_of(int a, int b) {
  return a > b ? a : b;
}

/// A GPU takes dozens of instructions to divide. `quotient_by` is exact while number x divisor < 2^30.
TRIGA_FUNCTION int reciprocal_of(int divisor) {
  return ((1 << 30) - 1) / most_of(divisor, 1) + 1;
}

TRIGA_FUNCTION int quotient_by(int reciprocal, int number) {
  return (int)((unsigned long)(unsigned)(4 * number) * (unsigned)reciprocal >> 32);
}

TRIGA_FUNCTION int size_along(TRIGA_SHARED const Bounds* bounds, int axis) {
  return bounds->end[axis] - bounds->begin[axis];
}

TRIGA_FUNCTION Cell nearest_in(Bounds bounds, Cell cell) {
  cell.plane = most_of(least_of(cell.plane, bounds.end[0] - 1), bounds.begin[0]);
  cell.row = most_of(least_of(cell.row, bounds.end[1] - 1), bounds.begin[1]);
  cell.column = most_of(least_of(cell.column, bounds.end[2] - 1), bounds.begin[2]);
  return cell;
}

/// The box is six numbers, in the order of `Bounds`.
TRIGA_FUNCTION bool holds_cell(TRIGA_SHARED const int* begin_and_end, Cell cell) {
  return (cell.plane >= begin_and_end[0]) & (cell.row >= begin_and_end[1]) &
         (cell.column >= begin_and_end[2]) & (cell.plane < begin_and_end[3]) & (cell.row < begin_and_end[4]) &
         (cell.column < begin_and_end[5]);
}

TRIGA_FUNCTION TRIGA_SHARED const Sweep* sweeps_of(TRIGA_SHARED const Schedule* schedule) {
  return (TRIGA_SHARED const Sweep*)(schedule + 1);
}

TRIGA_GENERIC TRIGA_FUNCTION TRIGA_OF_REAL(March)
    start_march(Block block, TRIGA_GLOBAL const int* table, TRIGA_OF_REAL(Buffers) buffers) {
  (void)buffers;
  const int words = (int)(sizeof(Schedule) / sizeof(int)) + table[0] * (int)(sizeof(Sweep) / sizeof(int));
  TRIGA_FOR_THREADS(word, block, words)((TRIGA_SHARED int*)block.shared)[word] = table[word];
  block_barrier();

  TRIGA_SHARED Schedule* schedule = (TRIGA_SHARED Schedule*)block.shared;
  const int lines = block.item / schedule->patches[2];
  const int place[3] = {lines / schedule->patches[1], lines % schedule->patches[1],
                        block.item % schedule->patches[2]};
  Bounds patch;
  TRIGA_FOR_EACH (axis, 3) {
    patch.begin[axis] = schedule->cells.begin[axis] + place[axis] * schedule->patch[axis];
    patch.end[axis] = least_of(patch.begin[axis] + schedule->patch[axis], schedule->cells.end[axis]);
  }
  TRIGA_FOR_THREADS(index, block, schedule->sweeps) {
    TRIGA_SHARED Sweep* sweep = (TRIGA_SHARED Sweep*)(schedule + 1) + index;
    TRIGA_FOR_EACH (axis, 3) {
      const int begin = most_of(sweep->cells.begin[axis], patch.begin[axis] - sweep->below[axis]);
      sweep->cells.begin[axis] = begin;
      sweep->cells.end[axis] =
          most_of(begin, least_of(sweep->cells.end[axis], patch.end[axis] + sweep->above[axis]));
    }
    sweep->per_rows = reciprocal_of(size_along(&sweep->cells, 1));
    sweep->per_columns = reciprocal_of(size_along(&sweep->cells, 2));
    sweep->per_components = reciprocal_of(sweep->components);
  }
  if (block.thread == 0) {
    schedule->end = patch.end[0] + schedule->overrun;
    schedule->origin = -(patch.begin[1] * schedule->row + patch.begin[2]);
  }
  block_barrier();

  const TRIGA_OF_REAL(March) march = {schedule,
                                      sweeps_of(schedule) - 1,
                                      (TRIGA_SHARED Real*)block.shared,
                                      patch.begin[0] - schedule->warm_up,
                                      0,
                                      0,
                                      0};
  return march;
}

TRIGA_GENERIC TRIGA_FUNCTION int in_window(const TRIGA_MARCH march, int plane, int row, int column) {
  return march->slid + march->schedule->origin + (plane - march->position) * march->schedule->plane +
         row * march->schedule->row + column;
}

/// The current sweep's cells. A compiler would read them from the table again after every store to the
/// window.
typedef struct {
  Cell first;
  int components;
  int rows;
  int columns;
  int per_components;
  int per_rows;
  int per_columns;
  int plane;
  int row;
} Range;

TRIGA_GENERIC TRIGA_FUNCTION Range range_of(const TRIGA_MARCH march) {
  TRIGA_SHARED const Sweep* sweep = march->sweep;
  const int row = sweep->cells.begin[1];
  const int column = sweep->cells.begin[2];
  const Range range = {
      {march->first_plane, row, column, 0, in_window(march, march->first_plane, row, column)},
      sweep->components,
      size_along(&sweep->cells, 1),
      size_along(&sweep->cells, 2),
      sweep->per_components,
      sweep->per_rows,
      sweep->per_columns,
      march->schedule->plane,
      march->schedule->row};
  return range;
}

/// Neighbouring threads get neighbouring columns.
TRIGA_FUNCTION Cell element_of(Range range, int index, bool has_components) {
  const int lines = quotient_by(range.per_columns, index);
  const int sheets = quotient_by(range.per_rows, lines);
  const int planes = has_components ? quotient_by(range.per_components, sheets) : sheets;
  const int rows = lines - sheets * range.rows;
  const int columns = index - lines * range.columns;
  const Cell cell = {range.first.plane + planes, range.first.row + rows, range.first.column + columns,
                     has_components ? sheets - planes * range.components : 0,
                     range.first.at + planes * range.plane + rows * range.row + columns};
  return cell;
}

/// One of the current stage's `march->cells`.
TRIGA_FUNCTION Cell cell_of(Range range, int index) {
  return element_of(range, index, false);
}

/// From a cell to its neighbour in the next plane, row or column.
TRIGA_GENERIC TRIGA_FUNCTION int stride_along(const TRIGA_MARCH march, int axis) {
  return axis == 0 ? march->schedule->plane : axis == 1 ? march->schedule->row : 1;
}

/// The cell in one of the current stage's inputs.
TRIGA_GENERIC TRIGA_FUNCTION TRIGA_SHARED const Real* input_at(const TRIGA_MARCH march, int input,
                                                               Cell cell) {
  return march->window + (march->sweep->inputs[input].at + cell.at);
}

TRIGA_GENERIC TRIGA_FUNCTION TRIGA_SHARED Real* result_at(const TRIGA_MARCH march, int result, Cell cell) {
  return march->window + (march->sweep->results[result].at + cell.at);
}

TRIGA_FUNCTION long in_buffer(TileLayout tile, Cell cell) {
  return (long)cell.component * tile.size +
         (tile.first + cell.plane * tile.plane + cell.row * tile.row + cell.column);
}

/// Takes the sweep's planes from `first` up to the last new one.
TRIGA_GENERIC TRIGA_FUNCTION void take_planes(TRIGA_MARCH march, int first) {
  TRIGA_SHARED const Sweep* sweep = march->sweep;
  const int end = least_of(march->position + sweep->lead + march->schedule->thickness, sweep->cells.end[0]);
  march->first_plane = most_of(first, sweep->cells.begin[0]);
  march->cells =
      most_of(end - march->first_plane, 0) * size_along(&sweep->cells, 1) * size_along(&sweep->cells, 2);
}

TRIGA_GENERIC TRIGA_FUNCTION void load_planes(Block block, const TRIGA_MARCH march,
                                              TRIGA_OF_REAL(Buffers) buffers) {
  // A thread asks for several values before it waits for the first.
  enum { batch = TRIGA_ON_GPU ? 8 : 1 };
  TRIGA_SHARED const Sweep* sweep = march->sweep;
  TRIGA_GLOBAL const Real* from = sweep->buffer == result_buffer ? buffers.result : buffers.scratch;
  TRIGA_FOR_EACH (input, input_buffers)
    from = sweep->buffer == input_buffer + input ? buffers.inputs[input] : from;
  const TileLayout tile = march->schedule->tile;
  from += (long)sweep->first_component * tile.size;
  const Range range = range_of(march);
  const Bounds source = sweep->source;
  const Slot slot = sweep->results[0];
  const int count = march->cells * range.components;
  for (int first = block.thread; first < count; first += batch * block.threads) {
    Real values[batch] = {0};
    int places[batch] = {0};
    TRIGA_FOR_EACH (k, batch) {
      if (first + k * block.threads < count) {
        const Cell cell = element_of(range, first + k * block.threads, true);
        places[k] = slot.at + cell.component * slot.pitch + cell.at;
        values[k] = from[in_buffer(tile, nearest_in(source, cell))];
      }
    }
    TRIGA_FOR_EACH (k, batch) {
      if (first + k * block.threads < count) march->window[places[k]] = values[k];
    }
  }
}

TRIGA_GENERIC TRIGA_FUNCTION void store_planes(Block block, const TRIGA_MARCH march,
                                               TRIGA_OF_REAL(Buffers) buffers) {
  TRIGA_SHARED const Sweep* sweep = march->sweep;
  TRIGA_GLOBAL Real* to = sweep->buffer == result_buffer ? buffers.result : buffers.scratch;
  const TileLayout tile = march->schedule->tile;
  to += (long)sweep->first_component * tile.size;
  const Range range = range_of(march);
  const Slot slot = sweep->inputs[0];
  TRIGA_FOR_THREADS(index, block, march->cells * range.components) {
    const Cell cell = element_of(range, index, true);
    to[in_buffer(tile, cell)] = march->window[slot.at + cell.component * slot.pitch + cell.at];
  }
}

/// Copies a field's outermost cells outwards. The planes before its first wait for that one.
TRIGA_GENERIC TRIGA_FUNCTION void extend_planes(Block block, TRIGA_MARCH march) {
  TRIGA_SHARED const Sweep* sweep = march->sweep;
  TRIGA_SHARED const Bounds* source = &sweep->source;
  const int newest = march->position + sweep->lead;
  const int end = newest + march->schedule->thickness;
  bool is_within = newest > source->begin[0] && end <= source->end[0];
  for (int axis = 1; axis < 3; ++axis)
    is_within &=
        sweep->cells.begin[axis] >= source->begin[axis] && sweep->cells.end[axis] <= source->end[axis];
  if (is_within || end <= source->begin[0]) return;
  if (newest <= source->begin[0]) take_planes(march, march->position + sweep->trail);
  const Range range = range_of(march);
  TRIGA_FOR_THREADS(index, block, march->cells * range.components) {
    const Cell cell = element_of(range, index, true);
    const Cell inside = nearest_in(*source, cell);
    const int nearest = in_window(march, most_of(inside.plane, newest - 1), inside.row, inside.column);
    TRIGA_SHARED Real* field =
        march->window + (sweep->results[0].at + cell.component * sweep->results[0].pitch);
    if (nearest != cell.at) field[cell.at] = field[nearest];
  }
}

/// Goes to the next position. Fields that have used up their slack are moved back to the window's start.
TRIGA_GENERIC TRIGA_FUNCTION void slide(Block block, TRIGA_MARCH march) {
  TRIGA_SHARED const Schedule* schedule = march->schedule;
  const int step = schedule->thickness * schedule->plane;
  march->position += schedule->thickness;
  march->slid += step;
  if (march->slid <= schedule->slack) return;
  TRIGA_SHARED Real* fields = march->window + schedule->start;
  const int kept = schedule->elements - step;
  // Each thread moves a chain of elements that overwrite only one another.
  TRIGA_FOR_THREADS(first, block, march->slid) {
    TRIGA_UNROLL
    for (int at = first; at < kept; at += march->slid) fields[at] = fields[at + march->slid];
  }
  march->slid = 0;
  block_barrier();
}

/// Loads, extends and stores planes until one of the solver's stages is due. Returns false at the patch's
/// end.
TRIGA_GENERIC TRIGA_FUNCTION bool next_stage(Block block, TRIGA_MARCH march, TRIGA_OF_REAL(Buffers) buffers) {
  for (;;) {
    if (++march->sweep == sweeps_of(march->schedule) + march->schedule->sweeps) {
      if (march->position + march->schedule->thickness >= march->schedule->end) return false;
      block_barrier();
      slide(block, march);
      march->sweep = sweeps_of(march->schedule);
    }
    take_planes(march, march->position + march->sweep->lead);
    if (march->sweep->waits != 0) block_barrier();
    const int action = march->sweep->action;
    if (action == action_compute) return true;
    if (action == action_load) load_planes(block, march, buffers);
    if (action == action_extend) extend_planes(block, march);
    if (action == action_store) store_planes(block, march, buffers);
  }
}

}  // namespace triga::stencil
// NOLINTEND(modernize-avoid-c-arrays)
