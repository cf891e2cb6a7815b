#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

/// A built-in model; docs/mdp.md describes them.
struct Example {
  /// "forest", "dense", "random" or "maze".
  std::string name = "forest";
  std::int64_t states = 1000;
  /// Of "dense" and "random"; 4 if unset.
  std::optional<std::int32_t> actions;
  std::uint64_t seed = 1;
  /// The label, or formula of labels, whose states go into `ModelInfo::labelled`.
  std::optional<std::string> label;
};

/// Every row depends only on the example and its own index, so any share of the model comes out the same.
ModelInfo generate(const Example& example, ModelSink& sink);

}  // namespace triga::mdp
