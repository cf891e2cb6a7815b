#include "perfmodels/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "runtime/comm/job.hpp"
#include "runtime/comm/launcher_marks.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::perfmodels {
namespace {

constexpr int signalled = 128;

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw Error("no pipe can be opened");
  }
  ~Pipe() {
    for (const int end : ends_) close(end);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  [[nodiscard]] int writing_end() const { return ends_[1]; }
  /// Gives the writing end up to the child.
  pollfd listen() {
    close(std::exchange(ends_[1], -1));
    return {.fd = ends_[0], .events = POLLIN};
  }

 private:
  std::array<int, 2> ends_{-1, -1};
};

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t start(std::vector<std::string> words, std::vector<std::string> settings, const Pipe& output,
            const Pipe& errors) {
  // A child must not take this task's place in the job.
  if (detail::announced_job().starter != detail::Job::Starter::none) settings.emplace_back("TRIGA_MPI=off");
  std::vector<std::string> hidden = settings;
  for (const std::string mark : detail::launcher_marks) hidden.push_back(mark + '=');
  for (char* const* setting = environ; *setting != nullptr; ++setting) {
    const std::string_view name(*setting, std::string_view(*setting).find('=') + 1);
    if (std::ranges::none_of(hidden, [&](const std::string& it) { return it.starts_with(name); }))
      settings.emplace_back(*setting);
  }
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.writing_end(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.writing_end(), STDERR_FILENO);
  // The program blocks the signals that it waits for, which a child would inherit.
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  sigset_t none{};
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0].c_str(), &actions, &attributes, pointers_to(words).data(),
                                   pointers_to(settings).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw Error(fmt::format("{} cannot be started: {}", words[0], std::generic_category().message(failure)));
  return child;
}

}  // namespace

std::string Finished::cause() const {
  if (timed_out) return "it was stopped, after taking too long";
  const std::size_t end = errors.find_last_not_of('\n') + 1;
  if (status > signalled || end == 0)
    return status > signalled ? fmt::format("it was killed by signal {}", status - signalled)
                              : fmt::format("it ended with status {}", status);
  const std::size_t begin = errors.rfind('\n', end - 1) + 1;
  return errors.substr(begin, end - begin);
}

Finished run_process(const std::vector<std::string>& words, const std::vector<std::string>& settings,
                     double most_seconds) {
  Pipe output;
  Pipe errors;
  const pid_t child = start(words, settings, output, errors);
  std::array streams{output.listen(), errors.listen()};
  Finished finished;
  const Stopwatch watch;
  bool is_told = false;
  while ((streams[0].fd >= 0 || streams[1].fd >= 0) && !finished.timed_out) {
    if (is_stop_requested() && !std::exchange(is_told, true)) kill(child, SIGTERM);
    finished.timed_out = watch.seconds() > most_seconds;
    if (poll(streams.data(), streams.size(), 200) <= 0) continue;
    for (pollfd& stream : streams) {
      if (stream.revents == 0) continue;
      std::array<char, 4096> piece{};
      const ssize_t size = ::read(stream.fd, piece.data(), piece.size());
      if (size <= 0) stream.fd = -1;
      if (size > 0)
        (&stream == streams.data() ? finished.output : finished.errors)
            .append(piece.data(), static_cast<std::size_t>(size));
    }
  }
  if (finished.timed_out) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  throw_if_stopped();
  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : signalled + WTERMSIG(status);
  return finished;
}

}  // namespace triga::perfmodels
