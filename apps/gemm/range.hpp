#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "apps/gemm/multiply.hpp"

// Products whose factors or sums leave the range of their precision.

namespace triga::gemm {

/// Whether `T` holds all the digits of a factor.
template <class T>
bool holds(double factor);

/// BLAS takes alpha and beta as `T`, and applies alpha only after summing. So with an extreme alpha, the sums
/// may overflow or vanish although the result is in range.
template <class T>
bool needs_scaling(double alpha, double beta);

/// C = alpha A B + beta C, in double precision, with each row of A and column of B scaled by a power of two.
/// With a beta of 0, C is not read.
template <class T>
void multiply_scaled(double alpha, const Panel<const T>& a, const Panel<const T>& b, double beta,
                     const Panel<T>& c);

/// Throws `InputError` if the first infinity or NaN in a finished tile does not come from one in the
/// operands.
template <class T>
void refuse_overflow(const Operands& operands, const Block& tile, std::span<const T> numbers);

/// Notices a matrix that single precision loses whole. One whose smallest numbers alone vanish is only
/// rounded.
class UnderflowCheck {
 public:
  /// `numbers` are those that were read of `tile`. Any thread may call this.
  void add(const Matrix& matrix, const Block& tile, std::span<const float> numbers);
  /// Collective, when every task has run. Throws `InputError`.
  void finish(Ranks& ranks) const;

 private:
  enum class Largest : char { zero, subnormal, normal };

  std::mutex mutex_;
  /// By the name of the matrix.
  std::map<std::string, Largest> largest_;
};

}  // namespace triga::gemm
