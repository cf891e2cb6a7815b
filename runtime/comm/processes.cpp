#include "runtime/comm/processes.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace triga::detail {
namespace {

std::vector<std::string> read_process_list(pid_t process, const char* name) {
  std::ifstream file(fmt::format("/proc/{}/{}", process, name));
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

struct ProcessStatus {
  std::string program;
  char state = 'Z';
  pid_t parent = 0;
};

ProcessStatus status_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
  // The name may hold spaces and brackets.
  const auto open = line.find('(');
  const auto close = line.rfind(')');
  if (open == line.npos || close == line.npos) return {};
  ProcessStatus status{.program = line.substr(open + 1, close - open - 1)};
  std::istringstream(line.substr(close + 1)) >> status.state >> status.parent;
  return status;
}

}  // namespace

pid_t parent_of(pid_t process) {
  return status_of(process).parent;
}

std::string program_of(pid_t process) {
  return status_of(process).program;
}

std::vector<std::string> command_line_of(pid_t process) {
  return read_process_list(process, "cmdline");
}

std::optional<std::string> variable_of(pid_t process, const std::string& name) {
  for (const std::string& setting : read_process_list(process, "environ")) {
    if (setting.starts_with(name + '=')) return setting.substr(name.size() + 1);
  }
  return std::nullopt;
}

int count_children_of(pid_t process) {
  int children = 0;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry("/proc", failure), end; entry != end;
       entry.increment(failure)) {
    const auto other = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    const ProcessStatus status = other > 0 ? status_of(other) : ProcessStatus{};
    if (status.parent == process && status.state != 'Z') ++children;
  }
  return children;
}

}  // namespace triga::detail
