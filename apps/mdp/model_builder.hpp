#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "apps/mdp/model.hpp"
#include "apps/mdp/model_sink.hpp"
#include "runtime/engine/host_batch.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

/// Cuts the rows that it is given into tiles as they arrive. It checks that they are in order and in range;
/// checking the probabilities is left to the source, which can say where a bad one stands.
class ModelBuilder final : public ModelSink {
 public:
  explicit ModelBuilder(Runtime& runtime) : runtime_(runtime) {}

  IndexRange begin(const ModelShape& shape) override;
  /// For a sparse model that is to be shared out as `original` is.
  IndexRange begin_like(const Model& original);
  void add_choice(std::int64_t state, const Choice& choice) override;
  void add_share(IndexRange share, const AddChoices& add) override;
  void add_block(const DenseBlock& block) override;
  void set_rewards(std::span<const double> rewards) override;

  /// Collective.
  Model finish(ModelInfo info = {});

 private:
  IndexRange begin(const ModelShape& shape, Tiling tiling);
  /// A dry run needs only the size of a dense model.
  [[nodiscard]] bool skips_rows() const;
  void imagine_rows();
  void cut_dense_tiles(std::int64_t state_bytes);
  void open_state(std::int64_t state);
  void close_state();
  void seal_tile();
  void close_tile();
  /// Makes a builder without tiles stage the one of `states`, in any thread.
  void stage_tile(IndexRange states, const AddChoices& add);
  /// A task of `batch` empties `stage`.
  void adopt_tile(ModelBuilder& stage, HostBatch& batch);
  void copy_rows(const DenseBlock& block, std::size_t tile, IndexRange states);
  void count_row(double sum, double excess, std::int64_t length, double reward, double correction);

  Runtime& runtime_;
  Model model_;
  /// Of each tile. The last stands for any further ones.
  std::vector<std::int64_t> tile_bytes_;
  bool has_weighted_rewards_ = false;
  double state_bytes_ = 0;

  /// The sparse tile that is being filled, and its last state.
  std::int64_t state_ = -1;
  std::vector<std::int32_t> first_choice_;
  std::vector<std::int32_t> first_transition_;
  std::vector<std::int32_t> successor_;
  std::vector<double> probability_;
  std::vector<double> reward_;
  /// As in `Tile`, once it is sealed.
  std::array<std::vector<std::int32_t>, 2> groups_;
  bool has_names_ = false;

  /// Of a dense model's rows; NaN for a row that came in pieces.
  std::vector<double> row_sums_;
  std::vector<double> row_excesses_;
  std::vector<bool> tile_started_;
};

}  // namespace triga::mdp
