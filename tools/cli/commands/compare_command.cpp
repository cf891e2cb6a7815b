#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "apps/formats/text/csv_writer.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"
#include "tools/cli/commands/catalogue.hpp"
#include "tools/cli/commands/comparison.hpp"
#include "tools/cli/invocation.hpp"
#include "tools/cli/named_files.hpp"
#include "tools/report/charts.hpp"
#include "tools/report/text_file.hpp"

namespace triga::cli {
namespace {

struct CompareFlags {
  std::vector<std::string> schedulers;
  std::vector<std::string> device_sets;
  std::int32_t repeats = 3;
  std::optional<double> timeout;
  std::vector<std::string> outputs;
  /// For the solver.
  std::vector<std::string> words;
};

void add_once(std::vector<std::string>& list, std::string_view item) {
  if (std::ranges::count(list, item) == 0) list.emplace_back(item);
}

void add_schedulers(std::vector<std::string>& schedulers, std::string_view list) {
  while (!list.empty()) {
    const std::string_view name = formats::take_until(list, ',');
    if (name.empty()) throw InputError("a name is empty");
    for (const std::string& each : name == "all" ? scheduler_names() : std::vector{std::string(name)})
      add_once(schedulers, each);
  }
}

void add_device_set(std::vector<std::string>& sets, const std::string& list) {
  parse_devices(list);
  add_once(sets, list);
}

/// Moves the solver's own `--sched` and `--devices` to the comparison.
void take_over(std::vector<std::string>& words, CompareFlags& flags) {
  for (auto word = words.begin(); word != words.end();) {
    std::string_view value = *word;
    const std::string name(formats::take_until(value, '='));
    const bool is_joined = name.size() < word->size();
    if ((name != "--sched" && name != "--devices") || (!is_joined && word + 1 == words.end())) {
      ++word;
      continue;
    }
    const std::string given(is_joined ? value : word[1]);
    name == "--sched" ? add_schedulers(flags.schedulers, given) : add_device_set(flags.device_sets, given);
    word = words.erase(word, word + (is_joined ? 1 : 2));
  }
}

std::int64_t all_bytes(const Json& run) {
  std::int64_t bytes = 0;
  for (const Json& way : run["bytes_moved"]) bytes += way.get<std::int64_t>();
  return bytes;
}

Json describe(const std::vector<std::string>& words, const std::vector<Contender>& contenders) {
  Json result{{"solver", words}, {"best", nullptr}, {"runs", Json::array()}};
  for (const Contender& contender : contenders) {
    const Json run = summarise(contender);
    result["runs"].push_back(run);
    if (run.contains("error") ||
        (!result["best"].is_null() && result["best"]["median_seconds"] <= run["median_seconds"]))
      continue;
    result["best"] = {{"scheduler", run["scheduler"]},
                      {"devices", run["devices"]},
                      {"median_seconds", run["median_seconds"]}};
  }
  return result;
}

std::string as_table(const Json& result) {
  constexpr std::string_view row = "{} {:<24} {:<12} {:>9} {:>7} {:>6} {:>11} {:>11}\n";
  std::string table =
      fmt::format(row, ' ', "Scheduler", "Devices", "Median", "Spread", "Idle", "Moved", "Over bound");
  for (const Json& run : result["runs"]) {
    const std::string scheduler = run["scheduler"];
    const std::string devices = run["devices"];
    if (run.contains("error")) {
      table +=
          fmt::format("  {:<24} {:<12} failed: {}\n", scheduler, devices, run["error"].get<std::string>());
      continue;
    }
    const auto percent = [&](const char* name) {
      return fmt::format("{:.1f}%", 100 * run[name].get<double>());
    };
    table += fmt::format(row, run["median_seconds"] == result["best"]["median_seconds"] ? '*' : ' ',
                         scheduler, devices, report::format_seconds(run["median_seconds"]), percent("spread"),
                         percent("idle_share"), format_bytes(all_bytes(run)),
                         fmt::format("{:.2f}x", run["over_lower_bound"].get<double>()));
  }
  return table;
}

void write_csv(io::OutputFile& output, const Json& runs) {
  constexpr std::array figures{"median_seconds", "min_seconds",         "max_seconds",     "spread",
                               "idle_share",     "lower_bound_seconds", "over_lower_bound"};
  formats::CsvWriter csv(output);
  csv.text("scheduler").text("devices");
  for (const char* name : figures) csv.text(name);
  csv.text("bytes_moved").text("error").end_row();
  for (const Json& run : runs) {
    csv.text(run["scheduler"].get<std::string>()).text(run["devices"].get<std::string>());
    for (const char* name : figures) run.contains("error") ? csv.text("") : csv.number(run[name]);
    run.contains("error") ? csv.text("") : csv.integer(all_bytes(run));
    csv.text(run.value("error", "")).end_row();
  }
  csv.finish();
}

std::string as_chart(const Json& result) {
  std::vector<report::TimeBar> bars;
  for (const Json& run : result["runs"]) {
    const auto figure = [&](const char* name) { return run.contains("error") ? 0 : run[name].get<double>(); };
    bars.push_back({run["scheduler"].get<std::string>() + " on " + run["devices"].get<std::string>(),
                    figure("median_seconds"), figure("min_seconds"), figure("max_seconds"),
                    figure("lower_bound_seconds"), run.value("error", "")});
  }
  return report::chart_times("triga " + join_words(result["solver"]), bars);
}

void write_output(io::OutputFile& output, const Json& result) {
  const std::string path = output.path();
  if (formats::to_lower(path).ends_with(".csv")) return write_csv(output, result["runs"]);
  report::TextFile file(output);
  file.print("{}",
             formats::to_lower(path).ends_with(".svg") ? as_chart(result) : report::compact(result) + "\n");
  file.finish();
}

std::vector<Contender> list_contenders(const CompareFlags& flags) {
  using Names = std::vector<std::string>;
  std::vector<Contender> contenders;
  for (const std::string& devices : flags.device_sets.empty() ? Names{"auto"} : flags.device_sets) {
    for (const std::string& scheduler :
         flags.schedulers.empty() ? Names{"eager", "lws", "dmda", "dmdas", "heteroprio"} : flags.schedulers)
      contenders.push_back({scheduler, devices});
  }
  return contenders;
}

Report compare(Ranks& ranks, CompareFlags flags, std::vector<std::string> words) {
  std::deque<io::OutputFile> outputs;
  ranks.together([&] {
    take_over(words, flags);
    words.insert(words.end(), flags.words.begin(), flags.words.end());
    require_solver(words);
    if (std::ranges::count(words, "--dry-run") > 0)
      throw InputError("compare times real runs, so it takes no --dry-run");
    std::vector<std::string> all_words = words;
    all_words.insert(all_words.end(), flags.outputs.begin(), flags.outputs.end());
    for (const std::string& path : flags.outputs) {
      require_named_once(path, all_words);
      if (ranks.rank() == 0) outputs.emplace_back(path);
    }
  });
  std::vector<Contender> contenders = list_contenders(flags);
  hold_contest(ranks, words, contenders, flags.repeats, flags.timeout, flags.outputs, [&] {
    for (io::OutputFile& output : outputs) write_output(output, describe(words, contenders));
  });
  if (std::ranges::all_of(contenders, &Contender::had_bad_input)) throw InputError(contenders[0].failure);

  Report report;
  if (ranks.rank() == 0) report = {.result = describe(words, contenders)};
  if (ranks.rank() == 0) report.summary = as_table(report.result);
  if (std::ranges::none_of(contenders, &std::string::empty, &Contender::failure))
    report.failure = "every run failed; the first: " + contenders[0].failure;
  return report;
}

}  // namespace

Command add_compare_command(CommandLine& line) {
  Flags command = line.add_command(
      "compare", "Time a solver under several schedulers and devices: triga compare -- SOLVER ARGS");
  const auto flags = std::make_shared<CompareFlags>();
  command.group("Comparison");
  command
      .action("--sched", "LIST",
              "StarPU policies, or default or all (default eager,lws,dmda,dmdas,heteroprio)",
              [=](const std::string& list) { add_schedulers(flags->schedulers, list); })
      .repeatable();
  command
      .action("--devices", "LIST", "One set of devices, such as cpu,cuda; repeatable (default auto)",
              [=](const std::string& list) { add_device_set(flags->device_sets, list); })
      .repeatable();
  command.value("--repeat", "N", flags->repeats, "Timed runs of each (default 3)");
  command.value("--timeout", "SECONDS", flags->timeout,
                "For one run on one rank (default: 20 times the first's)");
  command
      .action("-o,--output,--csv,--plot", "FILE", "Write a .csv, a .json or an .svg chart; repeatable",
              [=](const std::string& path) {
                const std::string extension =
                    formats::to_lower(std::filesystem::path(path).extension().string());
                if (extension != ".csv" && extension != ".json" && extension != ".svg")
                  throw InputError(path + ": the name must end in .csv, .json or .svg");
                flags->outputs.push_back(path);
              })
      .repeatable();
  command.group("Machine");
  forward_machine_flags(command, flags->words);
  const auto check = [=] {
    if (flags->repeats < 1) throw InputError("--repeat must be 1 or more");
    if (flags->timeout.value_or(1) <= 0) throw InputError("--timeout must be above 0");
  };
  return {.flags = command,
          .check = check,
          .drive = [=](Ranks& ranks,
                       const std::vector<std::string>& words) { return compare(ranks, *flags, words); },
          .runs_another = true};
}

}  // namespace triga::cli
