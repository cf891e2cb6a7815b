#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace triga::cli {

/// These throw `InputError`. A whole number may be written as 1e6.
void parse_into(std::string& target, const std::string& text);
void parse_into(double& target, const std::string& text);
void parse_into(std::int64_t& target, const std::string& text);
void parse_into(std::int32_t& target, const std::string& text);
void parse_into(std::uint64_t& target, const std::string& text);

template <class T>
void parse_into(std::optional<T>& target, const std::string& text) {
  parse_into(target.emplace(), text);
}

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag needs(Flag other);
  Flag excludes(Flag other);
  Flag one_of(const std::vector<std::string>& choices);
  Flag required();
  /// Its action then runs once for each use.
  Flag repeatable();
  /// For a positional argument, which then takes all the words that are left.
  Flag any_number();

 private:
  CLI::Option* option_;
};

/// Declares one command's flags. CLI11 takes long to compile, so only flags.cpp includes it.
class Flags {
 public:
  explicit Flags(CLI::App* command) : command_(command) {}

  /// A command within this one, which then does not count as chosen itself.
  Flags add_command(const std::string& name, const std::string& help);
  /// The heading in the help under which the next flags stand.
  void group(const std::string& heading);
  /// A name without dashes is a positional argument. An `InputError` from `action` gets the name put before
  /// it.
  Flag action(const std::string& name, const std::string& value_name, const std::string& help,
              const std::function<void(const std::string&)>& action);
  Flag toggle(const std::string& name, bool& target, const std::string& help);
  Flag counter(const std::string& name, int& target, const std::string& help);

  template <class T>
  Flag value(const std::string& name, const std::string& value_name, T& target, const std::string& help) {
    return action(name, value_name, help, [&target](const std::string& text) { parse_into(target, text); });
  }

  [[nodiscard]] std::string command() const;
  /// These two answer once the command line has been parsed.
  [[nodiscard]] bool is_chosen() const;
  [[nodiscard]] bool has(const std::string& name) const;

 private:
  CLI::App* command_;
};

/// The program's command line.
class CommandLine {
 public:
  /// An empty `version` leaves out `--version`.
  CommandLine(const std::string& name, const std::string& description, const std::string& version);
  ~CommandLine();
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;

  Flags add_command(const std::string& name, const std::string& help);
  /// For a program that has no commands.
  Flags own_flags();
  /// Returns the help, the version, the man page or a completion script if that was asked for. Throws
  /// `InputError`, also if a command is needed and there is none.
  std::optional<std::string> parse(int count, const char* const* words);

 private:
  std::unique_ptr<CLI::App> program_;
};

}  // namespace triga::cli
