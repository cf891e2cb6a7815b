#pragma once

namespace triga::detail {

/// The CPU time of the submitting thread, from its first task that computes to the first wait after its last.
class SubmitClock {
 public:
  /// While one lives, this thread's time does not count: it runs a task itself, or polls for other ranks.
  class Pause {
   public:
    Pause();
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    double start_;
  };

  void note_task();
  void note_wait();
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  double start_ = 0;
  double seconds_ = 0;
  bool has_started_ = false;
  bool has_new_tasks_ = false;
};

}  // namespace triga::detail
