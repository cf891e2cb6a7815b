#pragma once

#include <span>

#include "codelets/sparse/elimination.hpp"
#include "runtime/kernel/language.hpp"

/// The factorisation of a square tile in place, on a core, CUDA or OpenCL. Pivots are chosen within the tile.
namespace triga::sparse {

extern const Codelet front_cholesky_codelet, front_lu_codelet, front_ldlt_codelet;

/// The parameters are the tile, its rows, and a report of `report_length` numbers. Give `.over(flops /
/// diagonal_flops_per_item + 1)`.
template <class... Results>
using DiagonalKernel = Kernel<TRIGA_UPDATE(double), int, TRIGA_WRITE(double), Results...>;
inline constexpr int report_length = 4;
inline constexpr int diagonal_flops_per_item = 1 << 16;

inline constexpr DiagonalKernel<> front_cholesky{&front_cholesky_codelet};
/// Also gives the order: row k of the factor is row `order[k]` of the tile. Columns stay in place.
inline constexpr DiagonalKernel<TRIGA_WRITE(int)> front_lu{&front_lu_codelet};
/// Also gives the order of the rows and columns, and D^-1 as `eliminate_ldlt` does.
inline constexpr DiagonalKernel<TRIGA_WRITE(int), TRIGA_WRITE(double)> front_ldlt{&front_ldlt_codelet};

/// With fewer pivots than `rows`, the factor is of no use.
Elimination read_report(std::span<const double> report, int rows);

}  // namespace triga::sparse
