#pragma once

#include <span>

#include "apps/formats/numpy/memory_array.hpp"
#include "apps/gemm/multiply.hpp"

// Products of matrices that are in the caller's memory.

namespace triga::gemm {

/// Tasks read it where it lies. Throws `InputError` unless it has two axes.
Matrix view_matrix(const formats::MemoryArray& array);

/// Writes alpha A B + beta C to `result`, in the operands' precision. That may be the memory of C, if it is
/// in the same order. Each rank writes only its share. Throws `InputError` if the sizes do not match.
Outcome multiply_into(Runtime& runtime, Operands operands, double alpha, double beta, std::span<char> result,
                      bool fortran_order);

}  // namespace triga::gemm
