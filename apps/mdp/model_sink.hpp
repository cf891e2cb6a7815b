#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/support/index_range.hpp"

namespace triga::mdp {

/// Successors are stored in 32 bits.
inline constexpr std::int64_t max_states = std::numeric_limits<std::int32_t>::max();

/// How far a row of probabilities may miss 1; PRISM and the Cassandra tools allow the same. The solver
/// normalises it.
inline constexpr double row_sum_tolerance = 1e-5;

inline constexpr std::int32_t unnamed = -1;

struct ModelShape {
  std::int64_t states = 0;
  /// Of the whole model. It only guides the tile size, so an estimate will do.
  std::int64_t transitions = 0;
  /// The actions per state of a dense model, and 0 for a sparse one.
  std::int32_t dense_actions = 0;
  /// Every reward is a sum over its row's transitions, weighted by the probabilities as they are given.
  bool has_weighted_rewards = false;
};

/// One action in one state of a sparse model. An empty row earns its reward and stops.
struct Choice {
  /// In any order; a successor may repeat.
  std::span<const std::int32_t> successors;
  /// All above zero.
  std::span<const double> probabilities;
  /// The expected reward of the step. An infinite one, on an empty row, forbids the action.
  double reward = 0;
  /// An index into `ModelInfo::action_names`.
  std::int32_t name = unnamed;
  /// What normalising adds to `reward`, if the probabilities have weighted a part of it: see `correction_of`.
  double reward_correction = 0;
};

/// A box of a dense model's P[action, state, successor], in any memory order.
struct DenseBlock {
  IndexRange actions;
  IndexRange states;
  IndexRange successors;
  /// Starts at the box's first corner.
  std::span<const double> probabilities;
  /// In elements, along actions, states and successors.
  std::array<std::int64_t, 3> strides{};
};

/// Receives a model piece by piece, so that no reader holds a whole one.
class ModelSink {
 public:
  virtual ~ModelSink() = default;

  /// Comes first, once. Returns the states that this rank keeps, which may be none; pass on no others.
  virtual IndexRange begin(const ModelShape& shape) = 0;

  /// Sparse models: states ascend, and every kept state gets at least one choice, in the file's order.
  virtual void add_choice(std::int64_t state, const Choice& choice) = 0;

  /// Adds the choices of some states to the sink that it is given. Several threads may call it at once.
  using AddChoices = std::function<void(IndexRange states, ModelSink&)>;
  /// In place of all calls of `add_choice`, for states that can be made in any order and are about equally
  /// large.
  virtual void add_share(IndexRange share, const AddChoices& add) { add(share, *this); }

  /// Dense models: the blocks come in any order, and cover the kept states' rows exactly once.
  virtual void add_block(const DenseBlock& block) = 0;

  /// Dense models, last: R[state, action] of the kept states. A forbidden action's row must hold zeros.
  virtual void set_rewards(std::span<const double> rewards) = 0;
};

/// What a model says beside its transitions and rewards. It is the same on every rank.
struct ModelInfo {
  /// States and their probabilities at the start.
  std::vector<std::pair<std::int32_t, double>> initial{{0, 1.0}};
  /// The states that carry the label asked for, ascending.
  std::vector<std::int32_t> labelled;
  std::vector<std::string> action_names;
  /// One per state, or none.
  std::vector<std::string> state_names;
  std::optional<double> discount;
  /// The file holds costs.
  bool minimize = false;
  /// What the user should know to read the answer, such as that a POMDP's observations were ignored.
  std::vector<std::string> notes;
  /// Each choice's name is its action's number, which a policy gives in place of the choice's index.
  bool numbers_actions = false;
};

}  // namespace triga::mdp
