#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "runtime/options.hpp"
#include "tools/cli/manual.hpp"

namespace triga::cli {
namespace {

/// Shared by bash and zsh. It is given the words before the cursor, and `partial` holds the one under it.
constexpr const char* lookup_function = R"(_{id}_look_up() {{
  local command='' previous='' word
  for word in "$@"; do
    case "$command/$word" in
{commands}    */--) command='' ;;
    */=) continue ;;
    esac
    previous=$word
  done
  case "$command/$previous/$partial" in
{offers}  esac
}}
)";

constexpr const char* bash_script = R"({lookup}
_{id}() {{
  local partial=${{COMP_WORDS[COMP_CWORD]#=}} choices='' files='' word
  _{id}_look_up "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"
  COMPREPLY=()
  for word in $choices; do
    if [[ $word == "$partial"* ]]; then COMPREPLY+=("$word"); fi
  done
  if [[ -n $files ]]; then compopt -o default 2>/dev/null || true; fi
}}
complete -F _{id} {program}
)";

constexpr const char* zsh_script = R"(#compdef {name}
{lookup}
_{id}_complete() {{
  local choices='' files='' result=1
  local -a earlier=("${{(@)words[2,CURRENT-1]}}")
  if compset -P 1 '--*='; then earlier+=("${{IPREFIX%=}}"); fi
  local partial=$PREFIX
  _{id}_look_up "${{earlier[@]}}"
  compadd -- ${{=choices}} && result=0
  [[ -n $files ]] && _files && result=0
  return result
}}
compdef _{id}_complete {program}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _{id}_complete; fi
)";

constexpr const char* fish_script = R"(function __{id}_is_in
    set -l command ''
    for word in (commandline -opc)[2..]
        switch "$command/$word"
{commands}            case '*/--'
                set command ''
        end
    end
    test "$command" = "$argv[1]"
end
# By itself, fish offers no flag after --.
function __{id}_wants_inner_flag
    contains -- -- (commandline -opc); and string match -q -- '-*' (commandline -ct)
end
complete -c {program} -f
{offers})";

/// One word for all three shells, whatever it holds.
std::string quote(std::string_view text) {
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' || letter == '\\' ? fmt::format("'\\{}'", letter) : std::string(1, letter);
  return word + "'";
}

std::string quote_list(const std::vector<std::string>& words) {
  return quote(fmt::format("{}", fmt::join(words, " ")));
}

std::string path_of(const CommandEntry& outer, const std::string& name) {
  return outer.path.empty() ? name : outer.path + " " + name;
}

struct Offer {
  std::vector<std::string> choices;
  bool files = false;
};

Offer values_of(const FlagEntry& flag) {
  if (!flag.choices.empty()) return {flag.choices};
  if (flag.names.back() == "--devices") return {{"auto", "cpu", "cuda", "opencl"}};
  if (flag.names.back() == "--sched") return {scheduler_names()};
  return {.files = flag.value.starts_with("FILE") || flag.value.starts_with("DIR") ||
                   flag.help.find(" file") != std::string::npos};
}

/// What may stand where no flag waits for its value.
Offer arguments_of(const CommandEntry& command) {
  Offer offer{command.commands};
  for (const FlagEntry& flag : command.flags) {
    if (!flag.is_positional()) continue;
    offer.choices.insert(offer.choices.end(), flag.choices.begin(), flag.choices.end());
    offer.files |= values_of(flag).files;
  }
  return offer;
}

std::vector<std::string> flags_of(const CommandEntry& command) {
  std::vector<std::string> names;
  for (const FlagEntry& flag : command.flags) {
    if (!flag.is_positional()) names.insert(names.end(), flag.names.begin(), flag.names.end());
  }
  return names;
}

std::string write_lookup(const Manual& manual, const std::string& id) {
  std::string commands;
  std::string offers;
  const auto add = [&](const std::string& start, const Offer& offer) {
    offers += fmt::format("  {}*) choices={}{} ;;\n", quote(start), quote_list(offer.choices),
                          offer.files ? " files=yes" : "");
  };
  for (const CommandEntry& command : manual.commands) {
    for (const std::string& name : command.commands) {
      commands += fmt::format("    {}) command={} ;;\n", quote(command.path + "/" + name),
                              quote(path_of(command, name)));
    }
    for (const FlagEntry& flag : command.flags) {
      if (flag.is_positional() || flag.value.empty()) continue;
      for (const std::string& name : flag.names) add(command.path + "/" + name + "/", values_of(flag));
    }
    offers +=
        fmt::format("  {}*/-*) choices={} ;;\n", quote(command.path + "/"), quote_list(flags_of(command)));
    add(command.path + "/", arguments_of(command));
  }
  return fmt::format(lookup_function, fmt::arg("id", id), fmt::arg("commands", commands),
                     fmt::arg("offers", offers));
}

std::string write_fish(const Manual& manual, const std::string& id) {
  std::string commands;
  std::string offers;
  const auto spell = [](const Offer& offer) {
    return (offer.files ? " -F" : " -f") + (offer.choices.empty() ? "" : " -a " + quote_list(offer.choices));
  };
  for (const CommandEntry& command : manual.commands) {
    for (const std::string& name : command.commands) {
      commands += fmt::format("            case {}\n                set command {}\n",
                              quote(command.path + "/" + name), quote(path_of(command, name)));
    }
    const std::string start = fmt::format("complete -c {} -n {}", quote(manual.program),
                                          quote(fmt::format("__{}_is_in \"{}\"", id, command.path)));
    offers += start + spell(arguments_of(command)) + "\n";
    offers += fmt::format("{} -n __{}_wants_inner_flag -a {}\n", start, id, quote_list(flags_of(command)));
    for (const FlagEntry& flag : command.flags) {
      if (flag.is_positional()) continue;
      offers += start;
      for (const std::string& name : flag.names)
        offers += name.starts_with("--") ? " -l " + quote(name.substr(2)) : " -s " + quote(name.substr(1));
      offers += (flag.value.empty() ? "" : " -r" + spell(values_of(flag))) + " -d " + quote(flag.help) + "\n";
    }
  }
  return fmt::format(fish_script, fmt::arg("id", id), fmt::arg("program", quote(manual.program)),
                     fmt::arg("commands", commands), fmt::arg("offers", offers));
}

}  // namespace

std::string completion_script(const Manual& manual, const std::string& shell) {
  std::string id = manual.program;
  std::ranges::replace_if(
      id, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  if (shell == "fish") return write_fish(manual, id);
  return fmt::format(fmt::runtime(shell == "zsh" ? zsh_script : bash_script), fmt::arg("id", id),
                     fmt::arg("name", manual.program), fmt::arg("program", quote(manual.program)),
                     fmt::arg("lookup", write_lookup(manual, id)));
}

}  // namespace triga::cli
