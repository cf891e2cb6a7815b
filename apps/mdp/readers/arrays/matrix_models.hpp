#pragma once

#include "apps/mdp/readers/arrays/model_array.hpp"
#include "apps/mdp/readers/arrays/reward_table.hpp"
#include "apps/mdp/readers/arrays/sparse_rows.hpp"

namespace triga::mdp {

/// Whether an action that is not forbidden may have no successors, and so stop the process.
enum class EmptyRows { refused, allowed };

/// Both begin `sink` and pass it the states that it keeps, reading and checking no others.
void pass_dense_model(ModelArray probabilities, RewardTable rewards, EmptyRows empty_rows, ModelSink& sink);
/// The matrix has S * A rows, of which `s * A + a` is action `a` of state `s`, and S columns.
void pass_sparse_model(const SparseMatrix& probabilities, RewardTable rewards, EmptyRows empty_rows,
                       ModelSink& sink);
/// The same for one S by S matrix for each action, or for a single one as above.
void pass_sparse_actions(std::span<const SparseMatrix> matrices, RewardTable rewards, EmptyRows empty_rows,
                         ModelSink& sink);

}  // namespace triga::mdp
