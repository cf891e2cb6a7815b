#pragma once

namespace triga::cli {

/// Turns SIGINT, SIGTERM and SIGUSR1 into a request to stop, and ends the process if the run does not heed it
/// or a second signal comes. Call it before any thread starts.
void watch_signals();

/// Tells the watcher whether this process speaks for the run.
void note_rank(int rank);

/// Says once, however many threads ask, why the run ends. Returns the exit status: 128 and the signal.
int report_interruption(const char* message);

}  // namespace triga::cli
