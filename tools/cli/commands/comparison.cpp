#include "tools/cli/commands/comparison.hpp"

#include <algorithm>
#include <map>

#include "perfmodels/process.hpp"
#include "runtime/error.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/support/log.hpp"
#include "tools/cli/commands/catalogue.hpp"
#include "tools/cli/invocation.hpp"
#include "tools/cli/named_files.hpp"

namespace triga::cli {
namespace {

Json run_in_process(std::vector<std::string> words, const std::string& setting, double timeout) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  const perfmodels::Finished finished = perfmodels::run_process(words, {setting}, timeout);
  if (finished.status == 0) return Json::parse(finished.output);
  std::string cause = finished.cause();
  if (constexpr std::string_view prefix = "error: "; cause.find(prefix) != std::string::npos)
    cause.erase(0, cause.find(prefix) + prefix.size());
  if (finished.status == 2) throw InputError(cause);
  throw Error(cause);
}

/// A rank cannot start a second MPI job, so these runs share the process. A failure spoils only their own
/// `Ranks`.
Json run_on_ranks(std::vector<std::string> words) {
  const Run run = Invocation(std::move(words), triga_catalogue()).perform(std::make_shared<Ranks>());
  if (!run.report.failure.empty()) throw Error(run.report.failure);
  return to_json(run);
}

void run_once(const Ranks& ranks, std::vector<std::string> words, const std::string& setting,
              Contender& contender, double timeout) {
  words.insert(words.end(), {"--devices", contender.devices, "--json", "--analyse"});
  if (contender.scheduler != "default") words.insert(words.end(), {"--sched", contender.scheduler});
  try {
    contender.runs.push_back(ranks.count() > 1 ? run_on_ranks(words)
                                               : run_in_process(words, setting, timeout));
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    contender.failure = error.what();
    contender.had_bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
  }
}

/// Drivers that a process's first runtime hides stay hidden, so the sets with the most devices come first.
std::vector<std::string> device_sets(const std::vector<Contender>& contenders) {
  std::vector<std::string> sets;
  for (const Contender& contender : contenders) {
    if (std::ranges::count(sets, contender.devices) == 0) sets.push_back(contender.devices);
  }
  std::ranges::stable_sort(sets, std::greater{}, [](const std::string& set) {
    return std::pair(set.find("opencl") != std::string::npos, set != "cpu");
  });
  return sets;
}

double median_of(const Contender& contender, const std::function<double(const Json&)>& figure) {
  std::vector<double> values(contender.runs.size());
  std::ranges::transform(contender.runs, values.begin(), figure);
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

void hold_contest(Ranks& ranks, const std::vector<std::string>& words, std::vector<Contender>& contenders,
                  int repeats, std::optional<double> timeout, const std::vector<std::string>& outputs,
                  const std::function<void()>& after_each) {
  io::note_repetition();
  const std::string setting = comparison_setting(outputs);
  std::map<std::string, double> timeouts;
  std::vector<Contender> warm_ups;
  for (const std::string& devices : device_sets(contenders)) {
    const Stopwatch watch;
    Contender& warm_up = warm_ups.emplace_back(Contender{"default", devices});
    run_once(ranks, words, setting, warm_up, timeout.value_or(std::numeric_limits<double>::infinity()));
    timeouts[devices] = timeout.value_or(std::max(60.0, 20 * watch.seconds()));
  }
  if (std::ranges::all_of(warm_ups, &Contender::had_bad_input)) throw InputError(warm_ups.back().failure);
  for (std::size_t round = 0; round < static_cast<std::size_t>(repeats); ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      // Each round starts with another, so that none always follows the same one.
      Contender& contender = contenders[(turn + round) % contenders.size()];
      if (!contender.failure.empty()) continue;
      if (ranks.rank() == 0)
        log::info("round {} of {}: {} on {}", round + 1, repeats, contender.scheduler, contender.devices);
      run_once(ranks, words, setting, contender, timeouts[contender.devices]);
      ranks.together([&] {
        if (ranks.rank() == 0) after_each();
      });
    }
  }
}

Json summarise(const Contender& contender) {
  Json entry{{"scheduler", contender.scheduler}, {"devices", contender.devices}};
  if (!contender.failure.empty() || contender.runs.empty()) {
    entry.update({{"median_seconds", nullptr},
                  {"error", contender.failure.empty() ? "it has not run yet" : contender.failure}});
    return entry;
  }
  const auto at = [&](const char* group, const char* name) {
    return median_of(contender, [&](const Json& run) { return run.at(group).at(name).get<double>(); });
  };
  const auto moved = [&](const char* way) { return std::llround(at("bytes_moved", way)); };
  std::vector<double> seconds;
  seconds.reserve(contender.runs.size());
  for (const Json& run : contender.runs) seconds.push_back(run.at("seconds").at("compute"));
  const double median = at("seconds", "compute");
  const auto [least, most] = std::ranges::minmax(seconds);
  const double over_bound = median_of(contender, [](const Json& run) {
    const double bound = run.at("analysis").at("lower_bound_seconds");
    return bound > 0 ? run.at("analysis").at("seconds").get<double>() / bound : 1;
  });
  entry.update(
      {{"median_seconds", median},
       {"min_seconds", least},
       {"max_seconds", most},
       {"spread", median > 0 ? (most - least) / median : 0},
       {"idle_share", at("analysis", "idle_share")},
       {"bytes_moved", {{"device", moved("device")}, {"network", moved("network")}, {"disk", moved("disk")}}},
       {"lower_bound_seconds", at("analysis", "lower_bound_seconds")},
       {"over_lower_bound", over_bound},
       {"total_seconds", at("seconds", "total")},
       {"seconds", seconds}});
  return entry;
}

}  // namespace triga::cli
