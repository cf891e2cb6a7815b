#include "codelets/advect/step.hpp"

#include <array>
#include <bit>

#include "codelets/advect/plan.hpp"

namespace triga::advect {
namespace {

using Words = std::array<std::int64_t, sizeof(TileSteps) / sizeof(std::int64_t)>;

template <auto Run>
void unpack_and_run(const Launch& launch, const DeviceContext& device) {
  Words words{};
  const auto numbers = launch.arguments.last(words.size());
  for (std::size_t index = 0; index < words.size(); ++index) words[index] = numbers[index].as<std::int64_t>();
  Run(std::bit_cast<TileSteps>(words), launch.arguments, *device.launcher);
}

}  // namespace

int halo_for(const Scheme& scheme, int dimensions, int steps) {
  return Plan(scheme, dimensions, true, steps).halo();
}

template <class Real>
const Codelet& step_codelet() {
  // An item is one pass over one cell.
  static constexpr Codelet codelet{.name = for_real<Real>("advect_steps_double", "advect_steps_float"),
                                   .cost = {.flops_per_item = 40},
                                   .cpu = unpack_and_run<run_fused<Real>>,
                                   .cuda = unpack_and_run<run_staged<Real>>,
                                   .opencl = unpack_and_run<run_staged<Real>>};
  return codelet;
}

template const Codelet& step_codelet<double>();
template const Codelet& step_codelet<float>();

void append(std::vector<Operand>& operands, const TileSteps& work) {
  for (const std::int64_t word : std::bit_cast<Words>(work)) operands.emplace_back(word);
}

}  // namespace triga::advect
