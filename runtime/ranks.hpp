#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace triga {
namespace detail {
class RankCommunicator;
}  // namespace detail

/// One of the program's MPI communicators, as `MPI_Comm_c2f` gives it, so that this header needs no mpi.h.
struct Communicator {
  int fortran_handle = 0;
};

/// The processes of a run: those of `mpirun` or `srun`, or else just this one, without starting MPI.
///
/// Every rank must make the same collective calls in the same order. Each of them also carries errors: once a
/// task or a `together` block has failed on one rank, the next collective call throws on all of them.
class Ranks {
 public:
  Ranks();
  /// Collective over `communicator`, whose processes are the ranks. The others need not call Triga at all.
  explicit Ranks(Communicator communicator);
  explicit Ranks(std::unique_ptr<detail::RankCommunicator> communicator);
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int count() const { return count_; }
  /// See `simulate_ranks`.
  [[nodiscard]] bool is_simulated() const;
  [[nodiscard]] std::int64_t collective_calls() const { return collective_calls_; }

  /// Collective. Runs `work`, and if it throws on any rank, throws that `Error` or `InputError` on all.
  /// Ranks that cannot be told, because they wait for this one's data, are aborted after a few seconds.
  void together(const std::function<void()>& work);

  /// Collective. As `together`, but within `work` each rank seems to be the only one. What it makes must end
  /// with it, and no message may be sent afterwards.
  void apart(const std::function<void()>& work);

  /// Collective. Every rank's values, joined in rank order.
  template <class T>
  std::vector<T> all_gather(std::span<const T> mine) {
    return collect(mine, true);
  }

  /// Collective. As `all_gather`, but only rank 0 gets the values.
  template <class T>
  std::vector<T> gather(std::span<const T> mine) {
    return collect(mine, false);
  }

  /// Collective. One value from each rank.
  template <class T>
  std::vector<T> from_each(const T& mine) {
    return all_gather(std::span<const T>(&mine, 1));
  }

  /// Collective. One text from each rank.
  std::vector<std::string> text_from_each(const std::string& mine);

  /// Collective.
  bool any(bool mine);

  /// Collective. Sends `outgoing[r]` to rank r, and returns what each rank sent here.
  std::vector<std::vector<std::int32_t>> exchange(const std::vector<std::vector<std::int32_t>>& outgoing);

  /// Collective. Throws here whatever has failed anywhere.
  void check() { announce(0); }

  /// Keeps the first failure for the next collective call. Any thread may call this.
  void record_failure(std::exception_ptr failure);
  [[nodiscard]] bool has_failed() const;

  /// Ends every rank at once, with the recorded failure's message and exit status.
  [[noreturn]] void abort() const;

  [[nodiscard]] detail::RankCommunicator& communicator() const { return *communicator_; }

 private:
  struct Failure;

  /// The first step of every collective call, so that a failed rank's call matches any of them.
  /// Returns every rank's `size`.
  std::vector<std::int64_t> announce(std::int64_t size);
  void collect_elements(const void* mine, void* all, std::size_t element_size,
                        const std::vector<std::int64_t>& sizes, bool everywhere);

  template <class T>
  std::vector<T> collect(std::span<const T> mine, bool everywhere) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto sizes = announce(std::ssize(mine));
    if (count_ == 1) return {mine.begin(), mine.end()};
    std::size_t total = 0;
    for (const auto size : sizes) total += static_cast<std::size_t>(size);
    std::vector<T> all(everywhere || rank_ == 0 ? total : 0);
    if (total > 0) collect_elements(mine.data(), all.data(), sizeof(T), sizes, everywhere);
    return all;
  }

  int rank_ = 0;
  int count_ = 1;
  std::int64_t collective_calls_ = 0;
  std::unique_ptr<detail::RankCommunicator> communicator_;
  std::unique_ptr<Failure> failure_;
};

}  // namespace triga
