#include "runtime/comm/joint_warning.hpp"

#include <set>
#include <sstream>

#include "runtime/support/log.hpp"

namespace triga::detail {

void warn_together(Ranks& ranks, const std::vector<std::string>& warnings) {
  std::string mine;
  for (const std::string& warning : warnings) mine += warning + '\n';
  const std::vector<char> all = ranks.gather<char>(mine);
  std::istringstream lines({all.begin(), all.end()});
  std::set<std::string> printed;
  for (std::string line; std::getline(lines, line);) {
    if (printed.insert(line).second) log::write(log::Level::warning, line);
  }
}

}  // namespace triga::detail
