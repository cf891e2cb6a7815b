#include "tools/cli/commands/gemm_flags.hpp"

#include "runtime/error.hpp"

namespace triga::cli {

void declare_output(Flags& command, GemmFlags& flags) {
  command
      .action("--precision", "NAME", "single or double (default: single only if every input is)",
              [&](const std::string& name) {
                flags.problem.precision =
                    name == "single" ? gemm::Precision::float32 : gemm::Precision::float64;
              })
      .one_of({"single", "double"});
  command.toggle("--fortran-order", flags.output.fortran_order, "Write .npy files column by column");
  command.action("--slice-size", "N", "Rows and columns of each slice of a .tiles folder (default 4096)",
                 [&](const std::string& text) {
                   std::int32_t size = 0;
                   parse_into(size, text);
                   if (size < 1) throw InputError("must be at least 1");
                   flags.output.slice_size = size;
                 });
}

void declare_product(Flags& command, GemmFlags& flags) {
  gemm::Problem& problem = flags.problem;
  command.group("Product");
  declare_path(command, "A", problem.a, formats_help);
  declare_path(command, "B", problem.b, formats_help);
  command.value("--alpha", "X", problem.alpha, "The factor of op(A) op(B) (default 1)");
  command.value("--beta", "X", problem.beta, "The factor of C (default 1 with --c)");
  declare_path(command, "--c", problem.c, "The matrix to add; it may also be the output");
  command.toggle("--transpose-a", problem.transpose_a, "Use the transpose of A");
  command.toggle("--transpose-b", problem.transpose_b, "Use the transpose of B");
  command.group("Result");
  declare_path(command, "-o,--output", flags.output.path, formats_help);
  declare_output(command, flags);
}

void check_product(const Flags& command, GemmFlags& flags, bool needs_output) {
  gemm::Problem& problem = flags.problem;
  if (problem.example ? command.has("A") : !command.has("B")) {
    throw InputError(problem.example ? "--example stands in for A and B"
                                     : "give two matrices, A and B; see --help");
  }
  if (problem.example.value_or(0) < 0) throw InputError("--example: a size cannot be negative");
  if (needs_output && !command.has("--output")) throw InputError("give the result's file with -o");
  if (problem.c && !command.has("--beta")) problem.beta = 1;
  if (!problem.c && problem.beta != 0)
    throw InputError("--beta needs the matrix that it scales; give --c FILE");
}

const char* name_of(gemm::Precision precision) {
  return precision == gemm::Precision::float32 ? "single" : "double";
}

}  // namespace triga::cli
