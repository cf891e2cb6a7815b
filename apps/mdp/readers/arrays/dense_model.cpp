#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "apps/mdp/readers/arrays/matrix_models.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

/// Independent partial sums let the compiler use vector registers.
double sum_of(std::span<const double> values) {
  std::array<double, 8> lanes{};
  std::size_t index = 0;
  for (; index + lanes.size() <= values.size(); index += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += values[index + lane];
  }
  for (; index < values.size(); ++index) lanes[0] += values[index];
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

bool any_sign_bit(std::span<const double> values) {
  std::int64_t bits = 0;
  for (const double value : values) bits |= std::bit_cast<std::int64_t>(value);
  return bits < 0;
}

/// Checks the kept rows of a dense model as their pieces come by, and blanks the forbidden ones.
class DenseRowChecker {
 public:
  DenseRowChecker(const ModelArray& array, IndexRange kept, std::span<const double> rewards,
                  EmptyRows empty_rows)
      : array_(array), kept_(kept), rewards_(rewards), empty_rows_(empty_rows), sums_(rewards.size()) {}

  void check(const BoxValues& piece) {
    const IndexRange successors = piece.box[successor_axis];
    for_each_row(piece.box, [&](std::int64_t action, std::int64_t state) {
      if (!is_forbidden(action, state)) return;
      for (std::int64_t successor = successors.begin; successor < successors.end; ++successor) {
        piece.at(action, state, successor) = 0;
      }
    });
    const bool is_suspect = add_to_sums(piece) || any_sign_bit(piece.values);
    if (is_suspect) check_elements(piece);
    if (successors.end < array_.extent(successor_axis)) return;
    for_each_row(piece.box, [&](std::int64_t action, std::int64_t state) {
      const double sum = sums_[row(action, state)];
      if (is_one(sum) || is_forbidden(action, state) || (sum == 0 && empty_rows_ == EmptyRows::allowed))
        return;
      array_.array().fail(fmt::format("{}: {}", describe_choice(state, action), describe_bad_sum(sum)));
    });
  }

 private:
  template <typename Visitor>
  static void for_each_row(const Box& box, Visitor visit) {
    for (std::int64_t state = box[state_axis].begin; state < box[state_axis].end; ++state) {
      for (std::int64_t action = box[action_axis].begin; action < box[action_axis].end; ++action)
        visit(action, state);
    }
  }

  [[nodiscard]] std::int64_t row(std::int64_t action, std::int64_t state) const {
    return (state - kept_.begin) * array_.extent(action_axis) + action;
  }

  [[nodiscard]] bool is_forbidden(std::int64_t action, std::int64_t state) const {
    return std::isinf(rewards_[row(action, state)]);
  }

  /// Returns whether a sum has become too large or NaN.
  bool add_to_sums(const BoxValues& piece) {
    const IndexRange successors = piece.box[successor_axis];
    const std::int64_t stride = piece.strides[successor_axis];
    bool is_suspect = false;
    for_each_row(piece.box, [&](std::int64_t action, std::int64_t state) {
      const double* const first = &piece.at(action, state, successors.begin);
      double sum = sums_[row(action, state)];
      if (stride == 1) {
        sum += sum_of({first, first + successors.size()});
      } else {
        for (std::int64_t index = 0; index < successors.size(); ++index) sum += first[index * stride];
      }
      sums_[row(action, state)] = sum;
      is_suspect = is_suspect || !is_probability(sum);
    });
    return is_suspect;
  }

  void check_elements(const BoxValues& piece) const {
    for_each_element(piece.box, array_.order(),
                     [&](std::int64_t action, std::int64_t state, std::int64_t successor) {
                       const double probability = piece.at(action, state, successor);
                       if (is_probability(probability)) return;
                       array_.array().fail(fmt::format("{}, successor {}: {}", describe_choice(state, action),
                                                       successor, describe_bad_probability(probability)));
                     });
  }

  const ModelArray& array_;
  IndexRange kept_;
  std::span<const double> rewards_;
  EmptyRows empty_rows_;
  std::vector<double> sums_;
};

}  // namespace

void pass_dense_model(ModelArray probabilities, RewardTable rewards, EmptyRows empty_rows, ModelSink& sink) {
  const std::int64_t actions = probabilities.extent(action_axis);
  if (actions > max_states) probabilities.array().fail(fmt::format("{} actions are too many", actions));
  const IndexRange kept = sink.begin({.states = probabilities.extent(state_axis),
                                      .transitions = probabilities.array().size(),
                                      .dense_actions = static_cast<std::int32_t>(actions),
                                      .has_weighted_rewards = rewards.is_weighted()});
  const std::vector<double> kept_rewards = rewards.read(kept, actions);
  DenseRowChecker checker(probabilities, kept, kept_rewards, empty_rows);
  for_each_box(
      probabilities.rows_of(kept), probabilities.order(), probabilities.preferred_box_size(),
      [&](const Box& box) {
        const BoxValues piece = probabilities.read(box);
        checker.check(piece);
        sink.add_block({box[action_axis], box[state_axis], box[successor_axis], piece.values, piece.strides});
      });
  sink.set_rewards(kept_rewards);
}

}  // namespace triga::mdp
