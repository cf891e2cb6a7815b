#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "apps/sparse/sparse_matrix.hpp"
#include "runtime/error.hpp"

namespace triga::sparse {

enum class Method : std::uint8_t { automatic, lu, cholesky, ldlt };
inline constexpr std::array<std::string_view, 4> method_names{"auto", "lu", "cholesky", "ldlt"};

/// `dissection` takes its separators from level sets where these do as well as METIS; `metis` never does.
enum class Ordering : std::uint8_t { automatic, amd, dissection, metis };
inline constexpr std::array<std::string_view, 4> ordering_names{"auto", "amd", "dissection", "metis"};

constexpr std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

constexpr std::string_view name_of(Ordering ordering) {
  return ordering_names.at(static_cast<std::size_t>(ordering));
}

struct Options {
  /// `automatic` tries Cholesky on a symmetric matrix with a positive diagonal, takes LDL^T for any other
  /// symmetric one, and LU for the rest.
  Method method = Method::automatic;
  Ordering ordering = Ordering::automatic;
  /// A pivot is at least this part of the largest entry in its column; above 0 and at most 1.
  double pivot_threshold = 0.01;
  /// The normwise backward error that `solve` must reach.
  double tolerance = 1e-14;
  /// The most steps of iterative refinement in a solve. Few systems need more than two.
  int refinement_steps = 100;
  /// Go on with a matrix that is singular to working precision, as long as no pivot is zero, and with
  /// a solution that has no correct digits.
  bool accepts_ill_conditioned = false;
  /// Unknowns that are not eliminated. The others are the *interior*.
  std::vector<Index> schur_unknowns;
};

enum class Transpose : std::uint8_t { no, yes };

/// The matrix, or its interior block, has no inverse. The message names a row or a column, counted from 1.
class SingularMatrix : public Error {
 public:
  using Error::Error;
};

/// Cholesky was asked for by name, and met a pivot that is not positive.
class NotPositiveDefinite : public Error {
 public:
  using Error::Error;
};

}  // namespace triga::sparse
