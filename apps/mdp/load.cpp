#include "apps/mdp/load.hpp"

#include "apps/mdp/model_builder.hpp"

namespace triga::mdp {

Model load(Runtime& runtime, const ReadOptions& options) {
  ModelBuilder builder(runtime);
  ModelInfo info;
  runtime.ranks().together([&] { info = read_model(options, builder); });
  return builder.finish(std::move(info));
}

Model load(Runtime& runtime, const Example& example) {
  ModelBuilder builder(runtime);
  ModelInfo info;
  runtime.ranks().together([&] { info = generate(example, builder); });
  return builder.finish(std::move(info));
}

}  // namespace triga::mdp
