#pragma once

#include <cstdint>
#include <memory>

#include "apps/mdp/iteration/dense_parts.hpp"
#include "apps/mdp/iteration/migration.hpp"
#include "apps/mdp/iteration/sliced_rows.hpp"
#include "apps/mdp/model.hpp"
#include "apps/mdp/row_sum.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/homes.hpp"

namespace triga::mdp {

using Policy = TiledVector<std::int32_t>;

/// Bounds on the discount times a row's sum: the share of a constant that a sweep passes on.
struct ContractionBounds {
  double least = 0;
  double greatest = 0;
};

/// A model's sweeps, as tasks. They always maximise: to minimise, the rewards change sign. All bounds are for
/// the model whose rows sum to exactly 1, or are empty.
class Bellman {
 public:
  /// The coefficients of y = keep x + scale discount P x + earn r, for the P and r of a policy.
  struct Step {
    double keep = 0;
    double scale = 1;
    double earn = 1;
  };

  /// Collective.
  Bellman(Runtime& runtime, Model model, double discount, bool minimize);

  /// y = max over choices of r + discount P x, and the choices that attain it.
  void backup(const TiledVector<double>& y, const Policy& policy, GatheredVector& x);
  /// `policy` is that of the last backup.
  void follow(const TiledVector<double>& y, const Policy& policy, GatheredVector& x, Step step);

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

 private:
  /// Padded copies of the tiles that are worth it, made once enough sweeps have gone by to pay for them.
  struct Copies {
    std::vector<std::optional<SlicedRows>> tiles;
    bool is_current = false;
    std::int64_t sweeps = 0;

    [[nodiscard]] const SlicedRows* of(std::size_t tile) const {
      return is_current && tiles[tile] ? &*tiles[tile] : nullptr;
    }
  };

  void settle_tiles();
  void back_up_dense(std::size_t tile, const Buffer<double>& y, const Buffer<std::int32_t>& policy,
                     const Buffer<double>& x);
  /// Counts a sweep, and brings the copies up to date if they are due.
  void refresh(Copies& copies, bool only_policy, const Policy& policy);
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
};

}  // namespace triga::mdp
