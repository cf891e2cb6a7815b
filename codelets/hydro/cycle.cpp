#include "codelets/hydro/cycle.hpp"

#include "runtime/kernel/packed.hpp"

namespace triga::hydro {

std::vector<Operand> operands_of(const TileCycle& work, const Buffer<double>& state,
                                 const Buffer<double>& next, const Buffer<double>& survey) {
  std::vector operands{Operand(read(state)), Operand(update(next)), Operand(update(survey))};
  append_packed(operands, work);
  return operands;
}

}  // namespace triga::hydro
