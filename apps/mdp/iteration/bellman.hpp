#pragma once

#include <cstdint>
#include <memory>

#include "apps/mdp/iteration/dense_parts.hpp"
#include "apps/mdp/iteration/in_place_sweeps.hpp"
#include "apps/mdp/iteration/migration.hpp"
#include "apps/mdp/iteration/sliced_rows.hpp"
#include "apps/mdp/model.hpp"
#include "apps/mdp/row_sum.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/homes.hpp"

namespace triga::mdp {

/// Bounds on the discount times a row's sum: the share of a constant that a sweep passes on.
struct ContractionBounds {
  double least = 0;
  double greatest = 0;
};

/// A model's sweeps, as tasks. They always maximise: to minimise, the rewards change sign. All bounds are for
/// the model whose rows sum to exactly 1, or are empty.
class Bellman {
 public:
  /// Collective.
  Bellman(Runtime& runtime, Model model, double discount, bool minimize);

  /// Sweeps from x to y, and back in turn. A backup is y = max over choices of r + discount P x, and sets the
  /// policy; other sweeps follow the policy of the last backup.
  void sweep(const Sweeps& sweeps, GatheredVector& x, GatheredVector& y, const Policy& policy);
  void follow(const TiledVector<double>& y, const Policy& policy, GatheredVector& x, Step step);
  /// Collective. What the last sweeps measured, if they were asked to and did so on their way.
  [[nodiscard]] std::optional<Change> measured_change() const;
  /// How many sweeps are best submitted together, if they should take no longer than about `seconds`.
  [[nodiscard]] std::int64_t sweeps_at_once(double seconds) const;

  void fill(GatheredVector& vector, double value);
  void shift(GatheredVector& vector, double amount);

  /// Adds `bonus` to every reward from now on.
  void set_bonus(double bonus) { bonus_ = bonus; }
  /// From now on the values are measured from `origin`, whose entries are at most `magnitude` in size. What
  /// is left to find is then small, and so are its rounding errors.
  void measure_from(GatheredVector& origin, double magnitude);

  [[nodiscard]] Balancer::Load load() const;
  /// These two are collective. Vectors that were made before a migration no longer fit.
  [[nodiscard]] Migration plan_migration(std::span<const double> speeds) const;
  void migrate(const Migration& migration);

  /// Bounds the rounding error of one entry of a backup, if no entry of x or y exceeds `magnitude` in size.
  [[nodiscard]] double rounding(double magnitude) const;
  [[nodiscard]] ContractionBounds contraction() const;
  /// The same before the rows were normalised.
  [[nodiscard]] ContractionBounds given_contraction() const;

  /// The tiles that this rank has now, with the rewards to maximise. The summary has the model's own signs.
  [[nodiscard]] Model model() const;
  [[nodiscard]] const ModelSummary& summary() const { return model_.summary; }
  [[nodiscard]] bool is_dense() const { return model_.dense_actions > 0; }
  [[nodiscard]] double discount() const { return discount_; }
  [[nodiscard]] bool minimizes() const { return minimize_; }
  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] const Tiling& tiling() const { return plan_->tiling(); }
  [[nodiscard]] GatheredVector make_vector() const { return {runtime_, plan_}; }
  [[nodiscard]] Policy make_policy() const;

 private:
  /// Padded copies of the tiles that are worth it, made once enough sweeps have gone by to pay for them.
  struct Copies {
    std::vector<std::optional<SlicedRows>> tiles;
    bool is_current = false;
    std::int64_t sweeps = 0;

    /// Counts more sweeps, and returns whether they should use copies.
    bool are_due(std::int64_t more) { return (sweeps += more) > sweeps_before_copying; }
    [[nodiscard]] const SlicedRows* of(std::size_t tile) const {
      return is_current && tiles[tile] ? &*tiles[tile] : nullptr;
    }
  };

  void settle_tiles();
  /// Collective.
  void pin_tiles();
  void back_up_by_tile(const TiledVector<double>& y, const TiledVector<std::int32_t>& policy,
                       GatheredVector& x);
  void back_up_dense(std::size_t tile, const Buffer<double>& y, const Buffer<std::int32_t>& policy,
                     const Buffer<double>& x);
  /// Counts a sweep, and brings the copies up to date if they are due.
  void refresh(Copies& copies, bool only_policy, const TiledVector<std::int32_t>& policy);
  /// The tile to submit at `position`. Each sweep starts where the last ended, on tiles that are still
  /// cached.
  [[nodiscard]] std::size_t tile_at(std::size_t position) const;
  /// Roundings on the way from a row's first product to its sum.
  [[nodiscard]] double sum_depth() const;

  Runtime& runtime_;
  Model model_;
  std::shared_ptr<const GatherPlan> plan_;
  /// The model's rewards, or their shaped form.
  std::vector<Buffer<double>> rewards_;
  Homes homes_;
  /// Of the dense tiles that have been on a GPU, and need them there.
  std::vector<std::optional<DenseParts>> parts_;
  Copies all_rows_;
  Copies policy_rows_;
  /// Bytes that such copies may still take.
  std::int64_t allowance_ = 0;
  double discount_;
  bool minimize_;
  double bonus_ = 0;
  bool has_shaped_rewards_ = false;
  double shaping_error_ = 0;
  bool backwards_ = false;
  bool sweeps_in_place_;
  /// Takes over all sweeps if `sweeps_in_place_`.
  std::unique_ptr<InPlaceSweeps> in_place_;
};

}  // namespace triga::mdp
