#include "runtime/io/output_file.hpp"

#include <utility>

#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/run_files.hpp"

namespace triga::io {

namespace fs = std::filesystem;

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)), target_(target_of(path_)), temporary_(temporary_in(target_.parent_path())) {
  remover_.emplace(temporary_);
  // The trial file goes at once, in case the remover is killed with the run.
  try {
    File::create(temporary_, path_.string());
  } catch (const Error& failure) {
    throw InputError(failure.what());
  }
  std::error_code ignored;
  fs::remove(temporary_, ignored);
  claim_output(path_);
}

OutputFile::~OutputFile() {
  release_output(path_);
}

void OutputFile::commit() {
  if (std::error_code ignored; !fs::exists(temporary_, ignored))
    throw Error(cannot_write(path_, "nothing was written"));
  // A reader of optional files may have taken the refusal for a fault of the file.
  note_replacement(target_, path_);
  io::commit(temporary_, target_, path_);
}

}  // namespace triga::io
