#include "codelets/hydro/cycle.hpp"

#include "codelets/hydro/lagrange_kernel.hpp"
#include "codelets/hydro/remap_kernel.hpp"
#include "codelets/hydro/tasks.hpp"
#include "runtime/grid_rounds.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::hydro {

const Codelet& lagrange_codelet() {
  static constexpr Codelet codelet{
      .name = "hydro_lagrange",
      .cost = {.flops_per_item = 1300, .staged_bytes_per_item = 4 * sizeof(double)},
      .cpu = lagrange_on_core,
      .cuda = lagrange_on_accelerator,
      .opencl = lagrange_on_accelerator,
      .made_of = hydro_march_lagrange.codelet};
  return codelet;
}

const Codelet& remap_codelet() {
  static constexpr Codelet codelet{
      .name = "hydro_remap",
      .cost = {.flops_per_item = 1400, .staged_bytes_per_item = 80 * sizeof(double)},
      .cpu = remap_on_core,
      .cuda = remap_on_accelerator,
      .opencl = remap_on_accelerator,
      .made_of = hydro_march_remap.codelet};
  return codelet;
}

std::vector<Operand> operands_of(const TileCycle& work, const Buffer<double>& state,
                                 const Buffer<double>& next, const Operand& survey) {
  std::vector<Operand> operands;
  operands.reserve(usual_operands);
  operands.assign({Operand(read(state)), Operand(update(next)), survey});
  append_packed(operands, work);
  return operands;
}

}  // namespace triga::hydro
