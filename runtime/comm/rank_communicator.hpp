#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace triga::detail {

/// How long a failed rank waits for the others to reach a collective call.
inline constexpr double failure_patience_seconds = 8;

/// What carries the collective calls of `Ranks`: MPI, or this process's own memory.
class RankCommunicator {
 public:
  using Lists = std::vector<std::vector<std::int32_t>>;
  using Announcement = std::array<std::int64_t, 3>;

  struct Parcel {
    int target = 0;
    std::string_view bytes;
  };

  virtual ~RankCommunicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  /// Whether the ranks exist only in this process, for a dry run.
  [[nodiscard]] virtual bool is_simulated() const = 0;
  [[nodiscard]] virtual int ranks_on_this_node() const = 0;

  /// Begins the collective call with the number `call`, and returns the ranks' greatest of each value. A rank
  /// that has failed passes `give_up`, which is called if the others do not come.
  virtual Announcement announce(const Announcement& mine, std::int64_t call,
                                const std::function<void()>& give_up) = 0;
  /// Sends parcels, and returns one from each of `sources`. Between two ranks they keep their order. It
  /// carries no failure, so it must directly follow a call that does.
  virtual std::vector<std::string> trade(std::span<const Parcel> outgoing, std::span<const int> sources) = 0;
  virtual std::string broadcast(std::string text, int from) = 0;
  /// Joins the ranks' elements in `all`, on rank 0 or `everywhere`. `sizes` counts those of each rank.
  virtual void gather(const void* mine, void* all, std::size_t element_size,
                      std::span<const std::int64_t> sizes, bool everywhere) = 0;
  virtual Lists exchange(const Lists& outgoing) = 0;
  /// Waits for the other ranks, however long they take.
  virtual void barrier() = 0;

  /// Whether another rank has failed, and waits for this one at its next collective call.
  [[nodiscard]] virtual bool has_heard_of_failure() const = 0;
  /// The collective call with that number has told this rank the rest.
  virtual void settle_failure(std::int64_t call) = 0;
  /// Whether any rank has asked to stop the work that follows that call. This one does so if it `asks`.
  virtual bool is_asked_to_stop(std::int64_t call, bool asks) = 0;
  /// What an error of this rank must add to say where it arose.
  [[nodiscard]] virtual std::string error_suffix() const = 0;
  /// Prints the message, and ends every rank.
  [[noreturn]] virtual void end_job(int status, const std::string& message) = 0;
};

}  // namespace triga::detail
