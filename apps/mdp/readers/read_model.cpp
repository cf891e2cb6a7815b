#include "apps/mdp/readers/read_model.hpp"

#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/model_format.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "apps/mdp/readers/reward_choice.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

ModelInfo read_as(ModelFormat format, const ReadOptions& options, ModelSink& sink) {
  if (format == ModelFormat::npz) return read_npz_model(options, sink);
  if (format == ModelFormat::petsc) return read_petsc_model(options, sink);
  if (format == ModelFormat::drn) return read_drn_model(options, sink);
  if (format == ModelFormat::cassandra) return read_cassandra_model(options, sink);
  return read_explicit_model(options, sink);
}

}  // namespace

ModelInfo read_model(const ReadOptions& options, ModelSink& sink) {
  const ModelFormat format = detect_format(options.path);
  if (format != ModelFormat::npz && (options.transitions || options.layout)) {
    throw InputError(options.path.string() +
                     ": is not an .npz, so it has no array of transitions to name or lay out");
  }
  const bool holds_labels = format == ModelFormat::drn || format == ModelFormat::cassandra;
  if (holds_labels && options.label_file)
    throw InputError(options.path.string() + ": holds its own labels; leave out --labels");

  ModelInfo info = read_as(format, options, sink);
  if (format == ModelFormat::explicit_lines) return info;
  // Beside a .tra of the same stem, the files are that model's.
  if (!with_extension(files_sharing_stem(options.path), options.path, ".tra").empty()) return info;
  if (holds_labels) note_unused(companions_of(options.path, Companion::labels), {}, info);
  if (options.needs_rewards)
    note_unused(companions_of(options.path, Companion::rewards), {find_reward_file(options).value_or("")},
                info);
  return info;
}

}  // namespace triga::mdp
