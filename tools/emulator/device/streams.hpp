// Streams run late: only when the host waits or polls, and then in a seeded random order.
#pragma once

#include <deque>
#include <functional>
#include <random>
#include <vector>

// CUDA's headers fix these two names.
struct CUstream_st {
  int device;
  bool is_alive = true;
  std::deque<std::function<void()>> queue;
  /// In seconds, as a fast GPU might take, so that the scheduler treats the device as one.
  double clock = 0;

  void step() {
    const auto work = std::move(queue.front());
    queue.pop_front();
    work();
  }
  void finish() {
    while (!queue.empty()) step();
  }
};

struct CUevent_st {
  int device;
  bool is_timed;
  bool is_alive = true;
  /// Where it was last recorded.
  CUstream_st* stream = nullptr;
  int times_recorded = 0, times_reached = 0;
  double clock = 0;

  bool is_done() const { return times_reached == times_recorded; }
};

namespace triga::emulator {

/// Keeps destroyed streams and events too, so that a later use of them is noticed.
class Streams {
 public:
  CUstream_st* add_stream(int device) { return &streams_.emplace_back(CUstream_st{device}); }
  CUevent_st* add_event(int device, bool is_timed) {
    return &events_.emplace_back(CUevent_st{device, is_timed});
  }

  void finish(int device) {
    for (auto& stream : streams_)
      if (stream.device == device) stream.finish();
  }
  void finish_all() {
    for (auto& stream : streams_) stream.finish();
  }

  /// A poll moves some stream on, and not always the one that it asks about.
  void poll(std::mt19937& random) {
    std::vector<CUstream_st*> busy;
    for (auto& stream : streams_)
      if (!stream.queue.empty()) busy.push_back(&stream);
    if (busy.empty() || random() % 4 == 0) return;
    CUstream_st& stream = *busy[random() % busy.size()];
    for (auto steps = 1 + random() % 8; steps > 0 && !stream.queue.empty(); --steps) stream.step();
  }

 private:
  std::deque<CUstream_st> streams_;
  std::deque<CUevent_st> events_;
};

}  // namespace triga::emulator
