#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>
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

void declare_common_flags(CLI::App& command, CommonFlags& flags) {
  RuntimeOptions& options = flags.runtime;
  const auto add_parsed = [&](const char* name, const char* type, auto& target, auto parse, const char* help) {
    const auto store = [=, &target](const std::string& text) {
      try {
        target = parse(text);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name, error.what()));
      }
    };
    command.add_option_function<std::string>(name, store, help)->type_name(type);
  };
  const auto as_is = [](const std::string& text) { return text; };

  command.option_defaults()->group("Machine");
  add_parsed("--devices", "LIST", options.devices, parse_devices, "auto (default), or any of cpu,cuda,opencl");
  command.add_option("--cpus", options.cpus, "CPU workers per rank");
  add_parsed("--sched", "NAME", options.scheduler, as_is, "A StarPU policy, such as eager, lws or dmdas");
  add_parsed("--memory", "SIZE", options.memory, parse_bytes, "Budget per rank, such as 8G; the rest streams from disk");
  add_parsed("--device-memory", "SIZE", options.device_memory, parse_bytes, "Budget per device");
  add_parsed("--scratch", "DIR", options.scratch, as_is, "For data beyond --memory (default $TMPDIR or /var/tmp)");
  add_parsed("--tile-size", "SIZE", options.tile_bytes, parse_bytes, "Bytes per tile (default: chosen for the workers)");

  command.option_defaults()->group("Reporting");
  command.add_flag("--json", flags.json, "Print one JSON object in place of the summary");
  command.add_flag("-v,--verbose", flags.verbosity, "Log more; twice for every iteration");
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("stdout cannot be written");
  }
}

void execute(const Command& command, const CommonFlags& flags, const std::shared_ptr<Ranks>& ranks, const Stopwatch& clock) {
  if (flags.verbosity > 0) log::set_level(flags.verbosity > 1 && ranks->rank() == 0 ? log::Level::debug : log::Level::info);
  if (command.check) ranks->together(command.check);
  Runtime runtime(flags.runtime, ranks);
  Run run{.command = command.arguments->get_name(), .scheduler = runtime.scheduler()};
  ranks->together([&] { run.report = command.run(runtime); });
  run.ranks = runtime.statistics();
  run.total_seconds = clock.seconds();
  if (ranks->rank() == 0) print(flags.json ? as_json(run) : as_text(run));
  if (!run.report.failure.empty()) throw Error(run.report.failure);
}

void parse_and_execute(int count, const char* const* words, const std::shared_ptr<Ranks>& ranks, const Stopwatch& clock) {
  CLI::App program("Solvers that use every core, GPU and MPI rank that they are given.", "triga");
  program.set_version_flag("--version", "triga " TRIGA_VERSION);
  program.require_subcommand(0, 1);
  CommonFlags flags;
  const std::array commands{add_mdp_command(program), add_devices_command(program)};
  for (const Command& command : commands) declare_common_flags(*command.arguments, flags);
  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    if (ranks->rank() == 0) program.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  const auto* chosen = std::ranges::find_if(commands, [](const Command& it) { return it.arguments->parsed(); });
  if (chosen == commands.end()) throw InputError("no command was given\n\n" + program.help());
  execute(*chosen, flags, ranks, clock);
}

}  // namespace
}  // namespace triga::cli

int main(int count, char** words) {
  const triga::Stopwatch clock;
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
