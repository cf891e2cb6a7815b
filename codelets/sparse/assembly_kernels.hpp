#pragma once

#include "runtime/kernel/language.hpp"

// These bring numbers from the host into tiles.
namespace triga::sparse {

/// Adds a packed share of a front to a tile, which it may clear first. There is an item for each column.
///
/// The share is all doubles, so that it takes one copy. It begins with where each column's runs start in it,
/// and where the last ones end. A run is three numbers: where its rows are, where its values are, and their
/// count. No row comes twice in a run.
TRIGA_FUNCTION void unpack_column(Block block, TRIGA_UPDATE(double) tile, int height,
                                  TRIGA_READ(double) share, int clears) {
  TRIGA_GLOBAL double* column = tile + block.item * height;
  TRIGA_FOR_THREADS(i, block, clears != 0 ? height : 0) column[i] = 0;
  const int end = (int)share[block.item + 1];
  for (int run = (int)share[block.item]; run < end; run += 3) {
    const int rows = (int)share[run];
    const int values = (int)share[run + 1];
    const int count = (int)share[run + 2];
    block_barrier();
    TRIGA_FOR_THREADS(i, block, count) column[(int)share[rows + i]] += share[values + i];
  }
}
TRIGA_KERNEL(front_unpack, unpack_column);

/// piece(i, j) = whole(places[first + i], j)
TRIGA_FUNCTION void pick_entry(int at, TRIGA_WRITE(double) piece, int rows, TRIGA_READ(double) whole,
                               int whole_rows, TRIGA_READ(int) places, int first) {
  piece[at] = whole[places[first + at % rows] + at / rows * whole_rows];
}
TRIGA_KERNEL(front_pick, pick_entry);

/// whole(places[first + i], j) = piece(i, j), with an item for each entry of the piece.
TRIGA_FUNCTION void put_entry(int at, TRIGA_READ(double) piece, int rows, TRIGA_UPDATE(double) whole,
                              int whole_rows, TRIGA_READ(int) places, int first) {
  whole[places[first + at % rows] + at / rows * whole_rows] = piece[at];
}
TRIGA_KERNEL(front_put, put_entry);

}  // namespace triga::sparse
