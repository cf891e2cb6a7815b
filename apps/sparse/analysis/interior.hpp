#pragma once

#include <fmt/core.h>

#include <optional>
#include <span>
#include <vector>

#include "apps/sparse/analysis/graph.hpp"
#include "apps/sparse/options.hpp"

namespace triga::sparse {

/// The block that is to be eliminated, and its unknowns' numbers in the whole.
class Interior {
 public:
  Interior(const SparseMatrix& whole, std::span<const Index> left_out)
      : unknowns(identity(whole.size)), whole_(whole) {
    if (left_out.empty()) return;
    for (const Index unknown : left_out) unknowns[unknown] = -1;
    std::erase(unknowns, -1);
    block_ = submatrix(whole, unknowns);
  }

  [[nodiscard]] const SparseMatrix& matrix() const { return block_ ? *block_ : whole_; }

  /// The interior's part of vectors for the whole.
  [[nodiscard]] std::vector<double> part_of(std::span<const double> vectors) const {
    std::vector<double> part;
    for (std::size_t first = 0; first < vectors.size(); first += whole_.size) {
      for (const Index unknown : unknowns) part.push_back(vectors[first + unknown]);
    }
    return part;
  }

  /// The reverse, with zeros outside the interior.
  [[nodiscard]] std::vector<double> whole_of(std::span<const double> part) const {
    std::vector<double> vectors;
    for (auto next = part.begin(); next != part.end();) {
      vectors.resize(vectors.size() + whole_.size);
      for (const Index unknown : unknowns) vectors[vectors.size() - whole_.size + unknown] = *next++;
    }
    return vectors;
  }

  [[noreturn]] void refuse(const char* axis, Index index, const char* cause) const {
    throw SingularMatrix(fmt::format("the {} is singular: {} {} {}", block_ ? "interior block" : "matrix",
                                     axis, unknowns[index] + 1, cause));
  }

  std::vector<Index> unknowns;

 private:
  const SparseMatrix& whole_;
  std::optional<SparseMatrix> block_;
};

}  // namespace triga::sparse
