#pragma once

#include <starpu.h>

#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/kernel/language.hpp"

namespace triga::detail {

/// The `HostView`s that are alive, and the tasks and messages that they hold back. Only the submitting thread
/// can end a view, so it must never wait for those.
class LiveViews {
 public:
  struct Use {
    starpu_data_handle_t handle = nullptr;
    Access mode = Access::read;
  };

  void open(const void* view, Use use);
  void close(const void* view);
  /// Tells of a task or a message that is about to be submitted.
  void add(std::span<const Use> uses);

  [[nodiscard]] bool empty() const { return views_.empty(); }
  /// Whether this use would wait until a view ends.
  [[nodiscard]] bool blocks(Use use) const;
  [[nodiscard]] std::int64_t held_back() const { return std::ssize(held_back_); }

 private:
  struct Claims {
    int all = 0;
    int writes = 0;
  };

  void count(Use use, int change);

  std::map<const void*, Use> views_;
  std::vector<std::vector<Use>> held_back_;
  /// By the views, and by what they hold back.
  std::unordered_map<starpu_data_handle_t, Claims> claims_;
};

}  // namespace triga::detail
