#include "apps/mdp/readers/arrays/model_array.hpp"

#include <algorithm>
#include <utility>

namespace triga::mdp {
namespace {

/// 256 KiB stay in cache from the read, through the checks, to the sink's copy.
constexpr std::int64_t row_box_size = 1 << 15;
/// A box of columns is wider, so that the sink fills whole cache lines of its rows.
constexpr std::int64_t column_box_size = 1 << 20;

}  // namespace

ModelArray::ModelArray(formats::NumberArray array, std::vector<Axis> axes) : array_(std::move(array)) {
  for (std::size_t dimension = 0; dimension < axes.size(); ++dimension) {
    extents_[axes[dimension]] = array_.shape()[dimension];
  }
  if (array_.fortran_order()) std::ranges::reverse(axes);
  for (const Axis axis : {successor_axis, state_axis, action_axis}) {
    if (std::ranges::find(axes, axis) == axes.end()) axes.insert(axes.begin(), axis);
  }
  std::ranges::copy(axes, order_.begin());
}

Box ModelArray::rows_of(IndexRange states) const {
  return {IndexRange{0, extents_[action_axis]}, states, IndexRange{0, extents_[successor_axis]}};
}

std::int64_t ModelArray::preferred_box_size() const {
  return order_.back() == successor_axis ? row_box_size : column_box_size;
}

BoxValues ModelArray::read(const Box& box) {
  const auto [slow, middle, fast] = order_;
  BoxValues result{.box = box};
  result.strides[fast] = 1;
  result.strides[middle] = box[fast].size();
  result.strides[slow] = box[middle].size() * box[fast].size();
  const std::int64_t size = box[slow].size() * result.strides[slow];
  if (size > std::ssize(buffer_)) buffer_.resize(size);
  result.values = std::span(buffer_).first(size);

  // Lines that follow each other in the file are read as one.
  std::int64_t run = box[fast].size();
  if (run == extents_[fast]) run = box[middle].size() == extents_[middle] ? size : result.strides[slow];
  for (std::int64_t done = 0; done < size; done += run) {
    const std::int64_t at_slow = box[slow].begin + done / result.strides[slow];
    const std::int64_t at_middle = box[middle].begin + done % result.strides[slow] / result.strides[middle];
    array_.read((at_slow * extents_[middle] + at_middle) * extents_[fast] + box[fast].begin,
                result.values.subspan(done, run));
  }
  return result;
}

void for_each_box(const Box& whole, const AxisOrder& order, std::int64_t size,
                  const std::function<void(const Box&)>& visit) {
  if (std::ranges::any_of(whole, &IndexRange::empty)) return;
  const auto [slow, middle, fast] = order;
  const std::int64_t middle_step = std::max<std::int64_t>(1, size / whole[fast].size());
  const std::int64_t slow_step = std::max<std::int64_t>(1, middle_step / whole[middle].size());
  Box box = whole;
  for (std::int64_t at_slow = whole[slow].begin; at_slow < whole[slow].end; at_slow += slow_step) {
    box[slow] = {at_slow, std::min(at_slow + slow_step, whole[slow].end)};
    for (std::int64_t at_middle = whole[middle].begin; at_middle < whole[middle].end;
         at_middle += middle_step) {
      box[middle] = {at_middle, std::min(at_middle + middle_step, whole[middle].end)};
      visit(box);
    }
  }
}

}  // namespace triga::mdp
