#include "apps/advect/input_digest.hpp"

#include <numeric>
#include <utility>

#include "runtime/checkpoint.hpp"
#include "runtime/checksum.hpp"

namespace triga::advect {

InputDigest::InputDigest(Problem problem, const TiledGrid& grid)
    : problem_(std::move(problem)),
      ranks_(grid.runtime().ranks()),
      share_(grid.partition().share_of(ranks_.rank())),
      is_watching_(keeps_checkpoints(grid.runtime())) {
  if (!is_watching_) return;
  for (Tracer& tracer : problem_.tracers) watch(tracer.values, "tracers");
  if (problem_.g_factor) watch(*problem_.g_factor, "cell sizes");
  for (WindRecord& record : problem_.winds) {
    for (Array& array : record.courant) watch(array, "winds");
  }
}

void InputDigest::watch(Array& array, const char* group) {
  array.read = [this, &slabs = checksums_[group], number = arrays_++, read = std::move(array.read)](
                   const Box& slab, std::span<double> values) {
    read(slab, values);
    const Index3 first = slab.first();
    // The last faces along an axis count as the last cells'.
    for (int axis = 0; axis < 3; ++axis) {
      if (!is_watching_ || !share_[axis].contains(std::min(first[axis], problem_.shape[axis] - 1))) return;
    }
    const std::array key{number, first[0], first[1], first[2]};
    slabs[key] = checksum(values, checksum(std::span<const std::int64_t>(key)));
  };
}

Fingerprint InputDigest::finish(const Options& options, std::int64_t substeps, bool has_snapshots) {
  Fingerprint print;
  if (!std::exchange(is_watching_, false)) return print;
  for (const auto& [group, slabs] : checksums_) {
    std::uint64_t sum = 0;
    for (const auto& slab : slabs) sum += slab.second;
    const auto sums = ranks_.from_each(sum);
    print.add_checksum(group, std::reduce(sums.begin(), sums.end()));
  }
  const auto& [iterations, nonoscillatory, infinite_gauge, variable_sign, divergent_flow, has_huge_values] =
      options.scheme;
  print.add("shape", fmt::format("{} x {} x {}", problem_.shape[0], problem_.shape[1], problem_.shape[2]))
      .add("number of axes", problem_.dimensions)
      .add("number of iterations", iterations)
      .add("nonoscillatory option", nonoscillatory)
      .add("infinite-gauge option", infinite_gauge)
      .add("variable-sign option", variable_sign)
      .add("divergent-flow option", divergent_flow)
      .add("huge-values option", has_huge_values)
      .add("precision", options.single_precision ? "single" : "double")
      .add("number of substeps", substeps)
      .add_checksum("boundaries", checksum(std::span<const Boundary>(problem_.boundaries)))
      .add_checksum("poles", checksum(std::span(problem_.polar_rows)));
  if (has_snapshots) print.add("snapshot interval", options.snapshot_every.value());
  if (problem_.winds.size() == 1) return print;
  // More steps would read winds that the checksum does not cover.
  std::vector<double> times;
  times.reserve(problem_.winds.size());
  for (const WindRecord& record : problem_.winds) times.push_back(record.time);
  return print.add("number of steps", options.steps)
      .add_checksum("times of the winds", checksum(std::span(times)));
}

}  // namespace triga::advect
