#pragma once

#include <optional>
#include <string>

#include "apps/solve/decomposition/solve.hpp"
#include "tools/cli/command.hpp"

namespace triga::cli {

/// The flags of domain decomposition, which `solve` and `poisson` share.
class DecompositionFlags {
 public:
  /// Returns the names of all methods, the direct ones too. Dirichlet-Neumann needs a mesh.
  static std::vector<std::string> method_names(bool has_mesh);

  void declare(Flags& command, bool has_mesh);
  /// Nothing for a direct method. Throws `InputError` for a bad value.
  [[nodiscard]] std::optional<solve::decomposition::Options> options(const std::string& method,
                                                                     double tolerance) const;
  /// Warns of flags that mean nothing to the method.
  void warn_of_unused(const Ranks& ranks, const std::string& method) const;

 private:
  std::optional<Flags> command_;
  solve::decomposition::Options options_;
  std::string coarse_ = "auto";
  std::string krylov_ = "auto";
  std::string interface_ = "auto";
};

/// Adds the fields of both errors, and a line for the second. A solution that has few correct digits also
/// gets a warning.
void describe_errors(const Ranks& ranks, double backward_error, double forward_error, Report& report);

/// Adds the solver's fields and lines.
void describe(const Ranks& ranks, const solve::decomposition::Options& options,
              const solve::decomposition::Result& result, Report& report);

}  // namespace triga::cli
