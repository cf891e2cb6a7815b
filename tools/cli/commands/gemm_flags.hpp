#pragma once

// What `gemm`, `gemm plan` and `convert` share.

#include "apps/gemm/multiply.hpp"
#include "tools/cli/flags.hpp"

namespace triga::cli {

struct GemmFlags {
  gemm::Problem problem;
  gemm::Output output;
};

inline constexpr const char* formats_help = "An .mtx, .mtx.gz or .npy file, or a .tiles folder";

Flag declare_path(Flags& command, const std::string& name, auto& target, const std::string& help) {
  return command.action(name, "FILE", help, [&target](const std::string& text) { target = text; });
}

void declare_output(Flags& command, GemmFlags& flags);
void declare_product(Flags& command, GemmFlags& flags);
/// Throws `InputError` for flags that do not fit together, and fills in what they imply.
void check_product(const Flags& command, GemmFlags& flags, bool needs_output = true);

const char* name_of(gemm::Precision precision);

}  // namespace triga::cli
