#include "apps/advect/input_digest.hpp"

#include <utility>

#include "runtime/all_reduce.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/checksum.hpp"

namespace triga::advect {
namespace {

using SlabKey = std::array<std::int64_t, 4>;

/// Calls `visit(array, its shape, its group, its number)`.
template <class Visit>
void for_each_array(Problem& problem, Visit visit) {
  std::int64_t number = 0;
  for (Tracer& tracer : problem.tracers) visit(tracer.values, problem.shape, "tracers", number++);
  if (problem.g_factor) visit(*problem.g_factor, problem.shape, "cell sizes", number++);
  for (WindRecord& record : problem.winds) {
    for (std::size_t axis = 0; axis < record.courant.size(); ++axis) {
      Index3 faces = problem.shape;
      ++faces[axis];
      visit(record.courant[axis], faces, "winds", number++);
    }
  }
}

SlabKey key_of(std::int64_t array, const Box& slab) {
  return {array, slab[0].begin, slab[1].begin, slab[2].begin};
}

std::uint64_t slab_checksum(const SlabKey& key, std::span<const double> values) {
  return checksum(values, checksum(std::span<const std::int64_t>(key)));
}

Fingerprint with_grid_and_times(Fingerprint print, const Problem& problem, std::int64_t steps) {
  print.add("shape", fmt::format("{} x {} x {}", problem.shape[0], problem.shape[1], problem.shape[2]))
      .add("number of axes", problem.dimensions)
      .add_checksum("boundaries", checksum(std::span<const Boundary>(problem.boundaries)))
      .add_checksum("poles", checksum(std::span(problem.polar_rows)));
  if (problem.winds.size() == 1) return print;
  // More steps would read winds that the checksum does not cover.
  std::vector<double> times;
  times.reserve(problem.winds.size());
  for (const WindRecord& record : problem.winds) times.push_back(record.time);
  return print.add("number of steps", steps).add_checksum("times of the winds", checksum(std::span(times)));
}

}  // namespace

InputDigest::InputDigest(Problem problem, const TiledGrid& grid)
    : problem_(std::move(problem)),
      ranks_(grid.runtime().ranks()),
      share_(grid.partition().share_of(ranks_.rank())),
      is_watching_(keeps_checkpoints(grid.runtime())) {
  if (!is_watching_) return;
  for_each_array(
      problem_, [this](Array& array, const Index3& /*shape*/, const char* group, std::int64_t number) {
        array.observe = [this, &slabs = checksums_[group], number](const Box& slab,
                                                                   std::span<const double> values) {
          // The last faces along an axis count as the last cells'.
          for (int axis = 0; axis < 3; ++axis) {
            if (!is_watching_ || !share_[axis].contains(std::min(slab[axis].begin, problem_.shape[axis] - 1)))
              return;
          }
          const SlabKey key = key_of(number, slab);
          const std::uint64_t sum = slab_checksum(key, values);
          const std::scoped_lock lock(mutex_);
          slabs[key] = sum;
        };
      });
}

Fingerprint InputDigest::finish(std::int64_t steps) {
  Fingerprint print;
  if (!std::exchange(is_watching_, false)) return print;
  for (const auto& [group, slabs] : checksums_) {
    std::uint64_t sum = 0;
    for (const auto& slab : slabs) sum += slab.second;
    print.add_checksum(group, sum_over(ranks_, sum));
  }
  return with_grid_and_times(print, problem_, steps);
}

Fingerprint digest_input(Problem problem, std::int64_t steps) {
  std::map<std::string, std::uint64_t> sums;
  std::vector<double> values;
  for_each_array(problem,
                 [&](const Array& array, const Index3& shape, const char* group, std::int64_t number) {
                   for (const Box& slab : slabs_of(shape, array.fortran_order)) {
                     values.resize(static_cast<std::size_t>(slab.size()));
                     array.read(slab, values);
                     sums[group] += slab_checksum(key_of(number, slab), values);
                   }
                 });
  Fingerprint print;
  for (const auto& [group, sum] : sums) print.add_checksum(group, sum);
  return with_grid_and_times(print, problem, steps);
}

Fingerprint with_options(Fingerprint print, const Options& options, bool has_snapshots) {
  const Scheme& scheme = options.scheme;
  if (has_snapshots) print.add("snapshot interval", options.snapshot_every.value());
  return print.add("number of iterations", scheme.iterations)
      .add("nonoscillatory option", scheme.nonoscillatory)
      .add("infinite-gauge option", scheme.infinite_gauge)
      .add("variable-sign option", scheme.variable_sign)
      .add("divergent-flow option", scheme.divergent_flow)
      .add("precision", options.single_precision ? "single" : "double");
}

Fingerprint with_forms(Fingerprint print, const Problem& problem) {
  for (const Tracer& tracer : problem.tracers) {
    const auto number = &tracer - problem.tracers.data();
    print.add(fmt::format("form of tracer {}", number),
              tracer.form == Form::density ? "density" : "mixing-ratio");
    if (tracer.inflow && has_background(problem))
      print.add(fmt::format("inflow of tracer {}", number), *tracer.inflow);
  }
  return print;
}

}  // namespace triga::advect
