#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "apps/formats/numpy/number_array.hpp"
#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

/// In the order of `DenseBlock::strides`.
enum Axis : std::size_t { action_axis, state_axis, successor_axis };

/// From the axis that varies slowest to the one that varies fastest.
using AxisOrder = std::array<Axis, 3>;
/// A range along each axis.
using Box = std::array<IndexRange, 3>;

/// The elements of a box, as they lay in the file.
struct BoxValues {
  Box box;
  std::span<double> values;
  std::array<std::int64_t, 3> strides{};

  [[nodiscard]] double& at(std::int64_t action, std::int64_t state, std::int64_t successor) const {
    return values[(action - box[action_axis].begin) * strides[action_axis] +
                  (state - box[state_axis].begin) * strides[state_axis] +
                  (successor - box[successor_axis].begin) * strides[successor_axis]];
  }
};

/// A stored array seen as [action, state, successor], whatever its layout.
class ModelArray {
 public:
  /// `axes` gives the meaning of each of `array`'s dimensions. An axis that it leaves out has extent 1.
  ModelArray(formats::NumberArray array, std::vector<Axis> axes);

  [[nodiscard]] const formats::NumberArray& array() const { return array_; }
  [[nodiscard]] std::int64_t extent(Axis axis) const { return extents_[axis]; }
  [[nodiscard]] const AxisOrder& order() const { return order_; }
  /// All that the array holds about `states`.
  [[nodiscard]] Box rows_of(IndexRange states) const;
  /// How many elements to read at once.
  [[nodiscard]] std::int64_t preferred_box_size() const;
  /// The result lasts until the next call.
  BoxValues read(const Box& box);

 private:
  formats::NumberArray array_;
  std::array<std::int64_t, 3> extents_{1, 1, 1};
  AxisOrder order_{};
  std::vector<double> buffer_;
};

/// Cuts `whole` into boxes of about `size` elements, never along the fastest axis, and visits them in
/// `order`.
void for_each_box(const Box& whole, const AxisOrder& order, std::int64_t size,
                  const std::function<void(const Box&)>& visit);

/// Calls `visit(action, state, successor)` for each element of `box`, in `order`.
template <typename Visitor>
void for_each_element(const Box& box, const AxisOrder& order, Visitor visit) {
  const auto [slow, middle, fast] = order;
  std::array<std::int64_t, 3> at{};
  for (at[slow] = box[slow].begin; at[slow] < box[slow].end; ++at[slow]) {
    for (at[middle] = box[middle].begin; at[middle] < box[middle].end; ++at[middle]) {
      for (at[fast] = box[fast].begin; at[fast] < box[fast].end; ++at[fast]) {
        visit(at[action_axis], at[state_axis], at[successor_axis]);
      }
    }
  }
}

}  // namespace triga::mdp
