#include <fmt/core.h>

#include <memory>

#include "apps/formats/same_files.hpp"
#include "apps/mdp/digits.hpp"
#include "apps/mdp/load.hpp"
#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/reward_choice.hpp"
#include "apps/mdp/solve.hpp"
#include "apps/mdp/write_solution.hpp"
#include "runtime/error.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/plural.hpp"
#include "runtime/support/stopwatch.hpp"
#include "tools/cli/report.hpp"
#include "tools/cli/resumption.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

struct MdpFlags {
  std::optional<std::string> model;
  mdp::ReadOptions reading;
  mdp::Example example;
  mdp::Options solving;
  std::optional<double> discount;
  std::optional<std::string> reach;
  std::optional<std::string> until;
  bool total = false;
  bool maximize = false;
  std::optional<std::string> layout;
  std::optional<std::string> labels;
  std::string method = "auto";
  std::optional<std::string> output;

  [[nodiscard]] std::string source() const { return model.value_or("example " + example.name); }
};

void declare(Flags& command, MdpFlags& flags) {
  command.group("Model");
  const Flag model =
      command.value("MODEL", "FILE", flags.model, "A PRISM, Storm, Cassandra, PETSc or .npz file");
  command.value("--reward", "NAME", flags.reading.reward, "The reward structure, array or file").needs(model);
  command.value("--transitions", "NAME", flags.reading.transitions, "The .npz array to use for P or Q")
      .needs(model);
  command.value("--layout", "NAME", flags.layout, "Of that array: whether actions or states come first")
      .one_of({"action-first", "state-first"})
      .needs(model);
  command.value("--labels", "FILE", flags.labels, "The .lab file, if not the one beside the model")
      .needs(model);
  const Flag example =
      command.value("--example", "NAME", flags.example.name, "forest, dense, random or maze").excludes(model);
  command.value("--states", "N", flags.example.states, "Of the example (default 1000)").needs(example);
  command.value("--actions", "N", flags.example.actions, "Of a dense or random example (default 4)")
      .needs(example);
  command.value("--seed", "N", flags.example.seed, "Of the example (default 1)").needs(example);

  command.group("Objective");
  const Flag horizon = command.value("--horizon", "N", flags.solving.horizon, "Reward over this many steps");
  const Flag discount =
      command.value("--discount", "G", flags.discount, "Discounted reward, for ever or within the horizon");
  const Flag reach = command
                         .value("--reach", "LABEL", flags.reach,
                                "Its probability, ever or within the horizon; labels take &, | and !")
                         .excludes(discount);
  command
      .value("--until", "LABEL", flags.until, "Total reward until it is reached; infinite if it may not be")
      .excludes(horizon)
      .excludes(discount)
      .excludes(reach);
  command.toggle("--total", flags.total, "Total reward, whether or not the run ends")
      .excludes(horizon)
      .excludes(discount)
      .excludes(reach);
  const Flag minimize =
      command.toggle("--minimize", flags.solving.minimize, "Seek the minimum; the default for costs");
  command.toggle("--maximize", flags.maximize, "Seek the maximum, even of costs").excludes(minimize);

  command.group("Solution");
  command.value("--method", "NAME", flags.method, "Value or policy iteration (default auto)")
      .one_of({"auto", "value", "policy"});
  command.value("--tolerance", "E", flags.solving.tolerance, "Absolute, on every value");
  command.value("--relative-tolerance", "E", flags.solving.relative_tolerance,
                "Relative; if neither is given, both are 1e-6");
  command.value("--max-iterations", "N", flags.solving.max_iterations, "Give up after this many");
  command.toggle("--policy-per-step", flags.solving.policy_per_step, "Write the decisions of every step")
      .needs(horizon);
  command.value("-o,--output", "FILE", flags.output, "Write values and policy to an .npz or .csv file");
}

/// The flags, with what the model brings where they are silent.
mdp::Options choose_options(const MdpFlags& flags, const mdp::ModelInfo& info) {
  mdp::Options options = flags.solving;
  if (flags.reach) options.objective = mdp::Objective::reach;
  if (flags.until) options.objective = mdp::Objective::until;
  if (flags.total) options.objective = mdp::Objective::total;
  if (flags.method != "auto")
    options.method = flags.method == "value" ? mdp::Method::value : mdp::Method::policy;
  if (!flags.reach && !flags.maximize) options.minimize |= info.minimize;
  if (options.objective != mdp::Objective::reward) return options;
  if (!options.horizon && !flags.discount && !info.discount) {
    throw InputError("no objective; give --horizon N, --discount G, --total, --reach LABEL or --until LABEL");
  }
  options.discount = flags.discount.value_or(info.discount.value_or(1));
  if (options.discount == 1 && !options.horizon) options.objective = mdp::Objective::total;
  return options;
}

void check(const MdpFlags& flags, const Flags& command) {
  if (!flags.model && !command.has("--example")) throw InputError("give a MODEL file or --example NAME");
  // A file may bring its discount; any will do to find other mistakes before a long read.
  mdp::validate(choose_options(flags, {.discount = flags.model ? std::optional(0.5) : std::nullopt}));
}

mdp::Paths files_of(const mdp::ReadOptions& reading) {
  mdp::Paths files{reading.path};
  const auto add = [&](const mdp::Paths& more) { files.insert(files.end(), more.begin(), more.end()); };
  add(mdp::find_reward_files(reading));
  add(reading.label_file ? mdp::Paths{*reading.label_file}
                         : mdp::companions_of(reading.path, mdp::Companion::labels));
  if (reading.needs_rewards) add(mdp::companions_of(reading.path, mdp::Companion::rewards));
  return files;
}

mdp::Model load(Runtime& runtime, MdpFlags flags) {
  flags.example.label = flags.reading.label = flags.reach ? flags.reach : flags.until;
  if (!flags.model) return mdp::load(runtime, flags.example);
  flags.reading.path = *flags.model;
  flags.reading.needs_rewards = !flags.reach;
  if (flags.layout)
    flags.reading.layout =
        flags.layout == "action-first" ? mdp::Layout::action_first : mdp::Layout::state_first;
  flags.reading.label_file = flags.labels;
  flags.reading.needs_names = flags.output.has_value();
  if (runtime.ranks().count() > 1) formats::require_same_files(runtime.ranks(), files_of(flags.reading));
  return mdp::load(runtime, flags.reading);
}

std::string describe_objective(const MdpFlags& flags, const mdp::Options& options) {
  std::string text = options.minimize ? "least " : "greatest ";
  if (flags.until)
    return text + fmt::format("total reward until '{}'{}", *flags.until, flags.total ? ", or for ever" : "");
  if (options.objective == mdp::Objective::total) return text + "total reward";
  text += flags.reach ? fmt::format("probability of reaching '{}'", *flags.reach) : "expected reward";
  if (options.horizon) text += fmt::format(" in {} steps", *options.horizon);
  return options.discount != 1 ? text + fmt::format(", discounted by {}", options.discount) : text;
}

std::string describe_bounds(const mdp::Solution& solution) {
  std::string text = mdp::format_bound(solution.error_bound) + ", on every state";
  if (solution.relative_error_bound >= 1) return text;
  text += "; relatively " + mdp::format_bound(solution.relative_error_bound);
  if (solution.error_bound_near_zero < 1e-300) return text;
  return text + fmt::format(", or {} near 0", mdp::format_bound(solution.error_bound_near_zero));
}

std::string explain_infinity(const MdpFlags& flags) {
  if (!flags.until || flags.total)
    return "a value is infinite where rewards add up for ever; a discount below 1 or a horizon bounds them";
  return fmt::format(
      "a value is infinite where the policy may never reach '{}', as in PRISM; add --total for the "
      "reward that is earned whether it does or not",
      *flags.until);
}

void describe(const MdpFlags& flags, const mdp::Options& options, const mdp::Model& outline,
              const mdp::Solution& solution, Report& report) {
  const char* method = solution.method == mdp::Method::policy ? "policy" : "value";
  std::vector<std::string> notes = outline.info.notes;
  if (solution.has_infinite_values) notes.push_back(explain_infinity(flags));
  report.result = {{"states", outline.states()},
                   {"choices", outline.summary.choices},
                   {"transitions", outline.summary.transitions},
                   {"model_bytes", outline.summary.bytes},
                   {"method", method},
                   {"iterations", solution.iterations},
                   {"sweeps", solution.sweeps},
                   {"converged", solution.converged},
                   {"error_bound", json_number(solution.error_bound)},
                   {"relative_error_bound", json_number(solution.relative_error_bound)},
                   {"initial_value", json_number(solution.initial_value)},
                   {"notes", notes}};
  report.summary = fmt::format(
      "Model          {}: {}, {}, {}\n"
      "Objective      {}\n"
      "Initial value  {}\n"
      "Error bound    {}\n"
      "Method         {} iteration: {}, {}\n",
      flags.source(), counted(outline.states(), "state"), counted(outline.summary.choices, "choice"),
      counted(outline.summary.transitions, "transition"), describe_objective(flags, options),
      mdp::format_within(solution.initial_value, solution.initial_error_bound), describe_bounds(solution),
      method, counted(solution.iterations, "iteration"), counted(solution.sweeps, "sweep"));
  for (const std::string& note : notes) report.summary += fmt::format("Note           {}\n", note);
  if (!solution.converged)
    report.failure = fmt::format("{}: not converged: {}", flags.source(), solution.shortfall);
}

Report run(Runtime& runtime, const MdpFlags& flags) {
  std::optional<mdp::SolutionFile> output;
  if (flags.output && !is_rehearsal(runtime)) output.emplace(*flags.output, runtime.ranks());

  Report report;
  const Stopwatch reading;
  mdp::Model model = load(runtime, flags);
  report.read_seconds = reading.seconds();

  const mdp::Model outline{.tiling = model.tiling, .summary = model.summary, .info = model.info};
  const Stopwatch solving;
  mdp::Options options;
  mdp::Solution solution;
  try {
    options = choose_options(flags, model.info);
    solution = mdp::solve(runtime, std::move(model), options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flags.source(), error.what()));
  }
  report.solve_seconds = solving.seconds();

  const Stopwatch writing;
  if (output) output->write(runtime, solution, outline.info, options.policy_per_step);
  report.write_seconds = writing.seconds();
  describe(flags, options, outline, solution, report);
  note_resumption(report, solution.resumed_from, "sweep");
  if (!options.horizon)
    report.rehearsal.assumption = "that many sweeps of value iteration; most models need far fewer";
  if (options.policy_per_step) {
    const double decisions =
        static_cast<double>(solution.sweeps) * static_cast<double>(outline.tiling.share().size());
    report.rehearsal.host_bytes =
        static_cast<std::int64_t>(std::min(decisions * sizeof(std::int32_t), 0x1p62));
  }
  return report;
}

}  // namespace

Command add_mdp_command(CommandLine& line) {
  Flags command = line.add_command("mdp", "Solve a Markov decision process");
  const auto flags = std::make_shared<MdpFlags>();
  declare(command, *flags);
  return {.flags = command,
          .check = [=] { check(*flags, command); },
          .run = [=](Runtime& runtime) { return run(runtime, *flags); },
          .sizes = {"states", "choices", "transitions", "model_bytes", "sweeps"}};
}

}  // namespace triga::cli
