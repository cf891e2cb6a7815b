#include "runtime/engine/storage.hpp"
#include <fmt/core.h>
#include <sys/mman.h>
#include <new>
#include "runtime/engine/engine.hpp"
#include "runtime/error.hpp"

namespace triga::detail {

void prefer_huge_pages(void* address, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, address, bytes) != nullptr) {
    madvise(address, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
  }
}

std::shared_ptr<std::byte> allocate_resident(std::int64_t bytes) {
  const auto wanted = static_cast<std::size_t>(bytes + buffer_word);
  const bool is_large = wanted >= huge_page_bytes / 2;
  const std::size_t used =
      is_large ? (wanted + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes : wanted;
  const std::size_t mapped = used + (is_large ? huge_page_bytes : 0);
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  if (std::size_t room = mapped; is_large)
    prefer_huge_pages(std::align(huge_page_bytes, used, start, room), used);
  return {static_cast<std::byte*>(start), [=](std::byte* /*start*/) { munmap(mapping, mapped); }};
}

Storage::Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, int owner)
    : engine_(std::move(engine)),
      bytes_(bytes),
      owner_(owner),
      tag_(owner >= 0 ? engine_->take_tags(1) : -1) {}

Storage::Storage(std::shared_ptr<Engine> engine, std::int64_t bytes, std::shared_ptr<std::byte> place)
    : engine_(std::move(engine)), bytes_(bytes), place_(std::move(place)), written_(true) {}

Storage::~Storage() {
  if (state_) engine_->backend().release(*this);
}

bool Storage::is_shared() const {
  return owner_ >= 0 && engine_->ranks().count() > 1;
}

bool Storage::has_content() const {
  return written_ || (is_shared() && owner_ != engine_->ranks().rank());
}

void Storage::mark_written() {
  written_ = true;
  if (state_) state_->note_write();
}

void Storage::require_budget_for_view() const {
  if (!is_evictable() || bytes_ <= engine_->placement().memory / 2) return;
  refuse_budget(engine_->options(), engine_->placement(),
                fmt::format(" for a tile of {}; give at least twice that", format_bytes(bytes_)));
}

HostAccess::HostAccess(std::shared_ptr<Storage> storage, Access mode) : storage_(std::move(storage)) {
  if (!storage_) throw Error("a buffer that was never allocated cannot be viewed");
  Ranks& ranks = storage_->engine().ranks();
  if (storage_->owner() >= 0 && storage_->owner() != ranks.rank()) {
    throw Error(
        fmt::format("a buffer of rank {} cannot be viewed on rank {}", storage_->owner(), ranks.rank()));
  }
  if (!storage_->has_content() && mode != Access::write)
    throw Error("a buffer that was never written cannot be read");
  storage_->require_budget_for_view();

  Backend& backend = storage_->engine().backend();
  address_ = storage_->engine().open_view(*storage_, mode, this);
  try {
    if (ranks.count() == 1 && ranks.has_failed()) ranks.check();
  } catch (...) {
    backend.close_view(*storage_, this);
    throw;
  }
}

HostAccess::~HostAccess() {
  storage_->engine().backend().close_view(*storage_, this);
}

}  // namespace triga::detail
