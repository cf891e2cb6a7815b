#pragma once

#include <filesystem>
#include <string_view>
#include <variant>

#include "apps/formats/numpy/number_array.hpp"
#include "apps/mdp/readers/arrays/sparse_rows.hpp"

namespace triga::mdp {

/// A sparse matrix; or a dense matrix or a vector, as an array of two dimensions or one.
using PetscObject = std::variant<SparseMatrix, formats::NumberArray>;

bool starts_like_petsc(std::string_view first_bytes);

/// Opens a PETSc binary file with indices of 32 or 64 bits. Its size must be what its header implies.
PetscObject open_petsc(const std::filesystem::path& path);

}  // namespace triga::mdp
