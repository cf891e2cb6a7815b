#include "tools/cli/commands/catalogue.hpp"

#include "runtime/error.hpp"

namespace triga::cli {
namespace {

std::vector<Command> add_commands(CommandLine& line) {
  const Command mdp = add_mdp_command(line);
  const Command gemm = add_gemm_command(line);
  return {mdp,
          gemm,
          add_gemm_plan_command(gemm.flags),
          add_convert_command(line),
          add_advect_command(line),
          add_solve_command(line),
          add_poisson_command(line),
          add_hydro_command(line),
          add_devices_command(line),
          add_calibrate_command(line),
          add_models_command(line),
          add_compare_command(line),
          add_simulate_command(line)};
}

}  // namespace

Catalogue triga_catalogue() {
  return {"triga", "Solvers that use every core, GPU and MPI rank that they are given.", TRIGA_VERSION,
          add_commands};
}

void require_solver(const std::vector<std::string>& words) {
  const char* const usage =
      "give a solver and its arguments after --, as in: -- mdp --example maze --discount 0.99";
  if (words.empty() || words[0].starts_with('-')) throw InputError(usage);
  const Invocation inner(words, triga_catalogue());
  if (inner.answer() || !inner.command().is_solver()) throw InputError(usage);
  if (inner.flags().runtime.checkpoint)
    throw InputError("--checkpoint is for a run on its own; leave it out");
  if (inner.command().check) inner.command().check();
}

}  // namespace triga::cli
