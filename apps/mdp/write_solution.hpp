#pragma once

#include <filesystem>
#include <optional>

#include "apps/mdp/solve.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::mdp {

/// An `.npz` or `.csv` file for a solution.
class SolutionFile {
 public:
  /// Collective. Throws `InputError` if the extension is unknown or the file cannot be written, so make it
  /// before computing.
  SolutionFile(const std::filesystem::path& path, Ranks& ranks);

  /// Collective. With `per_step`, the policy has a row for each step.
  void write(Runtime& runtime, const Solution& solution, const ModelInfo& info, bool per_step);

 private:
  bool is_table_ = false;
  std::optional<io::OutputFile> file_;
};

}  // namespace triga::mdp
