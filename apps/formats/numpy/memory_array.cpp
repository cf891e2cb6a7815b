#include "apps/formats/numpy/memory_array.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

std::int64_t count_bytes(const MemoryArray& array) {
  return std::accumulate(array.shape.begin(), array.shape.end(), std::int64_t{array.type.bytes},
                         std::multiplies());
}

/// Joins the axes that follow on in memory, so that the last is as long as can be. It leaves at least one.
MemoryArray with_fewest_axes(const MemoryArray& array) {
  MemoryArray joined{array.name, array.first, array.type, {1}, {array.type.bytes}};
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] == 1) continue;
    if (joined.shape.back() == 1 || joined.strides.back() == array.shape[axis] * array.strides[axis]) {
      joined.shape.back() *= array.shape[axis];
      joined.strides.back() = array.strides[axis];
    } else {
      joined.shape.push_back(array.shape[axis]);
      joined.strides.push_back(array.strides[axis]);
    }
  }
  return joined;
}

void copy_line(const char* from, std::int64_t stride, std::int64_t width, std::span<char> to) {
  if (stride == width) {
    std::memcpy(to.data(), from, to.size());
    return;
  }
  for (std::int64_t index = 0; index * width < std::ssize(to); ++index) {
    // A constant size makes the usual case one move.
    width == sizeof(double) ? std::memcpy(&to[index * width], from + index * stride, sizeof(double))
                            : std::memcpy(&to[index * width], from + index * stride, width);
  }
}

/// Each layer in C order, one after the other. It is read in whole elements.
class MemorySource final : public ByteSource {
 public:
  MemorySource(const std::string& name, std::span<const MemoryArray> layers)
      : ByteSource(name, std::ssize(layers) * count_bytes(layers.front())) {
    for (const MemoryArray& layer : layers) layers_.push_back(with_fewest_axes(layer));
  }

 private:
  void read_within_bounds(std::int64_t offset, std::span<char> buffer) override {
    const std::int64_t layer_bytes = size() / std::ssize(layers_);
    while (!buffer.empty()) {
      const MemoryArray& layer = layers_[offset / layer_bytes];
      const std::int64_t width = layer.type.bytes;
      std::int64_t index = offset % layer_bytes / width;
      const std::int64_t bytes =
          std::min(std::ssize(buffer), (layer.shape.back() - index % layer.shape.back()) * width);
      const char* from = layer.first;
      for (std::size_t axis = layer.shape.size(); axis-- > 0; index /= layer.shape[axis])
        from += index % layer.shape[axis] * layer.strides[axis];
      copy_line(from, layer.strides.back(), width, buffer.first(bytes));
      buffer = buffer.subspan(bytes);
      offset += bytes;
    }
  }

  std::vector<MemoryArray> layers_;
};

}  // namespace

bool MemoryArray::prefers_fortran_order() const {
  const std::vector<std::int64_t> steps = with_fewest_axes(*this).strides;
  return steps.front() != 0 && std::abs(steps.front()) < std::abs(steps.back());
}

std::shared_ptr<ByteSource> open_bytes(const MemoryArray& array) {
  MemoryArray ordered = array;
  if (array.prefers_fortran_order()) {
    std::ranges::reverse(ordered.shape);
    std::ranges::reverse(ordered.strides);
  }
  return std::make_shared<MemorySource>(array.name, std::span(&ordered, 1));
}

NumberArray open_array(const MemoryArray& array) {
  return {open_bytes(array), 0, array.type, array.shape, array.prefers_fortran_order()};
}

NumberArray open_stack(const std::string& name, std::span<const MemoryArray> layers) {
  const auto is_like_first = [&](const MemoryArray& layer) {
    const MemoryArray& first = layers.front();
    return layer.shape == first.shape && layer.type.kind == first.type.kind &&
           layer.type.bytes == first.type.bytes && layer.type.order == first.type.order;
  };
  if (layers.empty() || !std::ranges::all_of(layers, is_like_first))
    throw InputError(name + ": must hold one or more arrays, of one shape and type");
  std::vector<std::int64_t> shape = layers.front().shape;
  shape.insert(shape.begin(), std::ssize(layers));
  return {std::make_shared<MemorySource>(name, layers), 0, layers.front().type, std::move(shape)};
}

}  // namespace triga::formats
