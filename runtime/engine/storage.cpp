#include "runtime/engine/storage.hpp"

#include <fmt/core.h>
#include <starpu_mpi.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <new>

#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
/// StarPU counts a vector's elements in 32 bits, so buffers are vectors of words.
constexpr std::int64_t word = 8;

/// Huge pages fault in several times faster, and spare the TLB when a vector is read at random.
void prefer_huge_pages(void* address, std::size_t bytes) {
  if (std::align(huge_page, huge_page, address, bytes) != nullptr) {
    madvise(address, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

/// Large ones take no memory until they are written.
std::shared_ptr<std::byte> allocate_zeros(std::int64_t bytes) {
  // NOLINTNEXTLINE(cppcoreguidelines-no-malloc)
  auto* memory = static_cast<std::byte*>(std::calloc(static_cast<std::size_t>(bytes + word), 1));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, std::free};
}

}  // namespace

starpu_data_access_mode starpu_mode(Access mode) {
  if (mode == Access::read) return STARPU_R;
  return mode == Access::write ? STARPU_W : STARPU_RW;
}

std::shared_ptr<std::byte> allocate_resident(std::int64_t bytes) {
  const auto wanted = static_cast<std::size_t>(bytes + word);
  const bool is_large = wanted >= huge_page / 2;
  const std::size_t used = is_large ? (wanted + huge_page - 1) / huge_page * huge_page : wanted;
  const std::size_t mapped = used + (is_large ? huge_page : 0);
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  if (std::size_t room = mapped; is_large) prefer_huge_pages(std::align(huge_page, used, start, room), used);
  return {static_cast<std::byte*>(start), [=](std::byte* /*start*/) { munmap(mapping, mapped); }};
}

Storage::Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, int owner)
    : engine_(std::move(engine)), bytes_(bytes), owner_(owner), tag_(owner >= 0 ? engine_->next_tag++ : -1) {}

Storage::Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, std::shared_ptr<std::byte> place)
    : engine_(std::move(engine)), bytes_(bytes), place_(std::move(place)), written_(true) {}

Storage::~Storage() {
  if (stand_in_) engine_->graph->release(*this);
  if (handle_ == nullptr) return;
  if (is_evictable()) {
    forget_copies();
    starpu_data_unregister_submit(handle_);
    engine_->spill.remove(bytes_);
  } else if ((std::uncaught_exceptions() > 0 && engine_->ranks->count() > 1) ||
             engine_->views.blocks({handle_, Access::update})) {
    // Its tasks may wait for messages that will never come, or for a view.
    engine_->abandoned.emplace_back(handle_, std::move(place_));
  } else {
    engine_->activity.begin();
    starpu_data_unregister_no_coherency(handle_);
    engine_->activity.end();
  }
}

bool Storage::is_shared() const {
  return owner_ >= 0 && engine_->ranks->count() > 1;
}

bool Storage::has_content() const {
  return written_ || (is_shared() && owner_ != engine_->ranks->rank());
}

starpu_data_handle_t Storage::handle() {
  if (handle_ != nullptr) return handle_;
  // StarPU may crash if it is given its disk while a worker evicts. On several ranks the wait ends by
  // itself, because the tasks may need a message that this thread has yet to post.
  constexpr double patience_seconds = 2;
  if (is_evictable() && engine_->spill.would_open_disk(bytes_)) {
    if (engine_->ranks->count() == 1) {
      engine_->activity.wait_until_at_most(0);
    } else {
      engine_->activity.wait_until_idle(patience_seconds);
    }
  }
  if (is_evictable() && engine_->allocator) engine_->allocator->expect(bytes_);
  if (is_evictable()) engine_->spill.add(bytes_);
  const auto words = static_cast<std::uint32_t>(std::max<std::int64_t>(1, (bytes_ + word - 1) / word));
  starpu_vector_data_register(&handle_, is_evictable() ? -1 : STARPU_MAIN_RAM,
                              reinterpret_cast<std::uintptr_t>(place_.get()), words, word);
  if (is_shared())
    starpu_mpi_data_register_comm(handle_, tag_, owner_, engine_->ranks->communicators()->tasks);
  return handle_;
}

RecordedBuffer& Storage::stand_in() {
  if (!stand_in_) stand_in_ = std::make_unique<RecordedBuffer>(RecordedBuffer{.memory = place_});
  return *stand_in_;
}

const std::shared_ptr<Lineage>& Storage::lineage() {
  if (!lineage_) lineage_ = std::make_shared<Lineage>();
  return lineage_;
}

void Storage::forget_copies() {
  if (stand_in_) stand_in_->copies.clear();
  if (handle_ != nullptr && is_shared())
    starpu_mpi_cache_flush(engine_->ranks->communicators()->tasks, handle_);
}

void* acquire(Storage& storage, Access mode) {
  starpu_data_handle_t handle = storage.handle();
  if (storage.engine().views.blocks({handle, mode}))
    storage.engine().refuse(
        "a buffer cannot be viewed while it waits for a HostView that is still alive; end that view first");
  // A fresh buffer needs no worker, so they may sleep on while a file is read.
  const bool is_fresh = !storage.has_content();
  if (!is_fresh) storage.engine().activity.begin();
  starpu_data_acquire(handle, starpu_mode(mode));
  if (!is_fresh) storage.engine().activity.end();
  void* address = starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
  if (is_fresh) prefer_huge_pages(address, static_cast<std::size_t>(storage.bytes()));
  if (mode != Access::read) storage.mark_written();
  return address;
}

HostAccess::HostAccess(std::shared_ptr<Storage> storage, Access mode) : storage_(std::move(storage)) {
  if (!storage_) throw Error("a buffer that was never allocated cannot be viewed");
  Engine& engine = storage_->engine();
  if (storage_->owner() >= 0 && storage_->owner() != engine.ranks->rank()) {
    throw Error(fmt::format("a buffer of rank {} cannot be viewed on rank {}", storage_->owner(),
                            engine.ranks->rank()));
  }
  if (!storage_->has_content() && mode != Access::write)
    throw Error("a buffer that was never written cannot be read");
  if (storage_->is_evictable() && storage_->bytes() > engine.placement.memory / 2) {
    engine.refuse_budget(
        fmt::format(" for a tile of {}; give at least twice that", format_bytes(storage_->bytes())));
  }

  if (engine.graph) {
    engine.graph->add({.kind = GraphStep::Kind::host_access}, std::array{storage_.get()}, mode);
    auto& memory = storage_->stand_in().memory;
    if (!memory) memory = allocate_zeros(storage_->bytes());
    address_ = memory.get();
    if (mode != Access::read) storage_->mark_written();
    return;
  }
  address_ = acquire(*storage_, mode);
  if (engine.ranks->count() == 1 && engine.ranks->has_failed()) {
    starpu_data_release(storage_->handle());
    engine.ranks->check();
  }
  engine.views.open(this, {storage_->handle(), mode});
}

HostAccess::~HostAccess() {
  if (storage_->engine().graph) return;
  storage_->engine().views.close(this);
  starpu_data_release(storage_->handle());
}

}  // namespace triga::detail
