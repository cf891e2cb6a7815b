#include "apps/mdp/readers/read_model.hpp"

#include "apps/mdp/readers/model_format.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {

ModelInfo read_model(const ReadOptions& options, ModelSink& sink) {
  const ModelFormat format = detect_format(options.path);
  if (format == ModelFormat::npz) return read_npz_model(options, sink);
  if (options.transitions) {
    throw InputError(options.path.string() + ": is not an .npz, so it has no array of transitions to name");
  }
  if (format == ModelFormat::petsc) return read_petsc_model(options, sink);
  if (format == ModelFormat::drn) return read_drn_model(options, sink);
  if (format == ModelFormat::cassandra) return read_cassandra_model(options, sink);
  return read_explicit_model(options, sink);
}

}  // namespace triga::mdp
