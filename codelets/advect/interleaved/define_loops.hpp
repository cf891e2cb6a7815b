#pragma once

// The loops of row_loops.hpp, for vectors of any width. The including file defines `TRIGA_WIDE` and
// `TRIGA_WIDE_INLINE` for its instruction set, and `Lanes` with the operations on them.

#include <algorithm>

#include "codelets/advect/interleaved/row_loops.hpp"
#include "codelets/advect/stages.hpp"

namespace triga::advect::interleaved {
namespace {

constexpr std::int64_t lanes = sizeof(Lanes) / sizeof(double);

TRIGA_WIDE_INLINE Lanes upwind(Lanes flow, Lanes low, Lanes high) {
  return flow * by_sign(flow, low, high);
}

/// `antidiffusive`, for a face between `low` and `high`, beside which such pairs add up to `under` and
/// `over`.
TRIGA_WIDE_INLINE Lanes corrective(Lanes along, Lanes across, Lanes low, Lanes high, Lanes under,
                                   Lanes over) {
  const Lanes sum = (high + all(padded(0.0))) + low;
  const Lanes sum_beside = plus_product(all(8), over + under, all(8 * padded(0.0)));
  const Lanes numerator = minus_product(sum, across * (over - under), along * (high - low) * sum_beside);
  return numerator / (sum * sum_beside);
}

/// Walks along a row from the cell before its first, and gives the fluxes through each cell's upper faces.
template <bool VariableSign>
class FluxWalk {
 public:
  TRIGA_WIDE_INLINE FluxWalk(Around rows, const double* weights, std::int64_t pitch)
      : rows_(rows),
        weights_(weights),
        pitch_(pitch),
        below_(size_at(rows.below - lanes)),
        here_(size_at(rows.here - lanes)),
        above_(size_at(rows.above - lanes)),
        pair_(here_ + above_),
        last_pair_(pair_) {}

  /// Returns the cell's psi.
  TRIGA_WIDE_INLINE Lanes step(std::int64_t cell, Lanes& y_flux, Lanes& x_flux) {
    const Lanes next = size_at(rows_.here + cell + lanes);
    const Lanes next_below = size_at(rows_.below + cell + lanes);
    const Lanes next_above = size_at(rows_.above + cell + lanes);
    const Lanes next_pair = next + next_above;
    const Lanes psi = VariableSign ? load(rows_.here + cell) : here_;
    const double* weight = weights_ + cell;
    y_flux = upwind(corrective(load(weight), load(weight + pitch_), here_, above_, last_pair_, next_pair),
                    psi, VariableSign ? load(rows_.above + cell) : above_);
    x_flux = upwind(corrective(load(weight + 2 * pitch_), load(weight + 3 * pitch_), here_, next,
                               below_ + next_below, above_ + next_above),
                    psi, VariableSign ? load(rows_.here + cell + lanes) : next);
    below_ = next_below;
    here_ = next;
    above_ = next_above;
    last_pair_ = pair_;
    pair_ = next_pair;
    return psi;
  }

 private:
  /// What the slopes are taken from.
  TRIGA_WIDE_INLINE static Lanes size_at(const double* psi) {
    return VariableSign ? without_sign(load(psi)) : load(psi);
  }

  Around rows_;
  const double* weights_;
  std::int64_t pitch_;
  Lanes below_, here_, above_;
  /// Their sums over a y face.
  Lanes pair_, last_pair_;
};

template <bool VariableSign>
TRIGA_WIDE void correct_row(RowShape row, Around psi, const double* weights, double* flux, double* result) {
  FluxWalk<VariableSign> walk(psi, weights, row.pitch);
  Lanes entering = all(0);
  for (std::int64_t cell = -lanes; cell < row.cells; cell += lanes) {
    Lanes rising;
    Lanes leaving;
    const Lanes here = walk.step(cell, rising, leaving);
    store(result + cell, here - ((rising - load(flux + cell)) + (leaving - entering)));
    store(flux + cell, rising);
    entering = leaving;
  }
}

template <bool VariableSign>
TRIGA_WIDE void fluxes_of_row(RowShape row, Around psi, const double* weights, double* fluxes) {
  FluxWalk<VariableSign> walk(psi, weights, row.pitch);
  for (std::int64_t cell = -lanes; cell < row.cells; cell += lanes) {
    Lanes rising;
    Lanes leaving;
    walk.step(cell, rising, leaving);
    store(fluxes + cell, rising);
    store(fluxes + row.pitch + cell, leaving);
  }
}

/// A cell's extrema, now and at the start of the step.
struct Range {
  Lanes low, high;
};

TRIGA_WIDE_INLINE Range range_at(const double* psi, const double* start, std::int64_t cell) {
  const Lanes now = load(psi + cell);
  const Lanes before = load(start + cell);
  return {least(now, before), most(now, before)};
}

TRIGA_WIDE_INLINE Range widened(Range range, Range below, Range above) {
  return {least(range.low, least(below.low, above.low)), most(range.high, most(below.high, above.high))};
}

/// A flux, split by its sign.
struct Flow {
  Lanes up, down;
};

TRIGA_WIDE_INLINE Flow flow_at(const double* flux) {
  const Lanes value = load(flux);
  return {most(value, all(0)), least(value, all(0))};
}

/// Adds twice the flows along an axis to what a cell gains and loses.
TRIGA_WIDE_INLINE void add_flows(Flow entering, Flow leaving, Lanes& gain, Lanes& loss) {
  gain = plus_product(all(2), entering.up, minus_product(all(2), leaving.down, gain));
  loss = plus_product(all(2), leaving.up, minus_product(all(2), entering.down, loss));
}

class WideLoops final : public RowLoops {
 public:
  explicit WideLoops(RowShape shape) : shape_(shape) {}

  [[nodiscard]] std::int64_t parts() const override { return lanes; }

  TRIGA_WIDE void interleave(const double* plain, double* row) const override {
    const std::int64_t part = shape_.cells / lanes;
    for (std::int64_t next = 0; next < part; next += lanes) {
      // The last square may overlap the one before.
      const std::int64_t first = std::min(next, part - lanes);
      transpose(plain + first, part, row + lanes * first, lanes);
    }
    join(row);
  }

  TRIGA_WIDE void separate(const double* row, double* plain) const override {
    const std::int64_t part = shape_.cells / lanes;
    for (std::int64_t next = 0; next < part; next += lanes) {
      const std::int64_t first = std::min(next, part - lanes);
      transpose(row + lanes * first, lanes, plain + first, part);
    }
  }

  TRIGA_WIDE void join(double* row) const override {
    store(row - lanes, rotated_up(load(row + shape_.cells - lanes)));
    store(row + shape_.cells, rotated_down(load(row)));
  }

  TRIGA_WIDE void weigh_winds(const double* winds, const double* winds_above,
                              double* weights) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    for (std::int64_t cell = -lanes; cell < end; cell += lanes) {
      const Lanes y = load(winds_above + cell);
      const Lanes x = load(winds + step + cell + lanes);
      const Lanes x_around = (load(winds + step + cell) + x) +
                             (load(winds_above + step + cell) + load(winds_above + step + cell + lanes));
      const Lanes y_around =
          (load(winds + cell) + y) + (load(winds + cell + lanes) + load(winds_above + cell + lanes));
      store(weights + cell, minus_product(y, y, without_sign(y)));
      store(weights + step + cell, y * x_around);
      store(weights + 2 * step + cell, minus_product(x, x, without_sign(x)));
      store(weights + 3 * step + cell, x * y_around);
    }
  }

  TRIGA_WIDE void donate(Around psi, const double* winds, const double* winds_above,
                         double* result) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    Lanes here = load(psi.here);
    Lanes entering = upwind(load(winds + step), load(psi.here - lanes), here);
    for (std::int64_t cell = 0; cell < end; cell += lanes) {
      const Lanes next = load(psi.here + cell + lanes);
      const Lanes leaving = upwind(load(winds + step + cell + lanes), here, next);
      const Lanes y_loss = upwind(load(winds_above + cell), here, load(psi.above + cell)) -
                           upwind(load(winds + cell), load(psi.below + cell), here);
      store(result + cell, here - (y_loss + (leaving - entering)));
      here = next;
      entering = leaving;
    }
  }

  void correct(Around psi, const double* weights, double* flux, double* result) const override {
    (shape_.variable_sign ? correct_row<true> : correct_row<false>)(shape_, psi, weights, flux, result);
  }

  void find_fluxes(Around psi, const double* weights, double* fluxes) const override {
    (shape_.variable_sign ? fluxes_of_row<true> : fluxes_of_row<false>)(shape_, psi, weights, fluxes);
  }

  TRIGA_WIDE void bound(Around psi, Around start, const double* fluxes_below, const double* fluxes,
                        double* bounds) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    Range last = range_at(psi.here, start.here, -lanes);
    Range own = range_at(psi.here, start.here, 0);
    Flow entering = flow_at(fluxes + step - lanes);
    for (std::int64_t cell = 0; cell < end; cell += lanes) {
      const Range next = range_at(psi.here, start.here, cell + lanes);
      const Range near = widened(
          widened(own, range_at(psi.below, start.below, cell), range_at(psi.above, start.above, cell)), last,
          next);
      const Flow leaving = flow_at(fluxes + step + cell);
      Lanes gain = all(2 * padded(0.0));
      Lanes loss = gain;
      add_flows(flow_at(fluxes_below + cell), flow_at(fluxes + cell), gain, loss);
      add_flows(entering, leaving, gain, loss);
      const Lanes here = load(psi.here + cell);
      store(bounds + cell, least((near.high - here) * all(2), gain) / gain);
      store(bounds + step + cell, least((here - near.low) * all(2), loss) / loss);
      last = own;
      own = next;
      entering = leaving;
    }
    join(bounds);
    join(bounds + step);
  }

  TRIGA_WIDE void correct_within(const double* psi, const double* fluxes, const double* bounds,
                                 const double* bounds_above, double* flux, double* result) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    Lanes may_gain = load(bounds - lanes);
    Lanes may_lose = load(bounds + step - lanes);
    Lanes entering = all(0);
    for (std::int64_t cell = -lanes; cell < end; cell += lanes) {
      const Lanes next_gain = load(bounds + cell + lanes);
      const Lanes next_loss = load(bounds + step + cell + lanes);
      const Lanes rising = upwind(load(fluxes + cell), least(may_lose, load(bounds_above + cell)),
                                  least(may_gain, load(bounds_above + step + cell)));
      const Lanes leaving =
          upwind(load(fluxes + step + cell), least(may_lose, next_gain), least(may_gain, next_loss));
      store(result + cell, load(psi + cell) - ((rising - load(flux + cell)) + (leaving - entering)));
      store(flux + cell, rising);
      may_gain = next_gain;
      may_lose = next_loss;
      entering = leaving;
    }
  }

 private:
  RowShape shape_;
};

}  // namespace
}  // namespace triga::advect::interleaved
