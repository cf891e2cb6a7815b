#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "codelets/advect/interleaved/row_loops.hpp"
#include "codelets/advect/plan.hpp"
#include "runtime/error.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/launcher.hpp"

namespace triga::advect {
namespace {

using namespace interleaved;

/// A step makes this many rows before the next takes them, so that the winds are still in the cache for it.
constexpr std::int64_t batch = 4;

/// A ring of the latest rows of some fields. Asking for a row makes it, and those before it.
struct Rows {
  using Make = std::function<void(std::int64_t row, double* fields)>;

  double* first;
  std::int64_t row_size;
  std::int64_t depth;
  /// A row outside these stands for the nearest.
  IndexRange kept;
  Make make;
  /// Unless it is set, the rows start with the first that is asked for.
  std::optional<std::int64_t> next;

  const double* operator()(std::int64_t row) {
    row = std::clamp(row, kept.begin, kept.end - 1);
    next = next.value_or(row);
    make_until(row + 1);
    return place_of(row);
  }

  void make_until(std::int64_t end) {
    for (; *next < std::min(end, kept.end); ++*next) make(*next, place_of(*next));
  }

  Around around(std::int64_t row) { return {(*this)(row - 1), (*this)(row), (*this)(row + 1)}; }

  [[nodiscard]] double* place_of(std::int64_t row) const {
    return first + static_cast<int>(row - kept.begin) % static_cast<int>(depth) * row_size;
  }
};

/// The column beyond an open edge.
struct OpenColumn {
  /// Its element in an interleaved row, and that of the grid's nearest cell.
  std::int64_t outside;
  std::int64_t nearest;
  /// In the tile's first row.
  const double* background;
};

/// Chains the rows of a tile's steps, and pulls the result's through them.
class Chain {
 public:
  Chain(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher)
      : work_(work),
        buffers_(buffers),
        tile_(work.tile()),
        row_{tile_.stride(0), tile_.stride(0) + 3 * margin, antidiffusion_flags(work, 2)},
        loops_(instruction_set() == InstructionSet::avx512 ? avx512_loops(row_) : avx2_loops(row_)),
        reach_(halo_for(work.scheme, 2, 1)),
        lag_(reach_ * work.steps + batch + 3) {
    constexpr std::int64_t cache_line = 64;
    constexpr std::int64_t most_per_step = 21 + batch;
    const std::size_t values =
        ((2 + weights_per_cell()) * lag_ + most_per_step * (work.steps + 1)) * row_.pitch;
    const std::size_t used = values * sizeof(double);
    std::size_t bytes = used + cache_line;
    auto* memory = launcher.scratch(bytes).as<double*>();
    void* aligned = memory;
    free_ = static_cast<double*>(std::align(cache_line, used, aligned, bytes)) + margin;
    end_ = free_ + values;
    find_edges();
  }

  void run() {
    const std::int64_t first_row = -reach_ * work_.steps;
    Rows& winds = add(2, lag_, [this](std::int64_t row, double* fields) {
      for (const int axis : {0, 1}) loops_->interleave(row_of(1 + axis, row), fields + axis * row_.pitch);
    });
    winds.next = first_row;
    Rows& weights = weigh(winds, first_row);
    find_rows_beyond();
    Rows* psi =
        &add(1, 4, [this](std::int64_t row, double* fields) { loops_->interleave(row_of(0, row), fields); });
    psi->kept = work_.inside[0];
    std::vector<Rows*> results;
    for (int step = 0; step < work_.steps; ++step) {
      Rows& moved = add_psi(is_damped() ? 2 : 1, 3, [this, &winds, psi](std::int64_t row, double* fields) {
        donate(*psi, winds, row, fields);
      });
      psi = work_.scheme.nonoscillatory ? &correct_within_bounds(*psi, moved, weights)
                                        : &correct(moved, weights);
      psi->next = std::max(work_.inside[0].begin, -lead_of(step));
      results.push_back(psi);
    }
    double* plain = take(1);
    for (std::int64_t first = -2 * lead_of(0); first < work_.shape[0]; first += batch) {
      const std::int64_t end = std::min(first + batch, work_.shape[0]);
      for (int step = 0; step < work_.steps; ++step) results[step]->make_until(end + lead_of(step));
      for (std::int64_t row = std::max<std::int64_t>(first, 0); row < end; ++row) {
        loops_->separate((*psi)(row), plain);
        std::copy_n(plain + work_.halo, work_.shape[1], row_of(work_.result_buffer(), row) + work_.halo);
      }
    }
  }

 private:
  /// How many rows the result of a step is ahead of the last one's.
  [[nodiscard]] std::int64_t lead_of(int step) const { return reach_ * (work_.steps - 1 - step); }

  [[nodiscard]] bool diverges() const { return (row_.flags & with_divergence) != 0; }
  [[nodiscard]] bool is_damped() const { return (row_.flags & with_damping) != 0; }
  [[nodiscard]] std::int64_t weights_per_cell() const {
    return 4 + (diverges() ? 2 : 0) + (is_damped() ? 4 : 0);
  }

  Rows& weigh(Rows& winds, std::int64_t first_row) {
    Rows::Make make = [this, &winds](std::int64_t row, double* fields) {
      loops_->weigh_winds(winds(row), winds(row + 1), fields);
    };
    if (diverges()) {
      Rows& divergence = add(2, 2, [this, &winds](std::int64_t row, double* fields) {
        loops_->find_divergence(winds(row), winds(row + 1), fields);
      });
      make = [this, &winds, &divergence](std::int64_t row, double* fields) {
        const double* own = divergence(row);
        loops_->weigh_divergent_winds(winds(row), winds(row + 1), own, divergence(row + 1), fields);
      };
    }
    Rows& weights = add(weights_per_cell(), lag_, std::move(make));
    weights.next = first_row;
    return weights;
  }

  /// The first pass. While it runs, the background stands beyond the open edges.
  void donate(Rows& psi, Rows& winds, std::int64_t row, double* result) {
    Around start = psi.around(row);
    if (is_damped()) loops_->find_roughness(start, result + row_.pitch);
    if (row == work_.inside[0].begin && rows_beyond_[0] != nullptr) start.below = rows_beyond_[0];
    if (row == work_.inside[0].end - 1 && rows_beyond_[1] != nullptr) start.above = rows_beyond_[1];
    if (open_columns_.empty()) return loops_->donate(start, winds(row), winds(row + 1), result);
    double* own = psi.place_of(row);
    for (const OpenColumn& column : open_columns_)
      own[column.outside] = column.background[row * tile_.stride(0)];
    loops_->join(own);
    loops_->donate(start, winds(row), winds(row + 1), result);
    for (const OpenColumn& column : open_columns_) own[column.outside] = own[column.nearest];
    loops_->join(own);
  }

  /// The second pass, row by row. It starts a row early, for the flux into the first.
  Rows& add_pass(
      const std::function<void(std::int64_t row, bool is_early, double* flux, double* result)>& pass) {
    double* flux = take(1);
    std::fill_n(flux - margin, row_.cells + margin, 0);
    return add_psi(1, batch + 2 * reach_,
                   [pass, flux, has_begun = false](std::int64_t row, double* fields) mutable {
                     if (!std::exchange(has_begun, true)) pass(row - 1, true, flux, fields);
                     pass(row, false, flux, fields);
                   });
  }

  /// Of the first row only the y fluxes are used, which need nothing below it.
  static Around around(Rows& psi, std::int64_t row, bool is_first) {
    return is_first ? Around{psi(row), psi(row), psi(row + 1)} : psi.around(row);
  }

  Rows& correct(Rows& moved, Rows& weights) {
    return add_pass([this, &moved, &weights](std::int64_t row, bool is_early, double* flux, double* result) {
      const Around psi = around(moved, row, is_early);
      loops_->correct(psi, weights(row), flux, result);
    });
  }

  Rows& correct_within_bounds(Rows& start, Rows& moved, Rows& weights) {
    Rows& fluxes =
        add(2, 2, [this, &moved, &weights, has_begun = false](std::int64_t row, double* fields) mutable {
          const Around psi = around(moved, row, !std::exchange(has_begun, true));
          loops_->find_fluxes(psi, weights(row), fields);
        });
    Rows& bounds = add(2, 2, [this, &start, &moved, &fluxes](std::int64_t row, double* fields) {
      const double* below = fluxes(row - 1);
      const double* own = fluxes(row);
      loops_->bound(moved.around(row), start.around(row), below, own, fields);
    });
    return add_pass(
        [this, &moved, &fluxes, &bounds](std::int64_t row, bool /*is_early*/, double* flux, double* result) {
          const double* own = bounds(row);
          const double* above = bounds(row + 1);
          loops_->correct_within(moved(row), fluxes(row), own, above, flux, result);
        });
  }

  double* take(std::int64_t rows) {
    if (rows * row_.pitch > end_ - free_) throw Error("the rows of MPDATA's steps outgrew their room");
    return std::exchange(free_, free_ + rows * row_.pitch);
  }

  Rows& add(std::int64_t fields, std::int64_t depth, Rows::Make make) {
    return rings_.emplace_back(
        Rows{take(fields * depth), fields * row_.pitch, depth, tile_.padded[0], std::move(make)});
  }

  /// Beyond an edge of the grid, psi copies the nearest cell. It is the first of `count` fields.
  Rows& add_psi(std::int64_t count, std::int64_t depth, Rows::Make make) {
    Rows& rows = add(count, depth, [this, make = std::move(make)](std::int64_t row, double* fields) {
      make(row, fields);
      for (const auto& [outside, nearest] : edges_) fields[outside] = fields[nearest];
      loops_->join(fields);
    });
    rows.kept = work_.inside[0];
    return rows;
  }

  void find_edges() {
    const std::int64_t part = row_.cells / loops_->parts();
    const auto element_of = [&](std::int64_t column) {
      return (column + work_.halo) % part * loops_->parts() + (column + work_.halo) / part;
    };
    const IndexRange inside = work_.inside[1];
    for (std::int64_t beyond = 1; beyond <= reach_; ++beyond) {
      for (const auto& [edge, column] : {std::pair(inside.begin, inside.begin - beyond),
                                         std::pair(inside.end - 1, inside.end - 1 + beyond)}) {
        if (!tile_.padded[1].contains(column)) continue;
        edges_.emplace_back(element_of(column), element_of(edge));
        if (beyond == 1 && is_open_at(0, column))
          open_columns_.push_back({element_of(column), element_of(edge), background_at(0, column)});
      }
    }
  }

  void find_rows_beyond() {
    const std::array rows{work_.inside[0].begin - 1, work_.inside[0].end};
    for (const int side : {0, 1}) {
      if (!tile_.padded[0].contains(rows[side]) || !is_open_at(rows[side], 0)) continue;
      rows_beyond_[side] = take(1);
      loops_->interleave(background_at(rows[side], -work_.halo), rows_beyond_[side]);
    }
  }

  [[nodiscard]] const double* background_at(std::int64_t row, std::int64_t column) const {
    constexpr int after_tracer_and_winds = 3;
    return row_of(after_tracer_and_winds, row) + work_.halo + column;
  }

  [[nodiscard]] bool is_open_at(std::int64_t row, std::int64_t column) const {
    return work_.has_background && !std::isnan(*background_at(row, column));
  }

  /// From the first cell of its halo on.
  [[nodiscard]] double* row_of(int buffer, std::int64_t row) const {
    return buffers_[buffer].as<double*>() + tile_.layout({row, -work_.halo, 0});
  }

  const TileSteps& work_;
  std::span<const Argument> buffers_;
  GridTile tile_;
  RowShape row_;
  std::unique_ptr<RowLoops> loops_;
  /// The cells of halo that a step uses up.
  std::int64_t reach_;
  /// The rows from the last step's to the first's.
  std::int64_t lag_;
  double* free_ = nullptr;
  double* end_ = nullptr;
  std::deque<Rows> rings_;
  std::vector<std::pair<std::int64_t, std::int64_t>> edges_;
  std::vector<OpenColumn> open_columns_;
  /// The background below the grid and above it, where those edges are open.
  std::array<double*, 2> rows_beyond_{};
};

}  // namespace

void run_interleaved(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher) {
  Chain(work, buffers, launcher).run();
}

}  // namespace triga::advect
