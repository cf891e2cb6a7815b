#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <memory>
#include <new>

#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/stopwatch.hpp"
#include "tools/cli/report.hpp"

namespace triga::cli {
namespace {

struct CommonFlags {
  RuntimeOptions runtime{.show_progress = true};
  bool json = false;
  int verbosity = 0;
};

void declare_common_flags(Flags command, CommonFlags& flags) {
  RuntimeOptions& options = flags.runtime;
  command.group("Machine");
  command.action("--devices", "LIST", "auto (default), or any of cpu,cuda,opencl",
                 [&](const std::string& list) { options.devices = parse_devices(list); });
  command.value("--cpus", "N", options.cpus, "CPU workers per rank");
  command.value("--sched", "NAME", options.scheduler, "A StarPU policy, such as eager, lws or dmdas");
  command.action("--memory", "SIZE", "Budget per rank, such as 8G; the rest streams from disk",
                 [&](const std::string& size) { options.memory = parse_bytes(size); });
  command.action("--device-memory", "SIZE", "Budget per device",
                 [&](const std::string& size) { options.device_memory = parse_bytes(size); });
  command.action("--scratch", "DIR", "For data beyond --memory (default $TMPDIR or /var/tmp)",
                 [&](const std::string& folder) { options.scratch = folder; });
  command.action("--tile-size", "SIZE", "Bytes per tile (default: chosen for the workers)",
                 [&](const std::string& size) { options.tile_bytes = parse_bytes(size); });

  command.group("Reporting");
  command.toggle("--json", flags.json, "Print one JSON object in place of the summary");
  command.counter("-v,--verbose", flags.verbosity, "Log more; twice for every iteration");
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("stdout cannot be written");
  }
}

void execute(const Command& command, const CommonFlags& flags, const std::shared_ptr<Ranks>& ranks,
             const Stopwatch& clock) {
  if (flags.verbosity > 0)
    log::set_level(flags.verbosity > 1 && ranks->rank() == 0 ? log::Level::debug : log::Level::info);
  if (command.check) ranks->together(command.check);
  RuntimeOptions options = flags.runtime;
  if (command.adjust) ranks->together([&] { command.adjust(options, *ranks); });
  Runtime runtime(options, ranks);
  Run run{.command = command.flags.command(), .scheduler = runtime.scheduler()};
  ranks->together([&] { run.report = command.run(runtime); });
  run.ranks = runtime.statistics();
  run.total_seconds = clock.seconds();
  if (ranks->rank() == 0) print(flags.json ? as_json(run) : as_text(run));
  if (!run.report.failure.empty()) throw Error(run.report.failure);
}

void parse_and_execute(int count, const char* const* words, const std::shared_ptr<Ranks>& ranks,
                       const Stopwatch& clock) {
  CommandLine line;
  CommonFlags flags;
  const Command gemm = add_gemm_command(line);
  const std::array commands{add_mdp_command(line),
                            gemm,
                            add_gemm_plan_command(gemm.flags),
                            add_convert_command(line),
                            add_solve_command(line),
                            add_advect_command(line),
                            add_poisson_command(line),
                            add_devices_command(line)};
  for (const Command& command : commands) declare_common_flags(command.flags, flags);
  if (const auto answer = line.parse(count, words)) {
    if (ranks->rank() == 0) print(*answer);
    return;
  }
  for (const Command& command : commands) {
    if (command.flags.is_chosen()) execute(command, flags, ranks, clock);
  }
}

}  // namespace
}  // namespace triga::cli

int main(int count, char** words) {
  const triga::Stopwatch clock;
  // A limit on file sizes then fails a write as a full disk does, and the temporary files are removed.
  std::signal(SIGXFSZ, SIG_IGN);
  std::shared_ptr<triga::Ranks> ranks;
  // Every rank has the same error by now.
  const auto fail = [&](int status, const char* message) {
    if (!ranks || ranks->rank() == 0) triga::log::write(triga::log::Level::error, message);
    return status;
  };
  try {
    ranks = std::make_shared<triga::Ranks>();
    triga::cli::parse_and_execute(count, words, ranks, clock);
    return 0;
  } catch (const triga::InputError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}
