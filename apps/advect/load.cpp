#include "apps/advect/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::advect {
namespace {

/// Room for faces that were computed, or saved, in single precision.
constexpr double periodic_tolerance = 1e-6;

/// Throws for the first of a slab's values that is not `is_fine`.
template <class Test>
void require_all(const Problem& problem, const Array& array, const Box& slab, std::span<const double> values,
                 Test is_fine, std::string_view rule) {
  const auto bad = std::ranges::find_if_not(values, is_fine);
  if (bad == values.end()) return;
  const std::int64_t index = bad - values.begin();
  const Index3 cell{slab[0].begin + index / slab[2].size() / slab[1].size(),
                    slab[1].begin + index / slab[2].size() % slab[1].size(),
                    slab[2].begin + index % slab[2].size()};
  throw InputError(fmt::format("{}: {} is {}; {}", array.name, format_cell(problem, cell),
                               std::isnan(*bad) ? "NaN" : fmt::format("{:g}", *bad), rule));
}

/// Calls `use(slab, values)` for each slab of `shape` that this rank needs.
template <class Real, class Use>
void for_each_slab(const GridField<Real>& field, const Problem& problem, const Array& array,
                   const Index3& shape, Use use) {
  const TiledGrid& grid = field.grid();
  if (is_rehearsal(grid.runtime())) return;
  const char* const rule =
      for_real<Real>("every value must be finite", "every value must be finite in single precision");
  const auto is_finite = [](double value) { return std::abs(value) <= std::numeric_limits<Real>::max(); };
  grid.runtime().ranks().together([&] {
    std::vector<double> values;
    for (const Box& slab : slabs_of(shape, array.fortran_order)) {
      // A face at an open edge is also needed by the halo cell beyond it.
      Box near = slab;
      for (int axis = 0; axis < problem.dimensions; ++axis)
        near[axis] = {slab[axis].begin - 1, slab[axis].end + 1};
      if (!grid.touches(near)) continue;
      values.resize(static_cast<std::size_t>(slab.size()));
      array.read(slab, values);
      require_all(problem, array, slab, values, is_finite, rule);
      use(slab, std::span(values));
    }
  });
}

Box layer(Box box, int axis, std::int64_t index) {
  box[axis] = {index, index + 1};
  return box;
}

std::vector<double> part_of(const Box& slab, std::span<const double> values, const Box& part) {
  std::vector<double> copy(static_cast<std::size_t>(part.size()));
  copy_cells(part, values.data(), Layout::dense(slab), copy.data(), Layout::dense(part));
  return copy;
}

/// Checks that the last faces of a periodic axis repeat the first, which come before them in the file.
class Seam {
 public:
  Seam(const Problem& problem, const Array& array, int axis)
      : problem_(problem), array_(array), axis_(axis) {}

  void check(const Box& slab, std::span<const double> values) {
    const Box seam = layer(Box::of(problem_.shape), axis_, 0);
    const Layout in_slab = Layout::dense(slab);
    Layout in_seam = Layout::dense(seam);
    in_seam.strides[axis_] = 0;
    first_faces_.resize(static_cast<std::size_t>(seam.size()), std::numeric_limits<double>::quiet_NaN());
    copy_cells(overlap(slab, seam), values.data(), in_slab, first_faces_.data(), in_seam);
    for_each_cell(overlap(slab, shifted(seam, axis_, problem_.shape[axis_])), [&](Index3 face) {
      const double first = first_faces_[in_seam(face)];
      const double last = values[in_slab(face)];
      if (!(std::abs(first - last) > periodic_tolerance * std::max(1.0, std::abs(first)))) return;
      throw InputError(
          fmt::format("{}: the last face {} is {:.9g} and the first is {:.9g}, but axis {} is periodic, so "
                      "they must be equal; or give --boundary open or wall",
                      array_.name, format_cell(problem_, face), last, first, axis_));
    });
  }

 private:
  const Problem& problem_;
  const Array& array_;
  int axis_;
  std::vector<double> first_faces_;
};

}  // namespace

std::string format_cell(const Problem& problem, const Index3& cell) {
  std::string text;
  for (const std::int64_t index : problem.trimmed(cell))
    text += fmt::format("{}{}", text.empty() ? "[" : ", ", index);
  return text + "]";
}

template <class Real>
void load_cells(GridField<Real>& field, const Problem& problem, const Array& array) {
  for_each_slab(field, problem, array, problem.shape,
                [&](const Box& slab, std::span<double> values) { field.store(slab, values); });
}

template <class Real>
void load_tracer(GridField<Real>& field, const Problem& problem, const Tracer& tracer) {
  const char* const precision = for_real<Real>("double", "single");
  double largest = has_background(problem) ? std::abs(tracer.inflow.value_or(0)) : 0;
  if (!(largest <= std::numeric_limits<Real>::max()))
    throw InputError(
        fmt::format("--inflow must be finite in {} precision, not {:g}", precision, *tracer.inflow));
  for_each_slab(field, problem, tracer.values, problem.shape, [&](const Box& slab, std::span<double> values) {
    field.store(slab, values);
    if (std::is_same_v<Real, double>) return;
    for (const double value : values) largest = std::max(largest, std::abs(value));
  });
  if (std::is_same_v<Real, double>) return;
  largest = std::ranges::max(field.grid().runtime().ranks().from_each(largest));
  if (largest == 0 || largest >= std::numeric_limits<Real>::min()) return;
  throw InputError(fmt::format("{}: the largest value is {:.3g}, which is too small for single precision",
                               tracer.values.name, largest));
}

template <class Real>
void load_g_factor(GridField<Real>& field, const Problem& problem) {
  const Array& array = problem.g_factor.value();
  for_each_slab(field, problem, array, problem.shape, [&](const Box& slab, std::span<double> values) {
    require_all(
        problem, array, slab, values, [](double g) { return static_cast<Real>(g) > 0; },
        "G must be positive");
    field.store(slab, values);
  });
  field.exchange_halos();
}

template <class Real>
void load_courant(GridField<Real>& field, const Problem& problem, const Array& array, int axis,
                  double divisor) {
  Index3 faces = problem.shape;
  const std::int64_t last = faces[axis]++;
  const Boundary boundary = problem.boundaries[axis];
  Seam seam(problem, array, axis);
  for_each_slab(field, problem, array, faces, [&](const Box& slab, std::span<double> values) {
    if (boundary == Boundary::periodic) seam.check(slab, values);
    if (divisor != 1) {
      for (double& value : values) value /= divisor;
    }
    Box inner = slab;
    if (boundary == Boundary::wall) inner[axis].begin = std::max<std::int64_t>(inner[axis].begin, 1);
    if (boundary != Boundary::open) inner[axis].end = std::min(inner[axis].end, last);
    if (!inner.empty())
      field.store(inner, inner.size() == slab.size() ? values
                                                     : std::span<const double>(part_of(slab, values, inner)));
  });
}

template void load_cells(GridField<double>&, const Problem&, const Array&);
template void load_cells(GridField<float>&, const Problem&, const Array&);
template void load_tracer(GridField<double>&, const Problem&, const Tracer&);
template void load_tracer(GridField<float>&, const Problem&, const Tracer&);
template void load_g_factor(GridField<double>&, const Problem&);
template void load_g_factor(GridField<float>&, const Problem&);
template void load_courant(GridField<double>&, const Problem&, const Array&, int, double);
template void load_courant(GridField<float>&, const Problem&, const Array&, int, double);

}  // namespace triga::advect
