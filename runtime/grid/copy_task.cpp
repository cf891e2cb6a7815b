#include "runtime/grid/copy_task.hpp"

#include <algorithm>

#include "runtime/engine/engine.hpp"
#include "runtime/grid/grid_kernels.hpp"

namespace triga::detail {
namespace {

constexpr std::int64_t short_row = 4;

/// Calls `visit(copy, components, from, to)` for each copy that the numbers after the buffers describe.
template <class Visit>
void for_each_copy(const Launch& launch, Visit visit) {
  auto next = std::ranges::find(launch.arguments, false, &Argument::is_buffer);
  const auto number = [&] { return (next++)->as<std::int64_t>(); };
  const auto triple = [&] { return Index3{number(), number(), number()}; };
  while (next != launch.arguments.end()) {
    const Argument& from = launch.arguments[number()];
    const Argument& to = launch.arguments[number()];
    const Components components{number(), number(), number()};
    visit(BoxCopy{triple(), {number(), triple()}, {number(), triple()}}, components, from, to);
  }
}

/// A halo across the rows takes a few cells from each, so the time goes to cache misses unless they overlap.
template <class Real>
void copy_short_rows(const BoxCopy& copy, const Real* from, Real* to) {
  const auto [planes, rows, columns] = copy.shape;
  const Layout source = copy.from;
  const Layout target = copy.to;
  for (std::int64_t plane = 0; plane < planes; ++plane) {
    const Real* row = from + source({plane, 0, 0});
    Real* result = to + target({plane, 0, 0});
    for (std::int64_t left = rows; left > 0; --left, row += source.strides[1], result += target.strides[1]) {
      __builtin_prefetch(row + source.strides[0]);
      __builtin_prefetch(result + target.strides[0], 1);
#pragma GCC unroll 4
      for (std::int64_t column = 0; column < short_row; ++column) {
        if (column < columns) result[column * target.strides[2]] = row[column * source.strides[2]];
      }
    }
  }
}

template <class Real>
void copy_by_rows(const Launch& launch, const DeviceContext& /*device*/) {
  for_each_copy(launch, [](const BoxCopy& copy, const Components& components, const Argument& from,
                           const Argument& to) {
    for (std::int64_t component = 0; component < components.count; ++component) {
      const Real* source = from.as<const Real*>() + component * components.from_size;
      Real* target = to.as<Real*>() + component * components.to_size;
      if (copy.shape[2] > 1 && copy.shape[2] <= short_row) {
        copy_short_rows(copy, source, target);
      } else {
        copy_cells(Box::of(copy.shape), source, copy.from, target, copy.to);
      }
    }
  });
}

/// The same copy, with a last axis that is long enough for a team if it has one.
BoxCopy with_long_rows(BoxCopy copy) {
  const auto axis = std::ranges::max(
      {2, 1, 0}, {}, [&](int it) { return std::min<std::int64_t>(copy.shape[it], team_lanes / 2); });
  for (Index3* numbers : {&copy.shape, &copy.from.strides, &copy.to.strides})
    std::swap((*numbers)[axis], (*numbers)[2]);
  return copy;
}

template <class Real>
void copy_by_kernels(const Launch& launch, const DeviceContext& device) {
  for_each_copy(launch, [&](const BoxCopy& given, const Components& components, const Argument& from,
                            const Argument& to) {
    const auto narrow = [](std::int64_t number) { return static_cast<std::int32_t>(number); };
    const auto [shape, source, target] = with_long_rows(given);
    device.launcher->start(for_real<Real>(grid_copy_double, grid_copy_float),
                           narrow(components.count * shape[0] * shape[1] * divide_up(shape[2], copied_piece)),
                           narrow(shape[0]), narrow(shape[1]), narrow(shape[2]), from, narrow(source.offset),
                           narrow(components.from_size), narrow(source.strides[0]), narrow(source.strides[1]),
                           narrow(source.strides[2]), to, narrow(target.offset), narrow(components.to_size),
                           narrow(target.strides[0]), narrow(target.strides[1]), narrow(target.strides[2]));
  });
}

template <class Real>
constexpr Codelet copy_boxes{.name = for_real<Real>("grid_boxes_double", "grid_boxes_float"),
                             .cpu = copy_by_rows<Real>,
                             .cuda = copy_by_kernels<Real>,
                             .opencl = copy_by_kernels<Real>};

}  // namespace

template <class Real>
int CopyTask<Real>::add_buffer(const Operand& buffer) {
  operands_.push_back(buffer);
  return static_cast<int>(operands_.size()) - 1;
}

template <class Real>
void CopyTask<Real>::add_copies(int from, int to, std::span<const BoxCopy> copies,
                                const Components& components) {
  for (const auto& [shape, source, target] : copies) {
    for (const std::int64_t number :
         {std::int64_t{from}, std::int64_t{to}, components.count, components.from_size, components.to_size,
          shape[0], shape[1], shape[2], source.offset, source.strides[0], source.strides[1],
          source.strides[2], target.offset, target.strides[0], target.strides[1], target.strides[2]}) {
      numbers_.emplace_back(number);
    }
    cells_ += components.count * Box::of(shape).size();
  }
}

template <class Real>
void CopyTask<Real>::submit(Runtime& runtime, bool is_urgent) {
  operands_.insert(operands_.end(), numbers_.begin(), numbers_.end());
  numbers_ = {};
  if (cells_ == 0) return;
  check_operands(copy_boxes<Real>, operands_);
  runtime.engine()->submit(copy_boxes<Real>, cells_, operands_, {}, is_urgent);
}

template class CopyTask<double>;
template class CopyTask<float>;

}  // namespace triga::detail
