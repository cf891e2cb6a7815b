#pragma once

#include <array>
#include <functional>
#include <span>
#include <utility>

#include "runtime/runtime.hpp"

namespace triga {
namespace detail {

using HostWork = std::function<void(const Launch&)>;

void submit_host_work(Runtime& runtime, HostWork work, std::span<const Operand> operands);

template <class T, Access Mode>
auto elements_of(const Argument& argument) {
  using Element = typename HostView<T, Mode>::Element;
  return std::span<Element>(argument.as<Element*>(), argument.bytes / sizeof(T));
}

}  // namespace detail

/// Adds a task that calls `work` on a CPU worker, with a span for each of this rank's own buffers. It is for
/// reading, parsing and writing, and does not count as compute time. With no CPU worker it runs here and now.
///
/// What `work` refers to must outlive the task, also after a failure; see `submit_and_wait`.
template <class Work, class... Ts, Access... Modes>
void submit_on_host(Runtime& runtime, Work work, Use<Ts, Modes>... uses) {
  auto with_spans = [work = std::move(work)](const Launch& launch) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      work(detail::elements_of<Ts, Modes>(launch.arguments[Index])...);
    }(std::index_sequence_for<Ts...>{});
  };
  const std::array<Operand, sizeof...(Ts)> operands{Operand(uses)...};
  detail::submit_host_work(runtime, std::move(with_spans), operands);
}

/// Collective. Runs `submit` and waits for every task. If it throws, the remaining tasks are skipped, and
/// none is left by the time the error leaves this function.
void submit_and_wait(Runtime& runtime, const std::function<void()>& submit);

/// A buffer whose content means nothing. Host tasks read or update it to order their use of something else.
using Token = Buffer<char>;
Token make_token(Runtime& runtime);

}  // namespace triga
