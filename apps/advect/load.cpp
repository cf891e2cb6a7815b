#include "apps/advect/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <mutex>

#include "apps/formats/distributed_array.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/engine/resident_memory.hpp"
#include "runtime/engine/resources.hpp"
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

/// A slab of an array, in memory that later ones use again.
struct LoadedSlab {
  Box box;
  std::shared_ptr<std::byte> memory;
  std::int64_t room = 0;

  void hold(const Box& slab) {
    box = slab;
    if (slab.size() <= room) return;
    room = slab.size();
    // Unlike a vector's, its pages are first touched by whoever fills them.
    memory = detail::allocate_resident(room * std::int64_t{sizeof(double)});
  }

  /// Of the slab, or of one of its `pieces_of`.
  [[nodiscard]] std::span<double> values(const Box& piece) const {
    return {reinterpret_cast<double*>(memory.get()) + Layout::dense(box)(piece.first()),
            static_cast<std::size_t>(piece.size())};
  }
};

/// How an array goes on the grid.
struct Loading {
  Index3 shape;
  /// The cells to store.
  Box kept = Box::of(shape);
  double divisor = 1;
  /// Tasks show it the values, piece by piece.
  std::function<void(const Box&, std::span<const double>)> check_piece;
  /// This thread shows it the slabs in order.
  std::function<void(const Box&, std::span<const double>)> check_slab;
};

/// Those that this rank's tiles and halos need.
std::vector<Box> needed_slabs(const TiledGrid& grid, const Array& array, const Index3& shape) {
  std::vector<Box> slabs = slabs_of(shape, array.fortran_order);
  std::erase_if(slabs, [&](Box near) {
    // A face at an open edge is also needed by the halo cell beyond it.
    for (int axis = 0; axis < grid.shape().dimensions; ++axis)
      near[axis] = {near[axis].begin - 1, near[axis].end + 1};
    return !grid.touches(near);
  });
  return slabs;
}

std::int64_t slabs_at_once(const Runtime& runtime, const Array& array) {
  constexpr std::int64_t budget_for_slab = 128 << 20;
  // This thread reads a file, and is quickest with memory that stays in its cache.
  const int wanted = std::min(resources_of(runtime).workers, array.is_computed ? 128 : 4);
  return std::clamp<std::int64_t>(runtime.memory_budget() / budget_for_slab, 1, wanted);
}

template <class Real>
void read_slabs(Runtime& runtime, const Problem& problem, const Array& array, const Loading& loading,
                std::span<const LoadedSlab> slabs) {
  constexpr std::int64_t fewest_cells = 1 << 15;
  const std::int64_t workers = array.is_computed ? resources_of(runtime).workers : 4;
  const std::int64_t piece_cells = std::max(fewest_cells, slabs[0].box.size() * std::ssize(slabs) / workers);
  const char* const rule =
      for_real<Real>("every value must be finite", "every value must be finite in single precision");
  const auto is_finite = [](double value) { return std::abs(value) <= std::numeric_limits<Real>::max(); };
  HostBatch::run(runtime, [&](HostBatch& batch) {
    for (const LoadedSlab& slab : slabs) {
      if (!array.is_computed) array.read(slab.box, slab.values(slab.box));
      for (const Box& piece : formats::pieces_of(slab.box, piece_cells)) {
        batch.submit([&, piece, values = slab.values(piece)] {
          if (array.is_computed) array.read(piece, values);
          require_all(problem, array, piece, values, is_finite, rule);
          if (loading.check_piece) loading.check_piece(piece, values);
        });
      }
    }
  });
  for (const LoadedSlab& slab : slabs) {
    if (loading.check_slab) loading.check_slab(slab.box, slab.values(slab.box));
  }
}

/// Cells of a tile or its halo, and where a slab has them.
struct SlabPart {
  Box cells;
  const double* values;
  Layout layout;
};

template <class Real>
void store_part(const SlabPart& part, double divisor, const GridTile& tile, Real* elements) {
  if (divisor == 1) return copy_cells(part.cells, part.values, part.layout, elements, tile.layout);
  for_each_row(part.cells, [&](Index3 first, int axis, std::int64_t length) {
    const double* from = part.values + part.layout(first);
    Real* to = elements + tile.layout(first);
    for (std::int64_t index = 0; index < length; ++index)
      to[index * tile.stride(axis)] = static_cast<Real>(from[index * part.layout.strides[axis]] / divisor);
  });
}

template <class Real>
void store_slabs(GridField<Real>& field, const Array& array, const Loading& loading,
                 std::span<const LoadedSlab> slabs) {
  const TiledGrid& grid = field.grid();
  // Each kept part of a slab, and its copies a period away, that this rank holds.
  Box region = grid.tiles().front().padded;
  for (int axis = 0; axis < 3; ++axis) region[axis].end = grid.tiles().back().padded[axis].end;
  std::vector<SlabPart> images;
  for (const LoadedSlab& slab : slabs) {
    const Box kept = overlap(slab.box, loading.kept);
    for (const Box& image : grid.images(kept, region)) {
      Layout layout = Layout::dense(slab.box);
      layout.offset += layout(kept.first()) - layout(image.first());
      images.push_back({image, slab.values(slab.box).data(), layout});
    }
  }
  HostBatch::run(grid.runtime(), [&](HostBatch& batch) {
    for (const LoadedSlab& slab : slabs) {
      if (array.observe) batch.submit([&] { array.observe(slab.box, slab.values(slab.box)); });
    }
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const GridTile& tile = grid.tiles()[index];
      if (std::ranges::all_of(images,
                              [&](const SlabPart& it) { return overlap(it.cells, tile.padded).empty(); }))
        continue;
      const auto store = [&](std::span<Real> elements) {
        for (SlabPart part : images) {
          part.cells = overlap(part.cells, tile.padded);
          store_part(part, loading.divisor, tile, elements.data());
        }
      };
      batch.submit(store, update(field[index]));
    }
  });
}

template <class Real>
void load_array(GridField<Real>& field, const Problem& problem, const Array& array, const Loading& loading) {
  Runtime& runtime = field.grid().runtime();
  if (is_rehearsal(runtime)) return;
  runtime.ranks().together([&] {
    const std::vector<Box> boxes = needed_slabs(field.grid(), array, loading.shape);
    std::vector<LoadedSlab> slabs(slabs_at_once(runtime, array));
    for (std::size_t first = 0; first < boxes.size(); first += slabs.size()) {
      const auto some = std::span(slabs).first(std::min(slabs.size(), boxes.size() - first));
      for (std::size_t index = 0; index < some.size(); ++index) some[index].hold(boxes[first + index]);
      read_slabs<Real>(runtime, problem, array, loading, some);
      store_slabs(field, array, loading, some);
    }
  });
}

Box layer(Box box, int axis, std::int64_t index) {
  box[axis] = {index, index + 1};
  return box;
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
  load_array(field, problem, array, {problem.shape});
}

template <class Real>
void load_tracer(GridField<Real>& field, const Problem& problem, const Tracer& tracer) {
  const char* const precision = for_real<Real>("double", "single");
  double largest = has_background(problem) ? std::abs(tracer.inflow.value_or(0)) : 0;
  if (!(largest <= std::numeric_limits<Real>::max()))
    throw InputError(
        fmt::format("--inflow must be finite in {} precision, not {:g}", precision, *tracer.inflow));
  if (std::is_same_v<Real, double>) return load_cells(field, problem, tracer.values);
  std::mutex mutex;
  const auto note_largest = [&](const Box& /*piece*/, std::span<const double> values) {
    double own = 0;
    for (const double value : values) own = std::max(own, std::abs(value));
    const std::scoped_lock lock(mutex);
    largest = std::max(largest, own);
  };
  load_array(field, problem, tracer.values, {.shape = problem.shape, .check_piece = note_largest});
  largest = max_over(field.grid().runtime().ranks(), largest);
  if (largest == 0 || largest >= std::numeric_limits<Real>::min()) return;
  throw InputError(fmt::format("{}: the largest value is {:.3g}, which is too small for single precision",
                               tracer.values.name, largest));
}

template <class Real>
void load_g_factor(GridField<Real>& field, const Problem& problem) {
  const Array& array = problem.g_factor.value();
  const auto require_positive = [&](const Box& piece, std::span<const double> values) {
    require_all(
        problem, array, piece, values, [](double g) { return static_cast<Real>(g) > 0; },
        "G must be positive");
  };
  load_array(field, problem, array, {.shape = problem.shape, .check_piece = require_positive});
  field.exchange_halos();
}

template <class Real>
void load_courant(GridField<Real>& field, const Problem& problem, const Array& array, int axis,
                  double divisor) {
  Index3 faces = problem.shape;
  const std::int64_t last = faces[axis]++;
  const Boundary boundary = problem.boundaries[axis];
  Seam seam(problem, array, axis);
  Loading loading{.shape = faces, .divisor = divisor};
  loading.kept[axis] = {boundary == Boundary::wall ? 1 : 0, boundary == Boundary::open ? last + 1 : last};
  if (boundary == Boundary::periodic)
    loading.check_slab = [&](const Box& slab, std::span<const double> values) { seam.check(slab, values); };
  load_array(field, problem, array, loading);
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
