#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "runtime/kernel/language.hpp"

namespace triga {
namespace detail {

class Storage;

/// Holds a buffer in main memory for the calling thread.
class HostAccess {
 public:
  HostAccess(std::shared_ptr<Storage> storage, Access mode);
  ~HostAccess();
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;

  [[nodiscard]] void* address() const { return address_; }

 private:
  std::shared_ptr<Storage> storage_;
  void* address_ = nullptr;
};

}  // namespace detail

/// An array that tasks use. It stays on the device that last used it, and may be moved to disk.
/// Copies of a `Buffer` are the same array; it is freed once the last copy and the last task are gone.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(std::shared_ptr<detail::Storage> storage, std::int64_t size)
      : storage_(std::move(storage)), size_(size) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t bytes() const { return size_ * std::int64_t{sizeof(T)}; }
  [[nodiscard]] const std::shared_ptr<detail::Storage>& storage() const { return storage_; }

 private:
  std::shared_ptr<detail::Storage> storage_;
  std::int64_t size_ = 0;
};

/// A buffer and what will be done with it; made by `read`, `write` and `update`.
template <class T, Access Mode>
struct Use {
  const Buffer<T>& buffer;
};

template <class T>
Use<T, Access::read> read(const Buffer<T>& buffer) {
  return {buffer};
}

/// The old content is not needed, and every element will be written.
template <class T>
Use<T, Access::write> write(const Buffer<T>& buffer) {
  return {buffer};
}

template <class T>
Use<T, Access::update> update(const Buffer<T>& buffer) {
  return {buffer};
}

/// A buffer's elements in main memory, as in `const HostView values(read(buffer))`. It waits for the tasks
/// submitted so far on that buffer, and holds back later ones while it lives.
///
/// On one rank it throws if a task has failed. On several, its content is then undefined until the next
/// collective call throws on all of them.
template <class T, Access Mode>
class HostView {
 public:
  using Element = std::conditional_t<Mode == Access::read, const T, T>;

  explicit HostView(Use<T, Mode> use)
      : access_(use.buffer.storage(), Mode),
        elements_(static_cast<Element*>(access_.address()), static_cast<std::size_t>(use.buffer.size())) {}

  [[nodiscard]] std::span<Element> span() const { return elements_; }
  [[nodiscard]] auto begin() const { return elements_.begin(); }
  [[nodiscard]] auto end() const { return elements_.end(); }
  Element& operator[](std::int64_t index) const { return elements_[static_cast<std::size_t>(index)]; }

 private:
  detail::HostAccess access_;
  std::span<Element> elements_;
};

}  // namespace triga
