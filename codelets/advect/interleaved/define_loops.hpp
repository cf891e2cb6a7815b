#pragma once

// The loops of row_loops.hpp, for vectors of any width. The including file names its instruction set to
// Highway, in `HWY_BASELINE_TARGETS`. The choice between those files is `instruction_set`'s, not Highway's.

#define HWY_COMPILE_ONLY_STATIC
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "codelets/advect/interleaved/row_loops.hpp"
#include "codelets/advect/stages.hpp"

HWY_BEFORE_NAMESPACE();
namespace triga::advect::interleaved {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> doubles;
constexpr std::int64_t lanes = hn::MaxLanes(doubles);
using Lanes = hn::Vec<decltype(doubles)>;

HWY_INLINE Lanes all(double value) {
  return hn::Set(doubles, value);
}
HWY_INLINE Lanes load(const double* from) {
  return hn::LoadU(doubles, from);
}
HWY_INLINE void store(double* to, Lanes values) {
  hn::StoreU(values, doubles, to);
}

/// Lane i gets lane i + `Shift`, round the ends.
template <int Shift>
HWY_INLINE Lanes rotated(Lanes values) {
  const hn::RebindToSigned<decltype(doubles)> indices;
  const auto sources = hn::And(hn::Iota(indices, lanes + Shift), hn::Set(indices, lanes - 1));
  return hn::TableLookupLanes(values, hn::IndicesFromVec(doubles, sources));
}

/// Of a square of `lanes` rows, by as many perfect unshuffles as `lanes` has factors of two.
HWY_INLINE void transpose(const double* from, std::int64_t from_step, double* to, std::int64_t to_step) {
  std::array<Lanes, lanes> rows;
#pragma GCC unroll 8
  for (int row = 0; row < lanes; ++row) rows[row] = load(from + row * from_step);
#pragma GCC unroll 3
  for (int width = 1; width < lanes; width *= 2) {
    const std::array<Lanes, lanes> last = rows;
#pragma GCC unroll 4
    for (int pair = 0; pair < lanes / 2; ++pair) {
      rows[pair] = hn::ConcatEven(doubles, last[2 * pair + 1], last[2 * pair]);
      rows[lanes / 2 + pair] = hn::ConcatOdd(doubles, last[2 * pair + 1], last[2 * pair]);
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < lanes; ++row) store(to + row * to_step, rows[row]);
}

HWY_INLINE Lanes upwind(Lanes flow, Lanes low, Lanes high) {
  return flow * hn::IfNegativeThenElse(flow, high, low);
}

HWY_INLINE Lanes clip(Lanes value, Lanes limit) {
  return hn::Min(hn::Max(value, all(0) - limit), limit);
}

/// The fields of a row of weights: the faces' factors for the slopes along them and across them, their terms
/// for divergence, and what `damped` takes from the wind.
enum Weight : std::uint8_t {
  y_along,
  y_across,
  x_along,
  x_across,
  y_divergence,
  x_divergence,
  y_size,
  x_size,
  y_damped,
  x_damped
};

/// Walks along a row from the cell before its first, and gives the fluxes through each cell's upper faces.
template <int Flags>
class FluxWalk {
 public:
  HWY_INLINE FluxWalk(Around rows, const double* weights, std::int64_t pitch)
      : rows_(rows),
        weights_(weights),
        pitch_(pitch),
        below_(size_at(rows.below - lanes)),
        here_(size_at(rows.here - lanes)),
        above_(size_at(rows.above - lanes)),
        pair_(here_ + above_),
        last_pair_(pair_) {}

  /// Returns the cell's psi.
  HWY_INLINE Lanes step(std::int64_t cell, Lanes& y_flux, Lanes& x_flux) {
    const Lanes next = size_at(rows_.here + cell + lanes);
    const Lanes next_below = size_at(rows_.below + cell + lanes);
    const Lanes next_above = size_at(rows_.above + cell + lanes);
    const Lanes next_pair = next + next_above;
    const Lanes psi = variable_sign ? load(rows_.here + cell) : here_;
    const double* weight = weights_ + cell;
    y_flux =
        corrective(weight + y_along * pitch_, weight + y_divergence * pitch_, above_, last_pair_, next_pair);
    x_flux = corrective(weight + x_along * pitch_, weight + x_divergence * pitch_, next, below_ + next_below,
                        above_ + next_above);
    if constexpr ((Flags & with_damping) != 0) {
      const double* rough = rows_.here + pitch_ + cell;
      y_flux = damp(weight + y_size * pitch_, weight + y_damped * pitch_, y_flux, above_,
                    load(rough) + load(rows_.above + pitch_ + cell));
      x_flux = damp(weight + x_size * pitch_, weight + x_damped * pitch_, x_flux, next,
                    load(rough) + load(rough + lanes));
    }
    if constexpr ((Flags & with_infinite_gauge) == 0) {
      y_flux = upwind(y_flux, psi, variable_sign ? load(rows_.above + cell) : above_);
      x_flux = upwind(x_flux, psi, variable_sign ? load(rows_.here + cell + lanes) : next);
    }
    below_ = next_below;
    here_ = next;
    above_ = next_above;
    last_pair_ = pair_;
    pair_ = next_pair;
    return psi;
  }

 private:
  static constexpr bool variable_sign = (Flags & with_variable_sign) != 0;

  /// `antidiffusive`, for the face between this cell and `high`, beside which such pairs add up to `under`
  /// and `over`.
  HWY_INLINE Lanes corrective(const double* factors, const double* term, Lanes high, Lanes under,
                              Lanes over) const {
    constexpr bool diverges = (Flags & with_divergence) != 0;
    const Lanes along = load(factors) * (high - here_);
    const Lanes across = load(factors + pitch_) * (over - under);
    if constexpr ((Flags & with_infinite_gauge) != 0) {
      const Lanes flux = along * all(0.5) - across * all(1.0 / 32);
      return diverges ? flux - load(term) * (all(0.5) * (here_ + high)) : flux;
    } else {
      const Lanes sum = (high + all(padded(0.0))) + here_;
      const Lanes sum_beside = hn::MulAdd(all(8), over + under, all(8 * padded(0.0)));
      const Lanes courant = hn::NegMulAdd(sum, across, along * sum_beside) / (sum * sum_beside);
      return diverges ? courant - load(term) : courant;
    }
  }

  /// The damping of `antidiffusive`, for a density in the infinite gauge.
  HWY_INLINE Lanes damp(const double* size, const double* part, Lanes slope, Lanes high, Lanes rough) const {
    const Lanes limit = all(0.5) * rough;
    const Lanes pile = hn::Max(limit - all(2) * (hn::Abs(here_) + hn::Abs(high)), all(0));
    return (load(size) * slope - load(part) * clip(slope, limit)) -
           (load(size) - load(part)) * clip(slope, pile);
  }

  /// What the slopes are taken from.
  HWY_INLINE static Lanes size_at(const double* psi) {
    return variable_sign ? hn::Abs(load(psi)) : load(psi);
  }

  Around rows_;
  const double* weights_;
  std::int64_t pitch_;
  Lanes below_, here_, above_;
  /// Their sums over a y face.
  Lanes pair_, last_pair_;
};

template <int Flags>
void correct_row(RowShape row, Around psi, const double* weights, double* flux, double* result) {
  FluxWalk<Flags> walk(psi, weights, row.pitch);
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

template <int Flags>
void fluxes_of_row(RowShape row, Around psi, const double* weights, double* fluxes) {
  FluxWalk<Flags> walk(psi, weights, row.pitch);
  for (std::int64_t cell = -lanes; cell < row.cells; cell += lanes) {
    Lanes rising;
    Lanes leaving;
    walk.step(cell, rising, leaving);
    store(fluxes + cell, rising);
    store(fluxes + row.pitch + cell, leaving);
  }
}

/// Calls `use` with the flags that matter to `FluxWalk`, as a constant.
template <class Use>
void with_flags(int flags, Use use) {
  const auto among = [&]<int... Variants>() {
    ((Variants == (flags & ~giving_flux) ? use(std::integral_constant<int, Variants>()) : void()), ...);
  };
  among.template
  operator()<0, with_variable_sign, with_variable_sign | with_divergence, with_infinite_gauge,
             with_infinite_gauge | with_divergence, with_infinite_gauge | with_divergence | with_damping>();
}

/// The Courant numbers on a cell's upper faces, and the sums of the four across each of those.
struct UpperFaces {
  Lanes y, x, x_around, y_around;
};

HWY_INLINE UpperFaces upper_faces(const double* winds, const double* winds_above, std::int64_t pitch) {
  const Lanes y = load(winds_above);
  const Lanes x = load(winds + pitch + lanes);
  return {y, x, (load(winds + pitch) + x) + (load(winds_above + pitch) + load(winds_above + pitch + lanes)),
          (load(winds) + y) + (load(winds + lanes) + load(winds_above + lanes))};
}

/// `damped_size`, from the two cells' places in rows of `find_divergence`.
HWY_INLINE Lanes damped_part(Lanes courant, const double* low, const double* high, std::int64_t pitch) {
  const Lanes size = hn::Abs(courant);
  return hn::Min(size, hn::Max(hn::Abs(load(low)) + hn::Abs(load(high)),
                               all(2) * (load(low + pitch) + load(high + pitch)) - size));
}

/// A cell's extrema, now and at the start of the step.
struct Range {
  Lanes low, high;
};

HWY_INLINE Range range_at(const double* psi, const double* start, std::int64_t cell) {
  const Lanes now = load(psi + cell);
  const Lanes before = load(start + cell);
  return {hn::Min(now, before), hn::Max(now, before)};
}

HWY_INLINE Range widened(Range range, Range below, Range above) {
  return {hn::Min(range.low, hn::Min(below.low, above.low)),
          hn::Max(range.high, hn::Max(below.high, above.high))};
}

/// A flux, split by its sign.
struct Flow {
  Lanes up, down;
};

HWY_INLINE Flow flow_at(const double* flux) {
  const Lanes value = load(flux);
  return {hn::Max(value, all(0)), hn::Min(value, all(0))};
}

/// Adds twice the flows along an axis to what a cell gains and loses.
HWY_INLINE void add_flows(Flow entering, Flow leaving, Lanes& gain, Lanes& loss) {
  gain = hn::MulAdd(all(2), entering.up, hn::NegMulAdd(all(2), leaving.down, gain));
  loss = hn::MulAdd(all(2), leaving.up, hn::NegMulAdd(all(2), entering.down, loss));
}

class WideLoops final : public RowLoops {
 public:
  explicit WideLoops(RowShape shape) : shape_(shape) {}

  [[nodiscard]] std::int64_t parts() const override { return lanes; }

  void interleave(const double* plain, double* row) const override {
    const std::int64_t part = shape_.cells / lanes;
    for (std::int64_t next = 0; next < part; next += lanes) {
      // The last square may overlap the one before.
      const std::int64_t first = std::min(next, part - lanes);
      transpose(plain + first, part, row + lanes * first, lanes);
    }
    join(row);
  }

  void separate(const double* row, double* plain) const override {
    const std::int64_t part = shape_.cells / lanes;
    for (std::int64_t next = 0; next < part; next += lanes) {
      const std::int64_t first = std::min(next, part - lanes);
      transpose(row + lanes * first, lanes, plain + first, part);
    }
  }

  void join(double* row) const override {
    store(row - lanes, rotated<-1>(load(row + shape_.cells - lanes)));
    store(row + shape_.cells, rotated<1>(load(row)));
  }

  void weigh_winds(const double* winds, const double* winds_above, double* weights) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    for (std::int64_t cell = -lanes; cell < end; cell += lanes) {
      const auto [y, x, x_around, y_around] = upper_faces(winds + cell, winds_above + cell, step);
      store(weights + y_along * step + cell, hn::NegMulAdd(y, y, hn::Abs(y)));
      store(weights + y_across * step + cell, y * x_around);
      store(weights + x_along * step + cell, hn::NegMulAdd(x, x, hn::Abs(x)));
      store(weights + x_across * step + cell, x * y_around);
    }
  }

  void find_divergence(const double* winds, const double* winds_above, double* divergence) const override {
    const std::int64_t end = shape_.cells;
    const double* x = winds + shape_.pitch;
    double* rises = divergence + shape_.pitch;
    for (std::int64_t cell = 0; cell < end; cell += lanes) {
      const Lanes y_rise = load(winds_above + cell) - load(winds + cell);
      const Lanes x_rise = load(x + cell + lanes) - load(x + cell);
      store(divergence + cell, y_rise + x_rise);
      store(rises + cell, hn::Abs(y_rise) + hn::Abs(x_rise));
    }
    join(divergence);
    join(rises);
  }

  void weigh_divergent_winds(const double* winds, const double* winds_above, const double* divergence,
                             const double* divergence_above, double* weights) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    const bool is_damped = (shape_.flags & with_damping) != 0;
    for (std::int64_t cell = -lanes; cell < end; cell += lanes) {
      const auto [y, x, x_around, y_around] = upper_faces(winds + cell, winds_above + cell, step);
      const Lanes own = load(divergence + cell);
      const Lanes above = load(divergence_above + cell);
      const Lanes next = load(divergence + cell + lanes);
      const Lanes y_factor = is_damped ? hn::IfNegativeThenElse(y, all(-1), all(1)) : y;
      const Lanes x_factor = is_damped ? hn::IfNegativeThenElse(x, all(-1), all(1)) : x;
      store(weights + y_along * step + cell, hn::NegMulAdd(y, y_factor, hn::Abs(y_factor)));
      store(weights + y_across * step + cell, y_factor * x_around);
      store(weights + x_along * step + cell, hn::NegMulAdd(x, x_factor, hn::Abs(x_factor)));
      store(weights + x_across * step + cell, x_factor * y_around);
      store(weights + y_divergence * step + cell, all(0.25) * y_factor * (own + above));
      store(weights + x_divergence * step + cell, all(0.25) * x_factor * (own + next));
      if (!is_damped) continue;
      store(weights + y_size * step + cell, hn::Abs(y));
      store(weights + x_size * step + cell, hn::Abs(x));
      store(weights + y_damped * step + cell,
            damped_part(y, divergence + cell, divergence_above + cell, step));
      store(weights + x_damped * step + cell,
            damped_part(x, divergence + cell, divergence + cell + lanes, step));
    }
  }

  void find_roughness(Around psi, double* roughness) const override {
    const std::int64_t end = shape_.cells;
    for (std::int64_t cell = 0; cell < end; cell += lanes) {
      const Lanes twice = load(psi.here + cell) + load(psi.here + cell);
      store(roughness + cell,
            hn::Abs((load(psi.below + cell) + load(psi.above + cell)) - twice) +
                hn::Abs((load(psi.here + cell - lanes) + load(psi.here + cell + lanes)) - twice));
    }
    join(roughness);
  }

  void donate(Around psi, const double* winds, const double* winds_above, double* result) const override {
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
    with_flags(shape_.flags, [&](auto flags) { correct_row<flags()>(shape_, psi, weights, flux, result); });
  }

  void find_fluxes(Around psi, const double* weights, double* fluxes) const override {
    with_flags(shape_.flags, [&](auto flags) { fluxes_of_row<flags()>(shape_, psi, weights, fluxes); });
  }

  void bound(Around psi, Around start, const double* fluxes_below, const double* fluxes,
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
      store(bounds + cell, hn::Min((near.high - here) * all(2), gain) / gain);
      store(bounds + step + cell, hn::Min((here - near.low) * all(2), loss) / loss);
      last = own;
      own = next;
      entering = leaving;
    }
    join(bounds);
    join(bounds + step);
  }

  void correct_within(const double* psi, const double* fluxes, const double* bounds,
                      const double* bounds_above, double* flux, double* result) const override {
    const std::int64_t end = shape_.cells;
    const std::int64_t step = shape_.pitch;
    Lanes may_gain = load(bounds - lanes);
    Lanes may_lose = load(bounds + step - lanes);
    Lanes entering = all(0);
    for (std::int64_t cell = -lanes; cell < end; cell += lanes) {
      const Lanes next_gain = load(bounds + cell + lanes);
      const Lanes next_loss = load(bounds + step + cell + lanes);
      const Lanes rising = upwind(load(fluxes + cell), hn::Min(may_lose, load(bounds_above + cell)),
                                  hn::Min(may_gain, load(bounds_above + step + cell)));
      const Lanes leaving =
          upwind(load(fluxes + step + cell), hn::Min(may_lose, next_gain), hn::Min(may_gain, next_loss));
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
HWY_AFTER_NAMESPACE();
