#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "apps/solve/sparse_types.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::solve {

/// From a Matrix Market file of any layout. Throws `InputError`, also if the matrix is not square.
SparseMatrix read_sparse_matrix(const std::filesystem::path& path);

/// The columns of a Matrix Market or .npy file, one after the other. Throws `InputError` unless they have
/// `rows` entries each.
std::vector<double> read_vectors(const std::filesystem::path& path, Index rows);

/// Throws `InputError` unless `path` ends in .mtx, .mtx.gz or .npy.
void check_vectors_format(const std::filesystem::path& path);

/// Writes columns of `rows` entries each, in the format that the extension names, and commits the file.
void write_vectors(io::OutputFile& file, Index rows, std::span<const double> values);

}  // namespace triga::solve
