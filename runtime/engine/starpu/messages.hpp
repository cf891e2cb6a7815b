#pragma once

#include <cstdint>
#include <span>
#include "runtime/engine/starpu/buffers.hpp"
#include "runtime/engine/starpu/copy_status.hpp"
#include "runtime/kernel/operand.hpp"

namespace triga::detail {

/// Moves buffers between ranks with StarPU-MPI. `Backend` describes the calls.
class Messages {
 public:
  Messages(Ranks& ranks, Buffers& buffers, Throttle& throttle, Recorder* recorder)
      : ranks_(ranks), buffers_(buffers), throttle_(throttle), recorder_(recorder), copies_(ranks) {}

  void send(Storage& storage, int rank, std::int64_t tag);
  void receive(Storage& storage, int rank, std::int64_t tag);
  bool note_copy(Storage& storage, int runner);

  /// Logs the task if it matters to another rank than `runner`: it needs a copy, or outdates one.
  void log_task(const Codelet& codelet, std::span<const Operand> operands, int runner);
  /// Before this rank waits for messages, which it would do for ever if the ranks differ.
  void log_end_of_submission();
  /// Another rank's task may wait for a view here, and then so does what this rank later gets of its output.
  void follow_views(std::span<const Operand> operands);

  [[nodiscard]] std::int64_t bytes_sent() const { return bytes_sent_; }

 private:
  Ranks& ranks_;
  Buffers& buffers_;
  Throttle& throttle_;
  Recorder* recorder_;
  CopyStatus copies_;
  std::int64_t bytes_sent_ = 0;
};

}  // namespace triga::detail
