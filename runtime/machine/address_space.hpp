#pragma once

#include <cstdint>
#include <optional>
#include <string>

/// `ulimit -v` and `ulimit -d` count what is mapped, used or not: thread stacks, malloc's arenas and the
/// buffers of OpenBLAS as well as data.
namespace triga {

/// What OpenBLAS maps for its code, and for each thread that is inside it at once.
inline constexpr std::int64_t blas_library_bytes = std::int64_t{48} << 20;
inline constexpr std::int64_t blas_buffer_bytes = std::int64_t{129} << 20;
/// What an OpenCL driver maps when it is loaded, and again when it compiles. It crashes without.
inline constexpr std::int64_t opencl_compiler_bytes = std::int64_t{300} << 20;

struct AddressSpace {
  /// What this process may still map.
  std::int64_t left = 0;
  /// The tighter of the two, as in "ulimit -v 500000".
  std::string limit;

  /// Nothing if there is no limit.
  static std::optional<AddressSpace> measure();

  /// How many workers have room for their stacks beside the data.
  [[nodiscard]] int most_workers() const;
  /// How many of `workers` may be inside OpenBLAS at once.
  [[nodiscard]] int blas_callers(int workers) const;
  [[nodiscard]] int malloc_arenas() const;
  /// The bytes left for tiles beside all those. Throws `Error` if the workers cannot even start.
  [[nodiscard]] std::int64_t budget(int workers) const;
  /// Throws `Error`, which begins with `what`, unless `bytes` are left.
  void require(std::int64_t bytes, const std::string& what) const;
};

}  // namespace triga
