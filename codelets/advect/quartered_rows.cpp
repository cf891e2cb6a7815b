#include "codelets/advect/quartered_rows.hpp"

#include <immintrin.h>

#include "codelets/advect/stages.hpp"

#define TRIGA_AVX2 [[gnu::target("avx2,fma")]]
#define TRIGA_AVX2_INLINE [[gnu::target("avx2,fma"), gnu::always_inline]] inline

namespace triga::advect::quartered {
namespace {

using Lanes = __m256d;

TRIGA_AVX2_INLINE Lanes all(double value) {
  return _mm256_set1_pd(value);
}
TRIGA_AVX2_INLINE Lanes load(const double* from) {
  return _mm256_loadu_pd(from);
}
TRIGA_AVX2_INLINE void store(double* to, Lanes values) {
  _mm256_storeu_pd(to, values);
}
TRIGA_AVX2_INLINE Lanes without_sign(Lanes values) {
  return _mm256_andnot_pd(all(-0.0), values);
}
TRIGA_AVX2_INLINE Lanes least(Lanes a, Lanes b) {
  return _mm256_min_pd(a, b);
}
TRIGA_AVX2_INLINE Lanes most(Lanes a, Lanes b) {
  return _mm256_max_pd(a, b);
}
TRIGA_AVX2_INLINE Lanes upwind(Lanes flow, Lanes low, Lanes high) {
  return flow * _mm256_blendv_pd(low, high, flow);
}

/// Four vectors that are `from_step` apart become the columns of four that are `to_step` apart.
TRIGA_AVX2_INLINE void transpose(const double* from, std::int64_t from_step, double* to,
                                 std::int64_t to_step) {
  for (const std::int64_t half : {0, 2}) {
    const Lanes even = _mm256_loadu2_m128d(from + 2 * from_step + half, from + half);
    const Lanes odd = _mm256_loadu2_m128d(from + 3 * from_step + half, from + from_step + half);
    store(to + half * to_step, _mm256_unpacklo_pd(even, odd));
    store(to + (half + 1) * to_step, _mm256_unpackhi_pd(even, odd));
  }
}

/// `antidiffusive`, for a face between `low` and `high`, beside which such pairs add up to `under` and
/// `over`.
TRIGA_AVX2_INLINE Lanes corrective(Lanes along, Lanes across, Lanes low, Lanes high, Lanes under,
                                   Lanes over) {
  const Lanes sum = (high + all(padded(0.0))) + low;
  const Lanes sum_beside = _mm256_fmadd_pd(all(8), over + under, all(8 * padded(0.0)));
  const Lanes numerator = _mm256_fnmadd_pd(sum, across * (over - under), along * (high - low) * sum_beside);
  return numerator / (sum * sum_beside);
}

/// Walks along a row from the cell before its first, and gives the fluxes through each cell's upper faces.
template <bool VariableSign>
class FluxWalk {
 public:
  TRIGA_AVX2_INLINE FluxWalk(Around rows, const double* weights, std::int64_t pitch)
      : rows_(rows),
        weights_(weights),
        pitch_(pitch),
        below_(size_at(rows.below - lanes)),
        here_(size_at(rows.here - lanes)),
        above_(size_at(rows.above - lanes)),
        pair_(here_ + above_),
        last_pair_(pair_) {}

  /// Returns the cell's psi.
  TRIGA_AVX2_INLINE Lanes step(std::int64_t cell, Lanes& y_flux, Lanes& x_flux) {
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
  TRIGA_AVX2_INLINE static Lanes size_at(const double* psi) {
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
TRIGA_AVX2 void correct_row(RowLoops row, Around psi, const double* weights, double* flux, double* result) {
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
TRIGA_AVX2 void fluxes_of_row(RowLoops row, Around psi, const double* weights, double* fluxes) {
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

TRIGA_AVX2_INLINE Range range_at(const double* psi, const double* start, std::int64_t cell) {
  const Lanes now = load(psi + cell);
  const Lanes before = load(start + cell);
  return {least(now, before), most(now, before)};
}

TRIGA_AVX2_INLINE Range widened(Range range, Range below, Range above) {
  return {least(range.low, least(below.low, above.low)), most(range.high, most(below.high, above.high))};
}

/// A flux, split by its sign.
struct Flow {
  Lanes up, down;
};

TRIGA_AVX2_INLINE Flow flow_at(const double* flux) {
  const Lanes value = load(flux);
  return {most(value, all(0)), least(value, all(0))};
}

/// Adds twice the flows along an axis to what a cell gains and loses.
TRIGA_AVX2_INLINE void add_flows(Flow entering, Flow leaving, Lanes& gain, Lanes& loss) {
  gain = _mm256_fmadd_pd(all(2), entering.up, _mm256_fnmadd_pd(all(2), leaving.down, gain));
  loss = _mm256_fmadd_pd(all(2), leaving.up, _mm256_fnmadd_pd(all(2), entering.down, loss));
}

}  // namespace

TRIGA_AVX2 void RowLoops::interleave(const double* plain, double* row) const {
  const std::int64_t quarter = cells / lanes;
  for (std::int64_t first = 0; first < quarter; first += lanes)
    transpose(plain + first, quarter, row + lanes * first, lanes);
  join(row);
}

TRIGA_AVX2 void RowLoops::separate(const double* row, double* plain) const {
  const std::int64_t quarter = cells / lanes;
  for (std::int64_t first = 0; first < quarter; first += lanes)
    transpose(row + lanes * first, lanes, plain + first, quarter);
}

TRIGA_AVX2 void RowLoops::join(double* row) const {
  store(row - lanes, _mm256_permute4x64_pd(load(row + cells - lanes), _MM_SHUFFLE(2, 1, 0, 3)));
  store(row + cells, _mm256_permute4x64_pd(load(row), _MM_SHUFFLE(0, 3, 2, 1)));
}

TRIGA_AVX2 void RowLoops::weigh_winds(const double* winds, const double* winds_above, double* weights) const {
  const std::int64_t end = cells;
  const std::int64_t step = pitch;
  for (std::int64_t cell = -lanes; cell < end; cell += lanes) {
    const Lanes y = load(winds_above + cell);
    const Lanes x = load(winds + step + cell + lanes);
    const Lanes x_around = (load(winds + step + cell) + x) +
                           (load(winds_above + step + cell) + load(winds_above + step + cell + lanes));
    const Lanes y_around =
        (load(winds + cell) + y) + (load(winds + cell + lanes) + load(winds_above + cell + lanes));
    store(weights + cell, _mm256_fnmadd_pd(y, y, without_sign(y)));
    store(weights + step + cell, y * x_around);
    store(weights + 2 * step + cell, _mm256_fnmadd_pd(x, x, without_sign(x)));
    store(weights + 3 * step + cell, x * y_around);
  }
}

TRIGA_AVX2 void RowLoops::donate(Around psi, const double* winds, const double* winds_above,
                                 double* result) const {
  const std::int64_t end = cells;
  const std::int64_t step = pitch;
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

void RowLoops::correct(Around psi, const double* weights, double* flux, double* result) const {
  (variable_sign ? correct_row<true> : correct_row<false>)(*this, psi, weights, flux, result);
}

void RowLoops::find_fluxes(Around psi, const double* weights, double* fluxes) const {
  (variable_sign ? fluxes_of_row<true> : fluxes_of_row<false>)(*this, psi, weights, fluxes);
}

TRIGA_AVX2 void RowLoops::bound(Around psi, Around start, const double* fluxes_below, const double* fluxes,
                                double* bounds) const {
  const std::int64_t end = cells;
  const std::int64_t step = pitch;
  Range last = range_at(psi.here, start.here, -lanes);
  Range own = range_at(psi.here, start.here, 0);
  Flow entering = flow_at(fluxes + step - lanes);
  for (std::int64_t cell = 0; cell < end; cell += lanes) {
    const Range next = range_at(psi.here, start.here, cell + lanes);
    const Range near =
        widened(widened(own, range_at(psi.below, start.below, cell), range_at(psi.above, start.above, cell)),
                last, next);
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

TRIGA_AVX2 void RowLoops::correct_within(const double* psi, const double* fluxes, const double* bounds,
                                         const double* bounds_above, double* flux, double* result) const {
  const std::int64_t end = cells;
  const std::int64_t step = pitch;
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

}  // namespace triga::advect::quartered
