#pragma once

#include <string>
#include <vector>

namespace triga::cli {

/// A flag as it was declared.
struct FlagEntry {
  /// With their dashes. A positional argument has one, without.
  std::vector<std::string> names;
  /// What the help calls its value; empty if it takes none.
  std::string value;
  std::vector<std::string> choices;
  std::string help;
  bool is_required = false;

  [[nodiscard]] bool is_positional() const { return !names.front().starts_with('-'); }
  bool operator==(const FlagEntry&) const = default;
};

/// The program, or one of its commands.
struct CommandEntry {
  /// The words after the program's name, such as "gemm plan".
  std::string path;
  std::string help;
  std::vector<FlagEntry> flags;
  /// The last words of the commands within this one.
  std::vector<std::string> commands;
};

struct Manual {
  std::string program;
  std::string version;
  /// The program itself is the first.
  std::vector<CommandEntry> commands;
};

/// In the roff of man(7).
std::string man_page(const Manual& manual);

/// For bash, zsh or fish.
std::string completion_script(const Manual& manual, const std::string& shell);

}  // namespace triga::cli
