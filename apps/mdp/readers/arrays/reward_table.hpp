#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/mdp/readers/arrays/model_array.hpp"
#include "apps/mdp/readers/arrays/sparse_rows.hpp"

namespace triga::mdp {

/// R[state, action] of a binary model, read for a run of states at a time. By default it is all zeros.
class RewardTable {
 public:
  RewardTable() = default;
  /// From R[S, A] or R[S]; nothing for any other shape. With `allow_flat`, R[S * A] will do too.
  static std::optional<RewardTable> from_array(const formats::NumberArray& array, std::int64_t states,
                                               std::int64_t actions, bool allow_flat);
  /// From R[A * S], in which an action's rewards lie side by side.
  static RewardTable from_stacked_actions(const formats::NumberArray& array, std::int64_t states,
                                          std::int64_t actions);
  /// From an S by A matrix whose absent entries are 0.
  static RewardTable from_sparse(const SparseMatrix& matrix);
  /// From a reward on each transition, weighted by probability.
  static RewardTable from_transitions(ModelArray rewards, ModelArray probabilities);

  /// See `ModelShape::has_weighted_rewards`.
  [[nodiscard]] bool is_weighted() const { return is_weighted_; }
  void mark_as_weighted() { is_weighted_ = true; }
  /// Makes the finite rewards 0. The infinite ones still tell which actions are forbidden.
  void keep_only_forbidden() { only_forbidden_ = true; }
  /// Each call's `states` must follow on from the last one's. Throws `InputError` for NaN, and for a state
  /// with no allowed action.
  std::vector<double> read(IndexRange states, std::int64_t actions);

 private:
  /// Adds to zeros.
  using Fill = std::function<void(IndexRange states, std::span<double> rewards)>;

  RewardTable(std::string name, Fill fill);

  std::string name_;
  Fill fill_;
  bool only_forbidden_ = false;
  bool is_weighted_ = false;
};

}  // namespace triga::mdp
