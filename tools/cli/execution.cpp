#include "tools/cli/execution.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <memory>
#include <new>
#include <thread>

#include "runtime/comm/launcher_check.hpp"
#include "runtime/error.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"
#include "tools/cli/named_files.hpp"
#include "tools/cli/signals.hpp"

namespace triga::cli {
namespace {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("stdout cannot be written");
  }
}

void perform_and_print(const Invocation& invocation, const std::shared_ptr<Ranks>& ranks,
                       const Stopwatch& clock) {
  if (const auto& answer = invocation.answer()) {
    if (ranks->rank() == 0) print(*answer);
    return;
  }
  const Run run = invocation.perform(ranks, clock);
  if (ranks->rank() == 0) print(invocation.flags().json ? as_json(run) : as_text(run));
  if (!run.report.failure.empty()) throw Error(run.report.failure);
}

}  // namespace

int execute(const Catalogue& catalogue, int count, const char* const* words,
            std::optional<Communicator> communicator) {
  const Stopwatch clock;
  const io::RunFiles files;
  std::shared_ptr<Ranks> ranks;
  // Every rank has the same error by now.
  const auto fail = [&](int status, const char* message) {
    if (ranks ? ranks->rank() == 0 : detail::is_first_of_launcher()) {
      log::write(log::Level::error, message);
    } else if (!ranks) {
      // The launcher would kill the first process before it has spoken.
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
    return status;
  };
  try {
    if (!communicator) {
      // A limit on file sizes then fails a write as a full disk does, and the temporary files are removed.
      std::signal(SIGXFSZ, SIG_IGN);
      watch_signals();
    }
    ranks = communicator ? std::make_shared<Ranks>(*communicator) : std::make_shared<Ranks>();
    note_rank(ranks->rank());
    // Ranks may have been given different words.
    std::optional<Invocation> invocation;
    ranks->together([&] {
      const std::vector<std::string> arguments(words + std::min(count, 1), words + count);
      const CommonFlags& flags = invocation.emplace(arguments, catalogue).flags();
      for (const auto& output : {flags.trace, flags.report}) {
        if (output) require_named_once(*output, arguments);
      }
      note_comparison();
    });
    perform_and_print(*invocation, ranks, clock);
    return 0;
  } catch (const Interrupted& stop) {
    return report_interruption(stop.what());
  } catch (const InputError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}

}  // namespace triga::cli
