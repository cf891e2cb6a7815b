#include "tools/cli/program.hpp"

#include <memory>

#include "perfmodels/model_library.hpp"
#include "tools/cli/calibration_report.hpp"
#include "tools/cli/execution.hpp"
#include "tools/cli/resumption.hpp"

namespace triga::cli {
namespace {

Report run_timed(const Program& program, Runtime& runtime) {
  const Stopwatch watch;
  Report report = program.run(runtime);
  runtime.wait();
  if (report.solve_seconds == 0)
    report.solve_seconds = watch.seconds() - report.read_seconds - report.write_seconds;
  return report;
}

Report calibrate(const Program& program, Runtime& runtime) {
  const auto run_whole = [&](Runtime& confined, std::int64_t /*bytes*/) { program.run(confined); };
  return report_calibration(runtime, {{program.name, program.exercise ? program.exercise : run_whole}},
                            default_calibration_seconds);
}

Command declare_command(const Program& program, CommandLine& line) {
  if (!program.run) throw Error("the program has no function to run");
  Flags flags = line.own_flags();
  flags.group("Problem");
  if (program.declare) program.declare(flags);
  const auto calibrates = std::make_shared<bool>();
  flags.group("Calibration");
  flags.toggle("--calibrate", *calibrates,
               "Time the kernels on every device over many sizes, for later runs");
  const auto saving = std::make_shared<RuntimeOptions>();
  if (program.keeps_checkpoints) declare_checkpoint_flags(flags, *saving);
  const auto check = [=, &program] {
    if (program.check) program.check();
    if (!*calibrates) return;
    for (const std::string other : {"--dry-run", "--analyse", "--trace", "--report"}) {
      if (flags.has(other)) throw InputError("--calibrate excludes " + other);
    }
    if (saving->checkpoint) throw InputError("--calibrate excludes --checkpoint");
    perfmodels::require_writable_store();
  };
  const auto run = [=, &program](Runtime& runtime) {
    return *calibrates ? calibrate(program, runtime) : run_timed(program, runtime);
  };
  const auto adjust = [=](RuntimeOptions& options, const Ranks& /*ranks*/) {
    options.checkpoint = saving->checkpoint;
    options.checkpoint_seconds = saving->checkpoint_seconds;
  };
  // A solver is a command that has sizes, even if its result holds none of them.
  return {.flags = flags,
          .check = check,
          .run = run,
          .adjust = adjust,
          .sizes = program.sizes.empty() ? std::vector<std::string>{""} : program.sizes};
}

Catalogue catalogue_of(const Program& program) {
  return {program.name, program.description, program.version,
          [&](CommandLine& line) { return std::vector{declare_command(program, line)}; }};
}

}  // namespace

int run_program(const Program& program, int count, const char* const* words) {
  return execute(catalogue_of(program), count, words);
}

int run_program(const Program& program, int count, const char* const* words, Communicator communicator) {
  return execute(catalogue_of(program), count, words, communicator);
}

}  // namespace triga::cli
