#include "runtime/io/cleanup_process.hpp"
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <string>

namespace triga::detail {

CleanupProcess::CleanupProcess(const std::filesystem::path& folder) {
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return;
  lifeline_ = pipe[1];
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, pipe[0], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&streams, output, "/dev/null", O_WRONLY, 0);
  // A session of its own keeps Ctrl-C and the launcher's signals away from it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::array<std::string, 4> words{"sh", "-c", R"(trap '' TERM; read -r _; rm -rf -- "$0")",
                                   std::filesystem::absolute(folder)};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  if (posix_spawn(&process_, "/bin/sh", &streams, &attributes, arguments.data(), environ) != 0) process_ = -1;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  close(pipe[0]);
}

CleanupProcess::~CleanupProcess() {
  if (lifeline_ >= 0) close(lifeline_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

}  // namespace triga::detail
