#include "tools/cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "runtime/interruption.hpp"
#include "runtime/io/unfinished_file.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::cli {
namespace {

/// For a run that is inside a library or a long task, with nothing to save.
constexpr double patience_seconds = 2;
/// The other ranks wait longer, so that the message is rank 0's alone if it was signalled too.
constexpr double patience_of_others_seconds = 5;
/// `timeout` and batch systems signal a process and then its group, which is one request.
constexpr double echo_seconds = 0.25;

struct Watch {
  std::atomic<int> signal = SIGTERM;
  std::atomic<int> rank = 0;
  std::atomic<bool> has_spoken = false;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
constinit Watch watch;

void say_once(const char* message) {
  if (!watch.has_spoken.exchange(true)) log::write(log::Level::error, message);
}

[[noreturn]] void end_now(const char* message) {
  remove_unfinished_files();
  say_once(message);
  std::_Exit(128 + watch.signal);
}

void attend(sigset_t signals) {
  siginfo_t first{};
  while (sigwaitinfo(&signals, &first) < 0) {
  }
  watch.signal = first.si_signo;
  request_stop();
  const Stopwatch since_signal;
  for (Stopwatch unheeded;;) {
    constexpr timespec tick{.tv_nsec = 50'000'000};
    siginfo_t next{};
    if (sigtimedwait(&signals, &next, &tick) > 0 && since_signal.seconds() > echo_seconds) {
      // A launcher passes on what a batch system has already sent to every process.
      const bool is_passed_on = next.si_pid == getppid() && first.si_pid != next.si_pid;
      if (!is_passed_on) end_now("interrupted again, so ended at once");
    }
    if (is_stop_deferred()) unheeded = {};
    if (unheeded.seconds() > patience_seconds) remove_unfinished_files();
    if (unheeded.seconds() > (watch.rank == 0 ? patience_seconds : patience_of_others_seconds))
      end_now(detail::interruption_message);
  }
}

}  // namespace

void watch_signals() {
  // A thread waits for them, because METIS and OpenCL compilers would replace a handler with their own.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(attend, signals).detach();
}

void note_rank(int rank) {
  watch.rank = rank;
}

int report_interruption(const char* message) {
  if (watch.rank == 0) say_once(message);
  watch.has_spoken = true;
  return 128 + watch.signal;
}

}  // namespace triga::cli
