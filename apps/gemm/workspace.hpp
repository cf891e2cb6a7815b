#pragma once

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <vector>

#include "runtime/engine/resources.hpp"
#include "runtime/runtime.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::gemm {

class WorkFile;

/// The wall time during which any thread was at one kind of work.
class BusyClock {
 public:
  class Interval {
   public:
    explicit Interval(BusyClock& clock) : clock_(clock) { clock_.change(1); }
    ~Interval() { clock_.change(-1); }
    Interval(const Interval&) = delete;
    Interval& operator=(const Interval&) = delete;

   private:
    BusyClock& clock_;
  };

  /// No interval may be open.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void change(int threads) {
    const std::scoped_lock lock(mutex_);
    if (busy_ > 0) seconds_ += since_change_.seconds();
    since_change_ = {};
    busy_ += threads;
  }

  std::mutex mutex_;
  int busy_ = 0;
  Stopwatch since_change_;
  double seconds_ = 0;
};

/// What the readers and the writer of one run share.
struct Workspace {
  /// Several ranks keep their scratch files beside `output`, because all of them can reach that.
  Workspace(Runtime& its_runtime, const std::filesystem::path& output)
      : runtime(its_runtime), resources(resources_of(runtime)), scratch(resources.scratch) {
    if (runtime.ranks().count() > 1) scratch = folder_of(output);
  }

  /// The folder that holds `path`, also if that ends in a slash.
  static std::filesystem::path folder_of(const std::filesystem::path& path) {
    const std::filesystem::path folder = (path.has_filename() ? path : path.parent_path()).parent_path();
    return folder.empty() ? "." : folder;
  }

  /// Pieces of one file's text that are under way at once.
  [[nodiscard]] int pieces() const { return 4 * resources.workers; }
  /// Large enough to hide a task's cost. With their numbers, the pieces fit in the part of the budget that
  /// tiles leave free.
  [[nodiscard]] std::int64_t piece_bytes() const {
    return std::clamp<std::int64_t>(resources.resident_bytes / (64 * pieces()), 32 << 10, 1 << 20);
  }

  Runtime& runtime;
  Resources resources;
  std::filesystem::path scratch;
  /// Those that have been filled, and are of no more use once the result is written.
  std::vector<const WorkFile*> scratch_files;
  BusyClock reading;
  BusyClock writing;
};

}  // namespace triga::gemm
