#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "apps/mdp/iteration/bellman.hpp"
#include "apps/mdp/iteration/journal.hpp"
#include "runtime/reduction.hpp"

namespace triga::mdp {

/// Each move of the origin gains up to 16 digits, and the origin itself holds no more than that.
inline constexpr int most_origin_moves = 3;

/// How the last sweep changed the values.
struct Residual {
  double least = 0;
  double greatest = 0;
  /// Of the values before and after.
  double magnitude = 0;
  /// How far rounding may have moved any new value or its change.
  double rounding = 0;

  [[nodiscard]] double size() const { return std::max(-least, greatest); }
};

/// The current values and policy, and the sweeps that move them. All calls are collective, and only
/// `residual` and the copies to the host wait for tasks. Between two sweeps, tiles may move to another rank;
/// the copies to and from the host keep to the share that this rank began with. While a journal is
/// replayed, only the counts move.
class Iterate {
 public:
  /// `expected_sweeps` may be 0 if it is not known.
  Iterate(Bellman& bellman, double start, std::int64_t expected_sweeps = 0, Journal* journal = nullptr);
  /// Its balancer refers to it.
  Iterate(const Iterate&) = delete;
  Iterate& operator=(const Iterate&) = delete;

  /// Sweeps over all choices; the last one sets the policy. Unless `residual` comes next, they need
  /// not be `measured`.
  void improve(std::int64_t sweeps, bool measured = true);
  /// Sweeps over the policy's choices.
  void follow(std::int64_t sweeps);
  /// So many are submitted together. Fewer in a call take more tasks for each.
  [[nodiscard]] std::int64_t sweeps_at_once() const;
  /// Throws `Error` if the values have overflowed.
  Residual residual();

  void shift(double amount);
  /// Moves the values into the origin, and goes on from zero: see `Bellman::measure_from`.
  void move_origin(double magnitude);
  /// Bounds the size of the origin's entries.
  [[nodiscard]] double origin_magnitude() const { return origin_magnitude_; }

  [[nodiscard]] std::vector<double> values_on_host() const;
  [[nodiscard]] std::vector<std::int32_t> policy_on_host() const;
  void assign_values(std::vector<double> values);
  /// What this rank's share of `values` means in the model: with the origin added, and the model's own sign.
  [[nodiscard]] std::vector<double> in_model_terms(std::vector<double> values) const;

  /// For a checkpoint: a vector on the tiles, or one on the host.
  void keep(CheckpointState& state, const std::string& name, GatheredVector& vector) const;
  template <class T>
  void keep(CheckpointState& state, const std::string& name, std::vector<T>& share) const {
    state.keep(name, std::span(share), {{first_tiling_.share(), {0, 1}, {0, 1}}});
  }

  [[nodiscard]] Journal& journal() const { return journal_; }
  [[nodiscard]] const Tiling& first_tiling() const { return first_tiling_; }
  [[nodiscard]] IndexRange first_share() const { return first_tiling_.share(); }
  [[nodiscard]] Bellman& bellman() const { return bellman_; }
  /// The caller may change them.
  GatheredVector& values() {
    is_as_swept_ = false;
    return vectors_.at(current_);
  }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] std::int64_t improvements() const { return improvements_; }
  [[nodiscard]] std::int64_t sweeps() const { return sweeps_; }
  /// These two count the sweeps that others make.
  void count_sweeps(std::int64_t more) { sweeps_ += more; }
  void count_improvements(std::int64_t more) { improvements_ += more; }

 private:
  GatheredVector& previous() { return vectors_.at(1 - current_); }
  void advance(Sweeps sweeps);
  [[nodiscard]] Change compare_by_tile();
  [[nodiscard]] Journal::Numbers compare();
  void keep_all(CheckpointState& state);
  void migrate(std::span<const double> speeds);
  template <class T, class Vector>
  [[nodiscard]] std::vector<T> on_host(const Vector& vector) const;

  Bellman& bellman_;
  Runtime& runtime_;
  std::array<GatheredVector, 2> vectors_;
  std::size_t current_ = 0;
  /// Nothing has changed the values since the last sweep.
  bool is_as_swept_ = false;
  Policy policy_;
  Reduction comparison_;
  std::optional<GatheredVector> origin_;
  bool has_origin_ = false;
  double origin_magnitude_ = 0;
  std::int64_t improvements_ = 0;
  std::int64_t sweeps_ = 0;
  std::int64_t expected_sweeps_;
  Tiling first_tiling_;
  bool has_migrated_ = false;
  Balancer balancer_;
  Journal no_journal_;
  Journal& journal_;
  Journal::Scope kept_;
};

}  // namespace triga::mdp
