#pragma once

#include <algorithm>

#include "apps/mdp/readers/arrays/matrix_models.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {

/// Drops the zeros of a row of `matrix`, or throws `InputError` for what is wrong with it.
Choice check_unusual_row(const SparseMatrix& matrix, const SparseRow& row, std::int64_t state,
                         std::int64_t action, EmptyRows empty_rows);

/// A row of `matrix` as a choice. That of a forbidden action is ignored, whatever it holds.
inline Choice checked_choice(const SparseMatrix& matrix, const SparseRow& row, std::int64_t state,
                             std::int64_t action, double reward, EmptyRows empty_rows) {
  if (std::isinf(reward)) return {.reward = reward};
  // The usual case is tested without a branch per entry: every entry valid and above zero.
  double sum = 0;
  double least = 1;
  std::uint32_t last_successor = 0;
  for (std::size_t entry = 0; entry < row.values.size(); ++entry) {
    sum += row.values[entry];
    least = std::min(least, row.values[entry]);
    last_successor = std::max(last_successor, static_cast<std::uint32_t>(row.columns[entry]));
  }
  Choice choice = is_one(sum) && least > 0 && last_successor < matrix.columns
                      ? Choice{row.columns, row.values}
                      : check_unusual_row(matrix, row, state, action, empty_rows);
  choice.reward = reward;
  return choice;
}

}  // namespace triga::mdp
