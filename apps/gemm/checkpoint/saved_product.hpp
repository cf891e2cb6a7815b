#pragma once

#include "apps/gemm/checkpoint/part_file.hpp"
#include "apps/gemm/multiply.hpp"
#include "runtime/checkpoint/checkpoint_directory.hpp"

namespace triga::gemm {

/// The checkpoint of a product: files that each hold some regions, from any number of runs and ranks.
class SavedProduct {
 public:
  /// Collective. Reads the inputs and all that is saved, to check them. `operands` are as the run computes
  /// them. Throws `InputError` if the folder cannot be written, or holds the checkpoint of another problem.
  SavedProduct(Workspace& workspace, const Problem& problem, const Operands& operands, bool is_transposed);

  [[nodiscard]] const Product& product() const { return product_; }
  /// How much of the work earlier runs have done, from 0 to 1.
  [[nodiscard]] double share_done() const;
  /// Collective. What this rank is to compute or copy, if `share` is its block in a run from the start.
  [[nodiscard]] std::vector<Region> regions_for(const Block& share) const;
  /// The saved numbers of the regions that have `terms` terms.
  [[nodiscard]] Matrix saved(std::int64_t terms) const;

  /// A name that no other rank or run uses.
  [[nodiscard]] std::filesystem::path file_name(std::int64_t serial) const;
  /// For when the result is safe.
  void clear() const;

 private:
  void load();

  Ranks& ranks_;
  CheckpointDirectory directory_;
  Product product_;
  std::vector<std::filesystem::path> files_;
  std::vector<SavedRegion> saved_;
  std::vector<Region> regions_;
};

}  // namespace triga::gemm
