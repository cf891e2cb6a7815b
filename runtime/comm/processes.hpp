#pragma once

// Other processes of this node, as /proc shows them. One that has ended, or is hidden, has nothing to show.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace triga::detail {

/// 0 if it has none.
pid_t parent_of(pid_t process);
/// The first 15 letters of its program's name.
std::string program_of(pid_t process);
std::vector<std::string> command_line_of(pid_t process);
/// As it was when the process started.
std::optional<std::string> variable_of(pid_t process, const std::string& name);
/// Those that have not ended.
int count_children_of(pid_t process);

}  // namespace triga::detail
