#pragma once

#include <string>

namespace triga {

class Runtime;

/// For arrays outside buffers, which cannot go to disk. Throws `Error`, which begins with `what`, if `bytes`
/// more exceed what the machine, the cgroup or `ulimit -v` leaves this process. The system would grant them,
/// and kill the process once it used them. With a `runtime`, the ranks on a node share its memory.
void require_memory(double bytes, const std::string& what, const Runtime* runtime = nullptr);

/// As `format_bytes`, for a size that no integer may hold.
std::string format_amount(double bytes);

}  // namespace triga
