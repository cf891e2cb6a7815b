#include "apps/gemm/shares.hpp"

#include "apps/dense/speeds.hpp"
#include "codelets/dense/gemm.hpp"
#include "runtime/engine/core_task.hpp"
#include "runtime/support/partition.hpp"

namespace triga::gemm {

TypicalTask typical_product(Precision precision) {
  return dense::like_a_product(precision == Precision::float32 ? dense::sgemm_codelet : dense::dgemm_codelet);
}

Schedule schedule_for(Runtime& runtime, const Shape& shape, Precision precision, const Resources& resources) {
  const TypicalTask task = typical_product(precision);
  const bool has_accelerators = worker_mix(runtime).accelerators > 0;
  const Span span = [&](const Shape& each, std::int64_t count) {
    return modelled_span(runtime, task, static_cast<double>(dense::gemm_items(each.m, each.n, each.k)),
                         count);
  };
  const int multipliers = count_useful_workers(runtime, task);
  return choose_schedule(shape, precision == Precision::float32 ? sizeof(float) : sizeof(double), resources,
                         has_accelerators && multipliers > 1 ? span : Span(), multipliers);
}

Block share_of_product(Runtime& runtime, const Block& whole, std::int64_t terms, Precision precision) {
  const double flops = 2 * static_cast<double>(whole.size()) * static_cast<double>(terms);
  const std::vector<double> speeds =
      dense::checked_by_benchmark(runtime, modelled_speeds(runtime, typical_product(precision)), flops);
  const auto rank = static_cast<std::size_t>(runtime.ranks().rank());
  const auto down = static_cast<std::size_t>(grid_height(whole, std::ssize(speeds)));
  std::vector<double> column_speeds(speeds.size() / down);
  for (std::size_t other = 0; other < speeds.size(); ++other) column_speeds[other / down] += speeds[other];
  return {split_by_weight(whole.rows, std::span(speeds).subspan(rank / down * down, down))[rank % down],
          split_by_weight(whole.columns, column_speeds)[rank / down]};
}

}  // namespace triga::gemm
