#pragma once

#include <cstdint>
#include <optional>

#include "runtime/runtime.hpp"

namespace triga::mdp {

/// The results of a dense tile's backup, where several teams share each state's actions; see
/// codelets/mdp/dense_sweep.hpp.
struct DenseParts {
  /// Nothing unless the tile has too few states to fill a GPU, and each is enough work for several teams.
  static std::optional<DenseParts> allocate(Runtime& runtime, std::int64_t own_states, std::int64_t actions,
                                            std::int64_t states);

  /// Submits the choice of the best part.
  void choose(Runtime& runtime, const Buffer<double>& y, const Buffer<std::int32_t>& chosen,
              double bonus) const;

  /// Of each part.
  std::int32_t actions = 0;
  Buffer<double> values;
  Buffer<std::int32_t> policy;
};

}  // namespace triga::mdp
