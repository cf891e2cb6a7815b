#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/support/stopwatch.hpp"
#include "tools/cli/report.hpp"

namespace triga::cli {

struct CommonFlags {
  RuntimeOptions runtime{.show_progress = true};
  bool json = false;
  int verbosity = 0;
  bool analyses = false;
  std::optional<std::string> trace;
  std::optional<std::string> report;
};

/// A program, and the commands that it has.
struct Catalogue {
  std::string name;
  std::string description;
  std::string version;
  std::function<std::vector<Command>(CommandLine&)> declare;
};

/// A command line that has been parsed. Its flags refer to it, so it stays where it is.
class Invocation {
 public:
  /// Without the program's name. Throws `InputError`.
  Invocation(std::vector<std::string> words, const Catalogue& catalogue);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// The help or the version, if that is all that was asked for. There is then no command.
  [[nodiscard]] const std::optional<std::string>& answer() const { return answer_; }
  [[nodiscard]] const Command& command() const { return command_.value(); }
  [[nodiscard]] const CommonFlags& flags() const { return flags_; }

  /// Collective. `clock` began with the command. Only rank 0's result is whole.
  [[nodiscard]] Run perform(const std::shared_ptr<Ranks>& ranks, const Stopwatch& clock = {}) const;

 private:
  std::string program_;
  std::vector<std::string> words_;
  /// Those after "--", for a command that runs another.
  std::vector<std::string> inner_words_;
  CommandLine line_;
  CommonFlags flags_;
  std::optional<Command> command_;
  std::optional<std::string> answer_;
};

/// Declares a flag of a command that runs another. If it is given, it is added to `words`.
void forward_flag(Flags& command, const std::string& name, std::vector<std::string>& words);
/// The same for those that describe the machine, but for its devices and scheduler.
void forward_machine_flags(Flags& command, std::vector<std::string>& words);

/// For people; a word with a blank in it is quoted.
std::string join_words(const std::vector<std::string>& words);

/// Returns `path`. Throws `InputError` if it has another extension.
std::string with_extension(const std::string& path, const std::string& extension);

}  // namespace triga::cli
