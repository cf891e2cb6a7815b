#include "tools/cli/flags.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <sstream>
#include <utility>

#include "runtime/error.hpp"
#include "tools/cli/manual.hpp"

namespace triga::cli {
namespace {

FlagEntry describe(const CLI::Option& option) {
  FlagEntry flag{.help = option.get_description(), .is_required = option.get_required()};
  for (const std::string& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);
  if (flag.names.empty()) flag.names.push_back(option.get_single_name());
  if (option.get_items_expected_max() == 0) return flag;
  // CLI11 shows choices only so: NAME:{first,second}.
  std::istringstream type(option.get_type_name());
  std::getline(type, flag.value, '{');
  if (!type.eof() && flag.value.ends_with(':')) flag.value.pop_back();
  for (std::string choice; std::getline(type, choice, ',');)
    flag.choices.push_back(choice.substr(0, choice.find('}')));
  return flag;
}

void describe(const CLI::App& command, const std::string& path, Manual& manual) {
  CommandEntry& entry = manual.commands.emplace_back(CommandEntry{path, command.get_description()});
  for (const CLI::Option* option : command.get_options()) entry.flags.push_back(describe(*option));
  const auto inner = command.get_subcommands([](const CLI::App* /*any*/) { return true; });
  for (const CLI::App* it : inner) entry.commands.push_back(it->get_name());
  for (const CLI::App* it : inner) describe(*it, path + (path.empty() ? "" : " ") + it->get_name(), manual);
}

/// The value of an unknown flag is taken for a positional argument, so any other complaint may mislead.
void refuse_unknown_flags(const CLI::App& program) {
  for (const std::string& word : program.remaining(true)) {
    if (word.starts_with('-') && word != "--") throw InputError("there is no flag " + word + "; see --help");
  }
}

}  // namespace

Flag Flag::needs(Flag other) {
  return Flag(option_->needs(other.option_));
}
Flag Flag::excludes(Flag other) {
  return Flag(option_->excludes(other.option_));
}
Flag Flag::one_of(const std::vector<std::string>& choices) {
  return Flag(option_->check(CLI::IsMember(choices)));
}
Flag Flag::required() {
  return Flag(option_->required());
}
Flag Flag::repeatable() {
  return Flag(option_->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
}

Flag Flag::any_number() {
  return Flag(option_->expected(0, -1)->allow_extra_args());
}

Flags Flags::add_command(const std::string& name, const std::string& help) {
  const auto refuse_earlier_flags = [outer = command_, name](std::size_t /*words_left*/) {
    if (!outer->parse_order().empty())
      throw InputError("'" + name + "' must come right after '" + outer->get_name() + "'");
  };
  return Flags(command_->add_subcommand(name, help)->preparse_callback(refuse_earlier_flags));
}

void Flags::group(const std::string& heading) {
  command_->option_defaults()->group(heading);
}

Flag Flags::action(const std::string& name, const std::string& value_name, const std::string& help,
                   const std::function<void(const std::string&)>& action) {
  const std::string rest = name.substr(name.find(',') + 1);
  const std::string long_name = rest.substr(0, rest.find(','));
  const auto act_on_each = [=](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) action(text);
    } catch (const InputError& error) {
      throw InputError(long_name + ": " + error.what());
    }
    return true;
  };
  return Flag(command_->add_option(name, CLI::callback_t(act_on_each), help)->type_name(value_name));
}

Flag Flags::toggle(const std::string& name, bool& target, const std::string& help) {
  return Flag(command_->add_flag(name, target, help));
}

Flag Flags::counter(const std::string& name, int& target, const std::string& help) {
  return Flag(command_->add_flag(name, target, help));
}

std::string Flags::command() const {
  const CLI::App* parent = command_->get_parent();
  const bool is_inner = parent != nullptr && parent->get_parent() != nullptr;
  return (is_inner ? parent->get_name() + " " : "") + command_->get_name();
}
bool Flags::is_chosen() const {
  return command_->parsed() && command_->get_subcommands().empty();
}
bool Flags::has(const std::string& name) const {
  return command_->count(name) > 0;
}

CommandLine::CommandLine(const std::string& name, const std::string& description, const std::string& version)
    : program_(std::make_unique<CLI::App>(description, name)) {
  if (!version.empty()) program_->set_version_flag("--version", name + " " + version);
  // Like the version, these are answers that need no other flag.
  const auto answer = [this, name, version](const auto& write) {
    Manual manual{name, version};
    describe(*program_, "", manual);
    std::string text = write(manual);
    text.pop_back();  // CLI11 ends the last line.
    throw CLI::CallForVersion(text, 0);
  };
  program_->add_flag_callback(
      "--man-page", [=] { answer(man_page); }, "Print the man page and exit");
  own_flags()
      .action("--completion", "SHELL", "Print the script that completes this command line, and exit",
              [=](const std::string& shell) {
                answer([&](const Manual& manual) { return completion_script(manual, shell); });
              })
      .one_of({"bash", "zsh", "fish"});
  program_->require_subcommand(0, 1);
}

CommandLine::~CommandLine() = default;

Flags CommandLine::add_command(const std::string& name, const std::string& help) {
  return Flags(program_->add_subcommand(name, help));
}

Flags CommandLine::own_flags() {
  return Flags(program_.get());
}

std::optional<std::string> CommandLine::parse(int count, const char* const* words) {
  try {
    program_->parse(count, words);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    program_->exit(request, answer);
    return answer.str();
  } catch (const InputError& /*error*/) {
    refuse_unknown_flags(*program_);
    throw;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_flags(*program_);
    throw InputError(std::string(error.what()) + "; see --help");
  }
  const bool has_commands = !program_->get_subcommands([](CLI::App* /*any*/) { return true; }).empty();
  if (has_commands && program_->get_subcommands().empty())
    throw InputError("no command was given\n\n" + program_->help());
  return std::nullopt;
}

}  // namespace triga::cli
