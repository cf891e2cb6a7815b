#include "codelets/advect/step.hpp"

#include <array>

#include "codelets/advect/march_kernel.hpp"
#include "codelets/advect/plan.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::advect {
namespace {

constexpr double flops_per_item = 64;
/// That an accelerator's launches read and write in that time.
constexpr double values_per_item = 3;

template <auto Run>
void unpack_and_run(const Launch& launch, const DeviceContext& device) {
  Run(unpack_last<TileSteps>(launch), launch.arguments, *device.launcher);
}

template <class Real>
void run_on_core(const TileSteps& work, std::span<const Argument> buffers, Launcher& launcher) {
#ifdef __x86_64__
  if (std::is_same_v<Real, double> && can_interleave(work)) return run_interleaved(work, buffers, launcher);
#endif
  run_fused<Real>(work, buffers, launcher);
}

}  // namespace

bool can_interleave(const TileSteps& work) {
  constexpr int fewest_steps = 3;
  constexpr std::int64_t shortest_row = 64;
  const Scheme& scheme = work.scheme;
  return instruction_set() != InstructionSet::baseline && work.dimensions == 2 && !work.has_g_factor &&
         work.steps >= fewest_steps && work.shape[1] >= shortest_row && scheme.passes() == 2 &&
         !scheme.mixing_ratio;
}

int halo_for(const Scheme& scheme, int dimensions, int steps) {
  return Plan({.scheme = scheme, .dimensions = dimensions, .steps = steps, .has_g_factor = true}).halo();
}

double items_per_cell(const Scheme& scheme, int dimensions) {
  // Operations, by the number of dimensions.
  constexpr std::array donor{8.0, 12.0, 18.0};
  constexpr std::array corrective{14.0, 46.0, 102.0};
  constexpr std::array limiter{32.0, 54.0, 76.0};
  const auto index = static_cast<std::size_t>(dimensions - 1);
  const double later_pass = corrective.at(index) + (scheme.nonoscillatory ? limiter.at(index) : 0);
  return (donor.at(index) + (scheme.passes() - 1) * later_pass) / flops_per_item;
}

template <class Real>
const Codelet& step_codelet() {
  static constexpr Codelet codelet{
      .name = for_real<Real>("advect_steps_double", "advect_steps_float"),
      .cost = {.flops_per_item = flops_per_item, .staged_bytes_per_item = values_per_item * sizeof(Real)},
      .cpu = unpack_and_run<run_on_core<Real>>,
      .cuda = unpack_and_run<run_marching<Real>>,
      .opencl = unpack_and_run<run_marching<Real>>,
      .made_of = for_real<Real>(advect_march_double, advect_march_float).codelet};
  return codelet;
}

template const Codelet& step_codelet<double>();
template const Codelet& step_codelet<float>();

void append(std::vector<Operand>& operands, const TileSteps& work) {
  append_packed(operands, work);
}

}  // namespace triga::advect
