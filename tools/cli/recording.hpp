#pragma once

#include <optional>

#include "runtime/io/output_file.hpp"
#include "tools/cli/invocation.hpp"

namespace triga::cli {

/// What `--analyse`, `--trace` and `--report` ask for. Both calls are collective.
class Recording {
 public:
  /// Throws `InputError` at once if a file cannot be written.
  Recording(const CommonFlags& flags, Ranks& ranks);

  /// Adds the analysis to `run`, and writes the files.
  void finish(Runtime& runtime, const std::string& command_line, Run& run);

 private:
  std::optional<io::OutputFile> trace_;
  std::optional<io::OutputFile> page_;
};

}  // namespace triga::cli
