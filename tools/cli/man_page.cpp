#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tools/cli/manual.hpp"

namespace triga::cli {
namespace {

constexpr const char* closing_sections = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
The problem has no answer, or the run failed.
.TP
.B 2
Bad usage or input.
The message names the file, the place and the cause.
.TP
.B 128 + N
Stopped by signal N.
.SH ENVIRONMENT
.TP
.B TRIGA_HOME
Holds performance models and compiled kernels, and may be deleted at any time.
The default is
.IR \(ti/.cache/triga/home .
.TP
.B TRIGA_SIMD
.B baseline
or
.BR avx2 ,
to keep CPU kernels from wider instructions.
.SH SEE ALSO
.BR mpirun (1).
The whole manual is in
.IR share/doc/triga/docs ,
under the prefix where Triga is installed.
)";

/// Text that roff prints as it is, wherever on a line it stands.
std::string escape(std::string_view text) {
  std::string safe = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    constexpr std::string_view special = "\\-'^~\n";
    constexpr std::array spellings{"\\e", "\\-", "\\(aq", "\\(ha", "\\(ti", " "};
    const std::size_t index = special.find(letter);
    safe += index == std::string_view::npos ? std::string(1, letter) : spellings.at(index);
  }
  return safe;
}

std::string describe(const FlagEntry& flag) {
  std::vector<std::string> names;
  names.reserve(flag.names.size());
  for (const std::string& name : flag.names)
    names.push_back(fmt::format("\\f{}{}\\fR", flag.is_positional() ? 'I' : 'B', escape(name)));
  std::string value = flag.value.empty() || flag.is_positional() ? "" : " \\fI" + escape(flag.value) + "\\fR";
  if (!flag.choices.empty()) value = escape(fmt::format(" {{{}}}", fmt::join(flag.choices, "|")));
  return fmt::format(".TP\n{}{}\n{}{}\n", fmt::join(names, ", "), value, escape(flag.help),
                     flag.is_required ? " (required)" : "");
}

std::string synopsis(const Manual& manual, const CommandEntry& command) {
  std::string line =
      "\\fB" + escape(manual.program + (command.path.empty() ? "" : " ") + command.path) + "\\fR";
  if (command.path.empty() && !command.commands.empty()) line += " \\fICOMMAND\\fR";
  for (const FlagEntry& flag : command.flags) {
    const std::string name = "\\fI" + escape(flag.names.front()) + "\\fR";
    if (flag.is_positional()) line += flag.is_required ? " " + name : " [" + name + "]";
  }
  return line + " [\\fIOPTION\\fR...]\n";
}

/// Such a flag is described once, and its commands only name it.
bool is_common(const Manual& manual, const FlagEntry& flag) {
  const auto has_it = [&](const CommandEntry& command) {
    return std::ranges::count(command.flags, flag) > 0;
  };
  return !flag.is_positional() && std::ranges::count_if(manual.commands, has_it) > 3;
}

}  // namespace

std::string man_page(const Manual& manual) {
  const CommandEntry& program = manual.commands.front();
  const std::string name = escape(manual.program);
  std::string page = fmt::format(
      ".TH \"{0}\" 1 \"\" \"{0} {1}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}"
      ".br\n\\fBmpirun \\-n\\fR \\fIN\\fR {3}.SH DESCRIPTION\n{2}\n.PP\n"
      "Logs and progress go to stderr, and the summary or the JSON object to stdout.\n"
      "A size is written as 512M or 8G.\n.SH OPTIONS\n",
      name, escape(manual.version), escape(program.help), synopsis(manual, program));
  for (const FlagEntry& flag : program.flags) page += describe(flag);

  std::vector<FlagEntry> common;
  if (manual.commands.size() > 1) page += ".SH COMMANDS\n";
  for (const CommandEntry& command : manual.commands) {
    if (&command == &program) continue;
    page += fmt::format(".SS {}\n{}.PP\n{}\n", escape(command.path), synopsis(manual, command),
                        escape(command.help));
    std::vector<std::string> named;
    for (const FlagEntry& flag : command.flags) {
      if (!is_common(manual, flag)) {
        page += describe(flag);
        continue;
      }
      named.push_back("\\fB" + escape(flag.names.back()) + "\\fR");
      if (std::ranges::count(common, flag) == 0) common.push_back(flag);
    }
    if (!named.empty()) page += fmt::format(".PP\nCommon options: {}.\n", fmt::join(named, ", "));
  }
  if (!common.empty()) page += ".SH COMMON OPTIONS\n";
  for (const FlagEntry& flag : common) page += describe(flag);
  return page + closing_sections;
}

}  // namespace triga::cli
