#pragma once

#include <cstdint>
#include <filesystem>

namespace triga::reference {

/// An entry of A (`seed` 1) or B (2) in `triga gemm --example`: a whole number from -4 to 3.
constexpr int example_entry(int seed, std::int64_t row, std::int64_t column) {
  return static_cast<int>(static_cast<std::uint32_t>((row + seed) * (column + 7) + row) * 2654435761U >>
                          29U) -
         4;
}

/// Throws `Error` unless the .npy file holds exactly the product of those matrices.
void require_example_product(std::int64_t size, const std::filesystem::path& file);
/// Throws `Error` unless the .npy file holds `size` ones, to 10 digits.
void require_ones(std::int64_t size, const std::filesystem::path& file);

/// The bytes read and written in a second by a copy within the first GPU.
double copy_bandwidth(std::int64_t bytes);
/// The flops in a second of one `cublasDgemm` on the example's matrices, which lie on that GPU already.
double cublas_rate(std::int64_t size);

}  // namespace triga::reference
