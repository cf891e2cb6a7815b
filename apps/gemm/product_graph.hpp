#pragma once

#include <cmath>

#include "apps/gemm/checkpoint/saver.hpp"
#include "apps/gemm/multiply.hpp"
#include "apps/gemm/range.hpp"
#include "apps/gemm/tile_ring.hpp"
#include "apps/gemm/transfers.hpp"
#include "codelets/dense/gemm.hpp"
#include "runtime/homes.hpp"

namespace triga::gemm {

/// The tasks that compute one rank's share of a product. Tiles of A and B keep the order of their files, and
/// BLAS transposes them.
template <class T>
class ProductGraph {
 public:
  ProductGraph(Runtime& runtime, Transfers& transfers, const Operands& operands, const Problem& problem,
               const Block& share, const Schedule& schedule, Saver* saver = nullptr)
      : runtime_(runtime),
        transfers_(transfers),
        operands_(operands),
        alpha_(problem.alpha),
        beta_(operands.c ? problem.beta : 0),
        share_(share),
        schedule_(schedule),
        tile_(schedule.tile),
        a_tiles_(runtime, schedule.a_slots, tile_.m * tile_.k),
        b_tiles_(runtime, schedule.b_slots, tile_.k * tile_.n),
        c_tiles_(runtime, schedule.c_slots, tile_.m * tile_.n),
        homes_(runtime, schedule.block_rows * schedule.block_columns,
               static_cast<double>(tile_.m * tile_.n) * sizeof(T)),
        saver_(saver),
        open_sums_(schedule.block_rows * schedule.block_columns) {}

  /// Returns the number of passes.
  std::int64_t submit() {
    const std::int64_t height = schedule_.block_rows * tile_.m;
    const std::int64_t width = schedule_.block_columns * tile_.n;
    const std::int64_t down = divide_up(share_.rows.size(), height);
    const std::int64_t across = divide_up(share_.columns.size(), width);
    const bool goes_down = schedule_.kept != Kept::a;
    for (std::int64_t index = 0; index < down * across && goes_on(); ++index) {
      const std::int64_t i = goes_down ? index % down : index / across;
      const std::int64_t j = goes_down ? index / down : index % across;
      // A fault in the text must not wait for the last pass to be found.
      if (index == (goes_down ? down : across)) operands_.prepare_all();
      const Block block{tile_of(share_.rows, i, height), tile_of(share_.columns, j, width)};
      if (index == 0 && down * across > 1) read_kept_panel(block);
      submit_block(block);
      if (i == down - 1 && goes_on()) transfers_.complete_columns(block.columns.end);
    }
    return passes_for({share_.rows.size(), share_.columns.size(), operands_.a.columns()}, elements_read_);
  }

 private:
  [[nodiscard]] bool goes_on() const {
    return !runtime_.ranks().has_failed() && (saver_ == nullptr || !saver_->has_stopped());
  }

  [[nodiscard]] bool has_finite_factors() const { return std::isfinite(alpha_) && std::isfinite(beta_); }

  /// Every later product needs all of it, so it is read in the order of its file before any of them starts.
  void read_kept_panel(const Block& block) {
    const IndexRange terms{0, operands_.a.columns()};
    if (schedule_.kept == Kept::a) read_ahead(operands_.a, a_tiles_, {block.rows, terms}, tile_.m, tile_.k);
    if (schedule_.kept == Kept::b)
      read_ahead(operands_.b, b_tiles_, {terms, block.columns}, tile_.k, tile_.n);
  }

  void read_ahead(const Matrix& matrix, TileRing<T>& ring, const Block& panel, std::int64_t height,
                  std::int64_t width) {
    const std::int64_t down = divide_up(panel.rows.size(), height);
    const std::int64_t across = divide_up(panel.columns.size(), width);
    for (std::int64_t index = 0; index < down * across; ++index) {
      const std::int64_t i = matrix.is_transposed ? index / across : index % down;
      const std::int64_t j = matrix.is_transposed ? index % across : index / down;
      fetch(matrix, ring, {tile_of(panel.rows, i, height), tile_of(panel.columns, j, width)});
    }
  }

  void submit_block(const Block& block) {
    const IndexRange terms{0, operands_.a.columns()};
    const std::int64_t steps = std::max<std::int64_t>(1, divide_up(terms.size(), tile_.k));
    for (std::int64_t step = 0; step < steps; ++step) {
      for (std::int64_t j = 0; j * tile_.n < block.columns.size(); ++j) {
        for (std::int64_t i = 0; i * tile_.m < block.rows.size(); ++i) {
          if (!goes_on()) return;
          const Block tile{tile_of(block.rows, i, tile_.m), tile_of(block.columns, j, tile_.n)};
          const Buffer<T> c = c_tiles_.place_for(tile).buffer;
          if (step == 0) homes_.settle(c, j * schedule_.block_rows + i);
          if (step == 0 && operands_.c) transfers_.load(*operands_.c, tile, false, c);
          terms.empty() ? submit_scaling(tile, c) : submit_product(tile, tile_of(terms, step, tile_.k), c);
          if (step == steps - 1) transfers_.store(tile, c, has_finite_factors() ? &operands_ : nullptr);
          done_ += static_cast<double>(tile.size()) / static_cast<double>(steps);
          transfers_.set_progress(done_ / static_cast<double>(share_.size()));
          if (saver_ == nullptr) continue;
          const std::int64_t summed = step == steps - 1 ? Region::untouched : (step + 1) * tile_.k;
          open_sums_[j * schedule_.block_rows + i] = {{tile, summed}, c};
          saver_->keep_pace<T>(2.0 * static_cast<double>(tile.size() * tile_.k), open_sums_);
        }
      }
    }
  }

  void submit_product(const Block& tile, IndexRange terms, const Buffer<T>& c) {
    const Buffer<T> a = fetch(operands_.a, a_tiles_, {tile.rows, terms});
    const Buffer<T> b = fetch(operands_.b, b_tiles_, {terms, tile.columns});
    const auto m = static_cast<int>(tile.rows.size());
    const auto n = static_cast<int>(tile.columns.size());
    const auto k = static_cast<int>(terms.size());
    const double beta = terms.begin == 0 ? beta_ : 1;
    if (needs_scaling<T>(alpha_, beta)) return submit_scaled_product(tile, terms, a, b, beta, c);
    const auto submit_with = [&](auto kernel, auto use_of_c) {
      runtime_.submit(kernel.over(dense::gemm_items(m, n, k)), read(a), read(b), use_of_c,
                      operands_.a.is_transposed, operands_.b.is_transposed, m, n, k, static_cast<T>(alpha_),
                      static_cast<T>(beta));
    };
    beta == 0 ? submit_with(dense::gemm<T, Access::write>, write(c)) : submit_with(dense::gemm<T>, update(c));
  }

  void submit_scaled_product(const Block& tile, IndexRange terms, const Buffer<T>& a, const Buffer<T>& b,
                             double beta, const Buffer<T>& c) {
    const auto multiply = [&operands = operands_, alpha = alpha_, tile, terms, beta](
                              std::span<const T> left, std::span<const T> right, std::span<T> sums) {
      const auto panel = [](const Matrix& matrix, const Block& block, std::span<const T> numbers) {
        return (matrix.is_transposed ? Panel<const T>::by_rows : Panel<const T>::by_columns)(block,
                                                                                             numbers.data());
      };
      multiply_scaled(alpha, panel(operands.a, {tile.rows, terms}, left),
                      panel(operands.b, {terms, tile.columns}, right), beta,
                      Panel<T>::by_columns(tile, sums.data()));
    };
    beta == 0 ? submit_on_host(runtime_, multiply, read(a), read(b), write(c))
              : submit_on_host(runtime_, multiply, read(a), read(b), update(c));
  }

  /// All that is left to do when the sums have no terms.
  void submit_scaling(const Block& tile, const Buffer<T>& c) {
    const auto scale = [tile, beta = beta_](std::span<T> numbers) {
      for (T& number : numbers.first(tile.size())) number = static_cast<T>(beta == 0 ? 0 : beta * number);
    };
    submit_on_host(runtime_, scale, update(c));
  }

  Buffer<T> fetch(const Matrix& matrix, TileRing<T>& ring, const Block& tile) {
    const auto [buffer, is_filled] = ring.place_for(tile);
    if (is_filled) return buffer;
    transfers_.load(matrix, tile, matrix.is_transposed, buffer);
    elements_read_ += static_cast<double>(tile.size());
    return buffer;
  }

  Runtime& runtime_;
  Transfers& transfers_;
  const Operands& operands_;
  double alpha_;
  double beta_;
  Block share_;
  Schedule schedule_;
  Shape tile_;
  TileRing<T> a_tiles_;
  TileRing<T> b_tiles_;
  TileRing<T> c_tiles_;
  /// Of the tiles of a block of C.
  Homes homes_;
  Saver* saver_;
  std::vector<OpenSum<T>> open_sums_;
  double elements_read_ = 0;
  double done_ = 0;
};

}  // namespace triga::gemm
