#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "apps/gemm/checkpoint/regions.hpp"
#include "apps/gemm/matrix.hpp"
#include "runtime/fingerprint.hpp"
#include "runtime/sealed_file.hpp"

// One file of a checkpoint: the numbers of some regions of the result.

namespace triga::gemm {

/// The product that a run computes.
struct Product {
  Fingerprint fingerprint;
  Precision precision = Precision::float64;
  /// Whether the run's blocks are those of the result's transpose, as some outputs want it.
  bool is_transposed = false;
  Block whole;
  std::int64_t terms = 0;
  /// Whether the precision holds alpha and beta. Format 1 saved wrong numbers if not.
  bool holds_factors = true;
};

/// Whether that is what the file holds, or held before it was damaged.
bool is_part_file(const std::filesystem::path& path);

class PartWriter {
 public:
  PartWriter(const std::filesystem::path& path, const Product& product, std::vector<Region> regions);

  /// `fill` gives a block of region `index`, column by column. Threads may write different regions.
  void write(std::size_t index, const std::function<void(const Block&, std::span<char>)>& fill);
  void commit() { file_.commit(); }

 private:
  SealedWriter file_;
  Precision precision_;
  std::vector<Region> regions_;
};

/// A region that passed its checksums, with its block as this run sees it.
struct SavedRegion {
  Region region;
  std::size_t file = 0;
  std::size_t index = 0;
};

/// Reads a whole file, warns of any damage and returns what is sound. Throws `InputError` if it is of
/// another product.
std::vector<SavedRegion> inspect_part(const std::filesystem::path& path, std::size_t file,
                                      const Product& product);

/// The whole result, of which only these regions may be read.
Matrix saved_matrix(std::vector<std::filesystem::path> files, std::vector<SavedRegion> regions,
                    const Product& product);

}  // namespace triga::gemm
