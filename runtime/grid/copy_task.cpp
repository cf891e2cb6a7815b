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
  for_each_copy(
      launch, [](const BoxCopy& copy, const Components& components, const Argument& from,
                 const Argument& to) { copy_box(copy, components, from.as<const Real*>(), to.as<Real*>()); });
}

/// Gathers copies into one launch, or into several if they use too many buffers.
template <class Real>
class CopyLaunch {
 public:
  explicit CopyLaunch(Launcher& launcher) : launcher_(launcher) {}

  void add(const BoxCopy& copy, const Components& components, const Argument& from, const Argument& to) {
    const std::int64_t cells = components.count * Box::of(copy.shape).size();
    if (cells == 0) return;
    if (std::ssize(buffers_) + (is_new(from) ? 1 : 0) + (is_new(to) ? 1 : 0) > copied_buffers) start();
    ++table_[0];
    append({pieces_, cells, copy.shape[0], copy.shape[1], copy.shape[2]});
    append_side(from, copy.from, components.from_size);
    append_side(to, copy.to, components.to_size);
    pieces_ += divide_up(cells, copied_piece);
  }

  void start() {
    if (pieces_ == 0) return;
    const Argument spare = buffers_.front();
    buffers_.resize(copied_buffers, spare);
    buffers_.insert(buffers_.begin(), launcher_.table(table_));
    launcher_.start(*for_real<Real>(grid_copy_double, grid_copy_float).codelet,
                    {static_cast<std::int32_t>(pieces_), buffers_});
    buffers_.clear();
    table_ = {0};
    pieces_ = 0;
  }

 private:
  [[nodiscard]] std::int64_t number_of(const Argument& buffer) const {
    return std::ranges::find(buffers_, buffer.bits, &Argument::bits) - buffers_.begin();
  }

  [[nodiscard]] bool is_new(const Argument& buffer) const {
    return number_of(buffer) == std::ssize(buffers_);
  }

  void append(std::initializer_list<std::int64_t> numbers) {
    for (const std::int64_t number : numbers) table_.push_back(static_cast<std::int32_t>(number));
  }

  void append_side(const Argument& buffer, const Layout& layout, std::int64_t component) {
    if (is_new(buffer)) buffers_.push_back(buffer);
    append({number_of(buffer), layout.offset, component, layout.strides[0], layout.strides[1],
            layout.strides[2]});
  }

  Launcher& launcher_;
  std::vector<Argument> buffers_;
  std::vector<std::int32_t> table_{0};
  std::int64_t pieces_ = 0;
};

template <class Real>
void copy_by_kernels(const Launch& launch, const DeviceContext& device) {
  CopyLaunch<Real> copies(*device.launcher);
  for_each_copy(launch, [&](const auto&... copy) { copies.add(copy...); });
  copies.start();
}

template <class Real>
constexpr Codelet copy_boxes{.name = for_real<Real>("grid_boxes_double", "grid_boxes_float"),
                             .cpu = copy_by_rows<Real>,
                             .cuda = copy_by_kernels<Real>,
                             .opencl = copy_by_kernels<Real>};

}  // namespace

template <class Real>
void copy_box(const BoxCopy& copy, const Components& components, const Real* from, Real* to) {
  for (std::int64_t component = 0; component < components.count; ++component) {
    const Real* source = from + component * components.from_size;
    Real* target = to + component * components.to_size;
    if (copy.shape[2] > 1 && copy.shape[2] <= short_row) {
      copy_short_rows(copy, source, target);
    } else {
      copy_cells(Box::of(copy.shape), source, copy.from, target, copy.to);
    }
  }
}

template <class Real>
const Codelet& copy_codelet() {
  return copy_boxes<Real>;
}

template void copy_box(const BoxCopy&, const Components&, const double*, double*);
template void copy_box(const BoxCopy&, const Components&, const float*, float*);
template const Codelet& copy_codelet<double>();
template const Codelet& copy_codelet<float>();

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
