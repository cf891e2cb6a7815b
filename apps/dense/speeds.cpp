#include "apps/dense/speeds.hpp"

#include <algorithm>

#include "codelets/dense/gemm.hpp"
#include "runtime/engine/resources.hpp"

namespace triga::dense {
namespace {

bool are_alike(const std::vector<double>& speeds, double ratio) {
  return std::ranges::max(speeds) <= ratio * std::ranges::min(speeds);
}

}  // namespace

TypicalTask like_a_product(const Codelet& codelet) {
  constexpr double flops_per_byte = 50;
  return {&codelet, flops_per_byte / codelet.cost.flops_per_item};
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
      runtime.submit(gemm<T, Access::write>.over(gemm_items(edge, edge, edge)), read(factors[0]),
                     read(factors[1]), write(result), false, false, edge, edge, edge, T{1}, T{0});
    }
  }
  for (const Buffer<T>& result : results) const HostView done(read(result));
  return watch.seconds();
}

template double time_products<double>(Runtime&, int, int);
template double time_products<float>(Runtime&, int, int);

std::vector<double> checked_by_benchmark(Runtime& runtime, std::vector<double> modelled, double flops) {
  constexpr int edge = 384;
  constexpr double share_of_work = 0.03;
  /// Fewer would not span enough of the operating system's time slices.
  constexpr double fewest_rounds = 8;
  constexpr double most_rounds = 64;
  /// Less than this may be the noise of so short a benchmark.
  constexpr double clear_lead = 1.35;
  if (!follows_measured_speeds(runtime) || !are_alike(modelled, 1)) return modelled;
  const Resources resources = resources_of(runtime);
  Ranks& ranks = runtime.ranks();
  const double rounds =
      share_of_work * flops / (2.0 * edge * edge * edge * resources.workers * ranks.count());
  if (ranks.any(rounds < fewest_rounds ||
                resources.task_bytes < 8 * std::int64_t{sizeof(double)} * edge * edge))
    return modelled;
  time_products<double>(runtime, edge, 1);
  const double seconds =
      time_products<double>(runtime, edge, static_cast<int>(std::min(rounds, most_rounds)));
  const std::vector<double> measured = ranks.from_each(1 / seconds);
  return are_alike(measured, clear_lead) ? modelled : measured;
}

}  // namespace triga::dense
