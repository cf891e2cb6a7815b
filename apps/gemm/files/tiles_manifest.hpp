#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gemm/block.hpp"

namespace triga::gemm {

/// Says which .npy file of a .tiles folder holds which block. The blocks cover the matrix exactly once.
struct TilesManifest {
  static constexpr std::string_view file_name = "manifest.txt";
  static constexpr std::int64_t version = 1;

  struct Slice {
    Block block;
    std::string file;
  };

  Block whole;
  std::vector<Slice> slices;

  /// Throws `InputError`.
  static TilesManifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;
};

}  // namespace triga::gemm
