#include "apps/mdp/iteration/diamonds.hpp"

#include <algorithm>
#include <utility>

namespace triga::mdp {

Diamonds::Diamonds(std::vector<std::int64_t> cuts, std::int64_t reach, std::int64_t grain)
    : cuts_(std::move(cuts)), states_(cuts_.back()), reach_(std::max(reach, grain)), grain_(grain) {
  /// More would save next to nothing, and crowd the cache.
  constexpr std::int64_t greatest_depth = 16;
  cuts_.back() = divide_up(states_, grain) * grain;
  depth_ = greatest_depth;
  for (std::int64_t index = 0; bands() > 1 && index < bands(); ++index)
    depth_ = std::clamp<std::int64_t>((middle(index) - cuts_[index]) / reach_, 1, depth_);
  narrows_ = bands() > 1 && depth_ > 1;
}

IndexRange Diamonds::band(std::int64_t index) const {
  return {cuts_[index], std::min(cuts_[index + 1], states_)};
}

std::int64_t Diamonds::middle(std::int64_t band) const {
  const std::int64_t index = band % bands();
  return band / bands() * cuts_.back() + cuts_[index] +
         (cuts_[index + 1] - cuts_[index]) / (2 * grain_) * grain_;
}

std::int64_t Diamonds::rounds(std::int64_t sweeps) const {
  return narrows_ ? divide_up(sweeps - 1, depth_) + 1 : divide_up(sweeps, depth_);
}

IndexRange Diamonds::sweeps_in(std::int64_t sweeps, std::int64_t round) const {
  const std::int64_t widening = narrows_ && round > 0 ? depth_ - 1 : 0;
  return {round * depth_ - widening, std::min(sweeps, (round + 1) * depth_)};
}

IndexRange Diamonds::states_in(std::int64_t sweep, std::int64_t round, std::int64_t band) const {
  if (!narrows_) return {cuts_[band], cuts_[band + 1]};
  const bool is_midway = round % 2 == 1;
  const std::int64_t level = sweep - round * depth_;
  if (level < 0) {
    const std::int64_t old_cut = is_midway ? cuts_[band + 1] : middle(band);
    return {old_cut - (level + depth_) * reach_, old_cut + (level + depth_) * reach_};
  }
  return {(is_midway ? middle(band) : cuts_[band]) + level * reach_,
          (is_midway ? middle(band + 1) : cuts_[band + 1]) - level * reach_};
}

std::int64_t Diamonds::area(std::int64_t sweeps, std::int64_t round, std::int64_t band) const {
  const auto [first, end] = sweeps_in(sweeps, round);
  const std::int64_t widest = std::min(round * depth_, end);
  const auto trapezoid = [&](std::int64_t from, std::int64_t to) {
    return from < to ? (states_in(from, round, band).size() + states_in(to - 1, round, band).size()) *
                           (to - from) / 2
                     : 0;
  };
  return trapezoid(first, widest) + trapezoid(widest, end);
}

void Diamonds::walk(std::int64_t sweeps, std::int64_t round, std::int64_t band, std::int64_t stride,
                    const Visit& visit) const {
  const IndexRange own = sweeps_in(sweeps, round);
  const std::int64_t ring = cuts_.back();
  const auto visit_on_ring = [&](std::int64_t sweep, IndexRange states) {
    for (const std::int64_t turn : {std::int64_t{0}, ring}) {
      const IndexRange part{std::max<std::int64_t>(states.begin - turn, 0),
                            std::min(states.end - turn, states_)};
      if (!part.empty()) visit(sweep, part);
    }
  };
  if (own.size() == 1 || 2 * reach_ >= states_) {
    for (std::int64_t sweep = own.begin; sweep < own.end; ++sweep)
      visit_on_ring(sweep, states_in(sweep, round, band));
    return;
  }
  // Each sweep stays `reach` behind the one before, whose results it reads and whose input it overwrites.
  stride = divide_up(stride, grain_) * grain_;
  IndexRange fronts = states_in(own.begin, round, band);
  for (std::int64_t sweep = own.begin; sweep < own.end; ++sweep) {
    const IndexRange states = states_in(sweep, round, band);
    const std::int64_t lag = (sweep - own.begin) * reach_;
    fronts = {std::min(fronts.begin, states.begin + lag), std::max(fronts.end, states.end + lag)};
  }
  for (std::int64_t front = fronts.begin; front < fronts.end; front += stride) {
    for (std::int64_t sweep = own.begin; sweep < own.end; ++sweep) {
      const IndexRange states = states_in(sweep, round, band);
      const std::int64_t first = front - (sweep - own.begin) * reach_;
      visit_on_ring(sweep, {std::max(first, states.begin), std::min(first + stride, states.end)});
    }
  }
}

}  // namespace triga::mdp
