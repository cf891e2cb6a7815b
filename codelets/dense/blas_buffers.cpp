#include "codelets/dense/blas_buffers.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "codelets/dense/openblas.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/machine/address_space.hpp"
#include "runtime/support/index_range.hpp"
#include "runtime/support/log.hpp"

// OpenBLAS exports these, but its headers leave them out.
extern "C" void* blas_memory_alloc(int position);
extern "C" void blas_memory_free(void* buffer);

namespace triga::dense {

/// The buffers of one copy of OpenBLAS.
struct BlasBuffer::Pool {
  Pool(const SharedLibrary& library, int buffers)
      : routines{TRIGA_FIND(library, cblas_dgemm), TRIGA_FIND(library, cblas_sgemm),
                 TRIGA_FIND(library, cblas_dgemv), TRIGA_FIND(library, cblas_dsyrk),
                 TRIGA_FIND(library, cblas_dtrsm)},
        free(buffers) {}

  BlasRoutines routines;
  int free;
  std::mutex mutex;
  std::condition_variable freed;
};

namespace {

/// Returns how many there are, or nothing if there is no limit.
std::optional<int> map_buffers() {
  const SharedLibrary& library = openblas();
  const auto space = AddressSpace::measure();
  if (!space) return std::nullopt;
  // With a margin for what other threads map meanwhile.
  space->require(blas_buffer_bytes + blas_buffer_bytes / 8, "OpenBLAS");
  const auto take = TRIGA_FIND(library, blas_memory_alloc);
  const auto give_back = TRIGA_FIND(library, blas_memory_free);
  std::vector<void*> buffers(std::min(space->blas_callers(running_cpu_workers()), openblas_callers()));
  for (void*& buffer : buffers) buffer = take(0);
  for (void* buffer : buffers) give_back(buffer);
  return static_cast<int>(buffers.size());
}

struct BlasSeat {
  BlasBuffer::Pool* pool;
  bool takes_turns;
};

class BlasPools {
 public:
  BlasPools() { pools_.emplace_back(openblas(), mapped_.value_or(callers_)); }

  /// Deals the threads out in turn.
  BlasSeat seat_thread() {
    const std::scoped_lock lock(mutex_);
    const std::int64_t wanted = divide_up(std::max(1, running_cpu_workers()), callers_);
    while (may_copy_ && std::ssize(pools_) < wanted) {
      const auto copy = copy_openblas();
      may_copy_ = copy.has_value();
      if (copy) {
        pools_.emplace_back(*copy, callers_);
        log::info("loaded copy {} of OpenBLAS, each for {} workers", pools_.size(), callers_);
      } else {
        log::warning("OpenBLAS cannot be loaded again, so only {} workers can call it at once",
                     std::ssize(pools_) * callers_);
      }
    }
    return {&pools_[threads_++ % pools_.size()], mapped_ || std::ssize(pools_) < wanted};
  }

 private:
  std::optional<int> mapped_ = map_buffers();
  int callers_ = openblas_callers();
  bool may_copy_ = !mapped_;
  std::mutex mutex_;
  std::deque<BlasBuffer::Pool> pools_;
  std::size_t threads_ = 0;
};

}  // namespace

BlasBuffer::BlasBuffer() {
  static BlasPools pools;
  thread_local const BlasSeat seat = pools.seat_thread();
  routines_ = &seat.pool->routines;
  if (!seat.takes_turns) return;
  lender_ = seat.pool;
  std::unique_lock lock(lender_->mutex);
  lender_->freed.wait(lock, [&] { return lender_->free > 0; });
  --lender_->free;
}

BlasBuffer::~BlasBuffer() {
  if (lender_ == nullptr) return;
  const std::scoped_lock lock(lender_->mutex);
  ++lender_->free;
  lender_->freed.notify_one();
}

}  // namespace triga::dense
