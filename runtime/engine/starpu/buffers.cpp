#include "runtime/engine/starpu/buffers.hpp"
#include <fmt/core.h>
#include <starpu_mpi.h>
#include <algorithm>
#include <array>
#include <exception>
#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/engine/starpu/session.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

std::unique_ptr<TileAllocator> make_allocator(const Placement& placement, Ranks& ranks) {
  // A second runtime must leave the first one's in place.
  if (!placement.address_space || starpu_is_initialized() != 0) return nullptr;
  return std::make_unique<TileAllocator>(ranks, host_alignment(placement), placement.address_space->limit);
}

}  // namespace

const std::shared_ptr<Lineage>& StarpuBuffer::traced() {
  if (!lineage) lineage = std::make_shared<Lineage>();
  return lineage;
}

starpu_data_access_mode starpu_mode(Access mode) {
  if (mode == Access::read) return STARPU_R;
  return mode == Access::write ? STARPU_W : STARPU_RW;
}

Buffers::Buffers(const RuntimeOptions& options, const Placement& placement, Ranks& ranks, LiveViews& views,
                 Throttle& throttle)
    : ranks_(ranks),
      views_(views),
      throttle_(throttle),
      allocator_(make_allocator(placement, ranks)),
      spill_(placement.memory, scratch_parent(options), ranks, allocator_.get()) {}

starpu_data_handle_t Buffers::handle_of(Storage& storage) {
  starpu_data_handle_t& handle = StarpuBuffer::of(storage).handle;
  if (handle != nullptr) return handle;
  if (storage.is_evictable()) {
    // StarPU may crash if it is given its disk while a worker evicts. On several ranks the wait ends by
    // itself, because the tasks may need a message that this thread has yet to post.
    constexpr double patience_seconds = 2;
    if (spill_.would_open_disk(storage.bytes())) {
      if (ranks_.count() == 1) {
        throttle_.wait_until_at_most(0);
      } else {
        throttle_.wait_until_idle(patience_seconds);
      }
    }
    if (allocator_) allocator_->expect(storage.bytes());
    spill_.add(storage.bytes());
  }
  // StarPU counts a vector's elements in 32 bits, so buffers are vectors of words.
  const auto words =
      static_cast<std::uint32_t>(std::max<std::int64_t>(1, divide_up(storage.bytes(), buffer_word)));
  starpu_vector_data_register(&handle, storage.is_evictable() ? -1 : STARPU_MAIN_RAM,
                              reinterpret_cast<std::uintptr_t>(storage.place().get()), words, buffer_word);
  if (storage.is_shared())
    starpu_mpi_data_register_comm(handle, storage.tag(), storage.owner(),
                                  MpiCommunicator::of(ranks_).tasks());
  return handle;
}

void Buffers::admit(std::span<const LiveViews::Use> uses) {
  if (views_.held_back() + 1 >= throttle_.limit()) {
    refuse(
        fmt::format("{} tasks wait for a HostView that is still alive; end the view before submitting more",
                    views_.held_back()));
  }
  views_.add(uses);
}

void Buffers::refuse(const std::string& message) {
  if (ranks_.count() > 1) {
    ranks_.record_failure(std::make_exception_ptr(Error(message)));
    has_refused_ = true;
  }
  throw Error(message);
}

void* Buffers::open_view(Storage& storage, Access mode, const void* view) {
  starpu_data_handle_t handle = handle_of(storage);
  if (views_.blocks({handle, mode}))
    refuse(
        "a buffer cannot be viewed while it waits for a HostView that is still alive; end that view first");
  // A fresh buffer needs no worker, so they may sleep on while a file is read.
  const bool is_fresh = !storage.has_content();
  if (!is_fresh) throttle_.begin();
  starpu_data_acquire(handle, starpu_mode(mode));
  if (!is_fresh) throttle_.end();
  void* address = starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
  if (is_fresh) prefer_huge_pages(address, static_cast<std::size_t>(storage.bytes()));
  if (mode != Access::read) storage.mark_written();
  views_.open(view, {handle, mode});
  return address;
}

void Buffers::close_view(Storage& storage, const void* view) {
  views_.close(view);
  starpu_data_release(handle_of(storage));
}

void Buffers::fetch(Storage& storage) {
  struct Fetch {
    starpu_data_handle_t handle;
    Throttle* throttle;
  };
  starpu_data_handle_t handle = handle_of(storage);
  admit(std::array{LiveViews::Use{handle, Access::read}});
  const auto let_go = [](void* argument) {
    const std::unique_ptr<Fetch> done(static_cast<Fetch*>(argument));
    starpu_data_release(done->handle);
    done->throttle->end();
  };
  auto pending = std::make_unique<Fetch>(Fetch{handle, &throttle_});
  throttle_.begin();
  starpu_data_acquire_cb(handle, STARPU_R, let_go, pending.release());
}

void Buffers::forget_copies(Storage& storage) {
  if (!storage.has_state() || !storage.is_shared()) return;
  if (starpu_data_handle_t handle = StarpuBuffer::of(storage).handle)
    starpu_mpi_cache_flush(MpiCommunicator::of(ranks_).tasks(), handle);
}

void Buffers::release(Storage& storage) {
  starpu_data_handle_t handle = StarpuBuffer::of(storage).handle;
  if (handle == nullptr) return;
  if (storage.is_evictable()) {
    forget_copies(storage);
    starpu_data_unregister_submit(handle);
    spill_.remove(storage.bytes());
  } else if ((std::uncaught_exceptions() > 0 && ranks_.count() > 1) ||
             views_.blocks({handle, Access::update})) {
    // Its tasks may wait for messages that will never come, or for a view.
    abandoned_.emplace_back(handle, storage.place());
  } else {
    throttle_.begin();
    starpu_data_unregister_no_coherency(handle);
    throttle_.end();
  }
}

void Buffers::make_room(std::int64_t bytes) {
  spill_.add(bytes);
  spill_.remove(bytes);
}

void Buffers::release_abandoned() {
  for (const auto& [handle, memory] : abandoned_) starpu_data_unregister_no_coherency(handle);
}

}  // namespace triga::detail
