#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codelets/dense/host_blas.hpp"
#include "runtime/runtime.hpp"

/// Dense algebra as tasks on single tiles, each of which runs on a core, CUDA or OpenCL.
namespace triga::dense {

/// A matrix that lies column by column, without gaps, in a buffer. Neither extent is 0.
struct Tile {
  Buffer<double> buffer;
  int rows = 0;
  int columns = 0;
  /// The rank that holds it, or -1 if every rank has its own.
  int owner = -1;

  [[nodiscard]] View view(const double* elements) const {
    return {const_cast<double*>(elements), rows, columns};
  }
};

/// Collective unless `owner` is -1. The tile has no content yet.
Tile allocate_tile(Runtime& runtime, int rows, int columns, int owner = -1);

/// C = alpha op(A) op(B) + beta C. With beta = 0, C need have no content.
void submit_product(Runtime& runtime, double alpha, const Tile& a, bool transpose_a, const Tile& b,
                    bool transpose_b, double beta, const Tile& c);

/// That of such products, unless they are thin.
const Codelet& tile_product_codelet();

/// C = C - A B^T on and below the diagonal. What is above it may or may not be updated.
void submit_lower_update(Runtime& runtime, const Tile& a, const Tile& b, const Tile& c);

/// Replaces B by the solution of a triangular system.
void submit_triangular_solve(Runtime& runtime, Triangle form, const Tile& triangle, const Tile& b);

/// Where the rows, or the columns, of a tiled source go in a tiled target.
class IndexMap {
 public:
  /// A stretch of the source that lies within one of its tiles, and goes into one tile of the target.
  struct Piece {
    int source_tile, target_tile;
    /// Its first index, in the source and within the source's tile.
    int first, offset;
    int count;
    /// The first index of the target's tile.
    int origin;
  };

  /// No place comes twice. Cuts are the first index of each tile, and then the size.
  IndexMap(Runtime& runtime, std::span<const int> places, std::span<const int> source_cuts,
           std::span<const int> target_cuts);

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] const Buffer<int>& places() const { return places_; }

 private:
  Buffer<int> places_;
  std::vector<Piece> pieces_;
};

/// Adds the entries of `source` in one piece of rows and one of columns to their places in `target`.
void submit_extend_add(Runtime& runtime, const Tile& source, const IndexMap& row_map,
                       const IndexMap::Piece& rows, const IndexMap& column_map,
                       const IndexMap::Piece& columns, const Tile& target);

}  // namespace triga::dense
