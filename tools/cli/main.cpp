#include <csignal>
#include <cstdio>
#include <memory>
#include <new>

#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/stopwatch.hpp"
#include "tools/cli/invocation.hpp"
#include "tools/cli/signals.hpp"

namespace triga::cli {
namespace {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("stdout cannot be written");
  }
}

void execute(std::vector<std::string> words, const std::shared_ptr<Ranks>& ranks, const Stopwatch& clock) {
  const Invocation invocation(std::move(words));
  if (const auto& answer = invocation.answer()) {
    if (ranks->rank() == 0) print(*answer);
    return;
  }
  const Run run = invocation.perform(ranks, clock);
  if (ranks->rank() == 0) print(invocation.flags().json ? as_json(run) : as_text(run));
  if (!run.report.failure.empty()) throw Error(run.report.failure);
}

}  // namespace
}  // namespace triga::cli

int main(int count, char** words) {
  const triga::Stopwatch clock;
  // A limit on file sizes then fails a write as a full disk does, and the temporary files are removed.
  std::signal(SIGXFSZ, SIG_IGN);
  triga::cli::watch_signals();
  std::shared_ptr<triga::Ranks> ranks;
  // Every rank has the same error by now.
  const auto fail = [&](int status, const char* message) {
    if (!ranks || ranks->rank() == 0) triga::log::write(triga::log::Level::error, message);
    return status;
  };
  try {
    ranks = std::make_shared<triga::Ranks>();
    triga::cli::note_rank(ranks->rank());
    triga::cli::execute({words + 1, words + count}, ranks, clock);
    return 0;
  } catch (const triga::Interrupted& stop) {
    return triga::cli::report_interruption(stop.what());
  } catch (const triga::InputError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}
