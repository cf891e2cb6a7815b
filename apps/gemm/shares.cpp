#include "apps/gemm/shares.hpp"

#include <algorithm>

#include "codelets/dense/gemm.hpp"
#include "runtime/resources.hpp"
#include "runtime/tiling.hpp"

namespace triga::gemm {
namespace {

constexpr int probe_edge = 384;

bool are_alike(const std::vector<double>& speeds, double ratio) {
  return std::ranges::max(speeds) <= ratio * std::ranges::min(speeds);
}

/// Models cannot know that another job has half of a node, and a share does not move once it has begun. So
/// before a long product, ranks with like workers race each other for a moment.
std::vector<double> speeds_of_ranks(Runtime& runtime, double flops, Precision precision) {
  constexpr double long_product_flops_per_worker = 3e10;
  /// Less than this may be the noise of so short a race.
  constexpr double clear_lead = 1.35;
  std::vector<double> speeds = modelled_speeds(runtime, typical_product(precision));
  if (!follows_measured_speeds(runtime) || !are_alike(speeds, 1)) return speeds;
  const Resources resources = resources_of(runtime);
  Ranks& ranks = runtime.ranks();
  if (ranks.any(flops < long_product_flops_per_worker * resources.workers * ranks.count() ||
                resources.task_bytes < 8 * std::int64_t{sizeof(double)} * probe_edge * probe_edge)) {
    return speeds;
  }
  time_products<double>(runtime, probe_edge, 1);
  const std::vector<double> measured = ranks.from_each(1 / time_products<double>(runtime, probe_edge, 24));
  runtime.start_compute_clock();
  return are_alike(measured, clear_lead) ? speeds : measured;
}

IndexRange weighted_part(IndexRange whole, std::span<const double> weights, std::size_t index) {
  const auto ends = share_ends(whole.size(), weights);
  return {whole.begin + (index > 0 ? ends[index - 1] : 0), whole.begin + ends[index]};
}

}  // namespace

TypicalTask typical_product(Precision precision) {
  // As for square tiles with an edge of about 600.
  constexpr double flops_per_byte = 50;
  return {precision == Precision::float32 ? &dense::sgemm_codelet : &dense::dgemm_codelet,
          flops_per_byte / dense::gemm_flops_per_item};
}

template <class T>
double time_products(Runtime& runtime, int edge, int rounds) {
  const Buffer<T> factor = runtime.upload<T>(std::vector<T>(static_cast<std::size_t>(edge) * edge, 1));
  std::vector<Buffer<T>> results(static_cast<std::size_t>(resources_of(runtime).workers));
  const std::array<Buffer<T>, 2> factors{factor, runtime.upload<T>(HostView(read(factor)).span())};
  for (Buffer<T>& result : results) result = runtime.allocate<T>(factor.size());
  runtime.wait();
  const Stopwatch watch;
  for (int round = 0; round < rounds; ++round) {
    for (const Buffer<T>& result : results) {
      runtime.submit(dense::gemm<T, Access::write>.over(dense::gemm_items(edge, edge, edge)),
                     read(factors[0]), read(factors[1]), write(result), false, false, edge, edge, edge, T{1},
                     T{0});
    }
  }
  for (const Buffer<T>& result : results) const HostView done(read(result));
  return watch.seconds();
}

template double time_products<double>(Runtime&, int, int);
template double time_products<float>(Runtime&, int, int);

Block share_of_product(Runtime& runtime, const Block& whole, std::int64_t terms, Precision precision) {
  const std::vector<double> speeds =
      speeds_of_ranks(runtime, 2 * static_cast<double>(whole.size()) * static_cast<double>(terms), precision);
  const auto rank = static_cast<std::size_t>(runtime.ranks().rank());
  const auto down = static_cast<std::size_t>(grid_height(whole, std::ssize(speeds)));
  std::vector<double> column_speeds(speeds.size() / down);
  for (std::size_t other = 0; other < speeds.size(); ++other) column_speeds[other / down] += speeds[other];
  return {weighted_part(whole.rows, std::span(speeds).subspan(rank / down * down, down), rank % down),
          weighted_part(whole.columns, column_speeds, rank / down)};
}

}  // namespace triga::gemm
