#pragma once

#include <filesystem>
#include <memory>

#include "apps/solve/factorisation.hpp"
#include "apps/solve/sparse_types.hpp"
#include "apps/sparse/numeric/factor.hpp"

namespace triga::solve {

/// What a factor needs beside its matrix to solve, and to be made again with stricter pivoting.
struct FactorSetting {
  std::shared_ptr<const Analysis> analysis;
  Scaling scaling;
  Summary summary;
  std::uint8_t pivoting = 0;
  bool is_stale = false;
};

/// Throws `InputError` if factors cannot be written there, or would replace another kind of file.
void check_factor_path(const std::filesystem::path& path);

/// Collective. Rank 0 writes, and is sent the other ranks' parts a few megabytes at a time.
void write_factor_file(const Executor& executor, const std::filesystem::path& path,
                       const SparseMatrix& matrix, const Options& options, FactorSetting setting,
                       const Factor& factor);

/// Collective. Distributes the factor anew, and each rank reads its own part. Throws `InputError` if the file
/// is damaged, or is not for this matrix and these options.
Factor read_factor_file(const Executor& executor, const std::filesystem::path& path,
                        const SparseMatrix& matrix, const Options& options, FactorSetting& setting);

}  // namespace triga::solve
