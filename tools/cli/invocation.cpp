#include "tools/cli/invocation.hpp"

#include <algorithm>
#include <array>

#include "apps/formats/text/text.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/error.hpp"
#include "runtime/support/log.hpp"
#include "tools/cli/forecasts.hpp"
#include "tools/cli/recording.hpp"
#include "tools/cli/resumption.hpp"

namespace triga::cli {
namespace {

void declare_machine_flags(Flags command, RuntimeOptions& options) {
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
  command
      .action("--shares", "WAY", "Of the ranks: by speed (default), or even",
              [&](const std::string& way) { options.balances = way == "speed"; })
      .one_of({"speed", "even"});
}

bool takes_checkpoint_flags(const Command& command) {
  constexpr std::array<std::string_view, 4> names{"mdp", "gemm", "advect", "hydro"};
  return std::ranges::count(names, command.flags.command()) > 0;
}

void declare_reporting_flags(const Command& owner, CommonFlags& flags) {
  Flags command = owner.flags;
  command.group("Reporting");
  command.toggle("--json", flags.json, "Print one JSON object in place of the summary");
  command.counter("-v,--verbose", flags.verbosity, "Log more; twice for every iteration");
  if (!owner.is_solver()) return;
  const std::array recording{
      command.toggle("--analyse", flags.analyses,
                     "Also say how near the schedule came to its bound, and why"),
      command.action("--trace", "FILE.json", "Write every task and message, for Perfetto",
                     [&](const std::string& path) { flags.trace = with_extension(path, ".json"); }),
      command.action("--report", "FILE.html", "Write a page on where the time went",
                     [&](const std::string& path) { flags.report = with_extension(path, ".html"); })};
  Flag dry_run = command.toggle("--dry-run", flags.runtime.rehearses,
                                "Predict the time and memory, and compute nothing");
  for (const Flag flag : recording) dry_run.excludes(flag);
}

}  // namespace

Invocation::Invocation(std::vector<std::string> words, const Catalogue& catalogue)
    : program_(catalogue.name),
      words_(std::move(words)),
      line_(catalogue.name, catalogue.description, catalogue.version) {
  const std::vector<Command> commands = catalogue.declare(line_);
  auto end = words_.end();
  for (const Command& command : commands) {
    if (!command.drive) declare_machine_flags(command.flags, flags_.runtime);
    if (takes_checkpoint_flags(command)) declare_checkpoint_flags(command.flags, flags_.runtime);
    declare_reporting_flags(command, flags_);
    if (command.runs_another && !words_.empty() && words_[0] == command.flags.command())
      end = std::ranges::find(words_, "--");
  }
  std::vector<const char*> own{program_.c_str()};
  std::for_each(words_.begin(), end, [&](const std::string& word) { own.push_back(word.c_str()); });
  answer_ = line_.parse(static_cast<int>(own.size()), own.data());
  if (answer_) return;

  command_ =
      *std::ranges::find_if(commands, [](const Command& command) { return command.flags.is_chosen(); });
  if (end != words_.end()) inner_words_.assign(end + 1, words_.end());
  flags_.json |= std::erase(inner_words_, "--json") > 0;
  if (flags_.runtime.rehearses) flags_.runtime.checkpoint.reset();
  flags_.runtime.records_trace = flags_.analyses || flags_.trace || flags_.report;
}

Run Invocation::perform(const std::shared_ptr<Ranks>& ranks, const Stopwatch& clock) const {
  if (flags_.verbosity > 0)
    log::set_level(flags_.verbosity > 1 && ranks->rank() == 0 ? log::Level::debug : log::Level::info);
  if (command().check) ranks->together(command().check);
  Run run{.command = command().flags.command()};
  if (command().drive) {
    ranks->together([&] { run.report = command().drive(*ranks, inner_words_); });
    run.scheduler = run.report.result.value("scheduler", "");
    run.ranks.resize(static_cast<std::size_t>(ranks->count()));
    run.total_seconds = clock.seconds();
    return run;
  }

  // Before a long read.
  if (flags_.runtime.checkpoint)
    ranks->together([&] { prepare_checkpoint_folder(*flags_.runtime.checkpoint); });
  Recording recording(flags_, *ranks);
  RuntimeOptions options = flags_.runtime;
  if (command().adjust) ranks->together([&] { command().adjust(options, *ranks); });
  Runtime runtime(options, ranks);
  run.scheduler = runtime.scheduler();
  ranks->together([&] { run.report = command().run(runtime); });
  if (flags_.runtime.rehearses) run.report = predict_run(runtime, command(), run.report);
  run.ranks = runtime.statistics();
  run.total_seconds = clock.seconds();
  recording.finish(runtime, program_ + " " + join_words(words_), run);
  return run;
}

void forward_flag(Flags& command, const std::string& name, std::vector<std::string>& words) {
  command.action(name, "VALUE", "As for the solver", [&words, name](const std::string& value) {
    words.insert(words.end(), {name, value});
  });
}

void forward_machine_flags(Flags& command, std::vector<std::string>& words) {
  for (const char* name : {"--cpus", "--memory", "--device-memory", "--scratch", "--tile-size", "--shares"})
    forward_flag(command, name, words);
}

std::string join_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::none_of(word, formats::is_blank);
    text += (text.empty() ? "" : " ") + (is_plain ? word : "'" + word + "'");
  }
  return text;
}

std::string with_extension(const std::string& path, const std::string& extension) {
  if (!formats::to_lower(path).ends_with(extension))
    throw InputError(path + ": the name must end in " + extension);
  return path;
}

}  // namespace triga::cli
