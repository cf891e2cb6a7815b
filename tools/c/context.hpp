#pragma once

#include <fmt/core.h>

#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "codelets/dense/shared_blas.hpp"
#include "runtime/error.hpp"
#include "runtime/runtime.hpp"
#include "tools/c/triga.h"

// What the parts of the C interface share.
namespace triga::c {

/// Every handle keeps it alive.
struct Context {
  Context(const RuntimeOptions& options, std::optional<Communicator> communicator);

  /// Tasks outlast the calls that submit them, so this outlasts the runtime.
  dense::SingleThreadedBlas blas;
  Runtime runtime;
  std::mutex turn;
};

/// Runs `work`, and turns what it throws into a status and this thread's message.
TrigaStatus guarded(const std::function<void()>& work) noexcept;

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is NULL", name));
  return *pointer;
}

/// As `guarded`, in the turn of the handle's context.
template <class Handle, class Work>
TrigaStatus in_turn(Handle* handle, Work work) noexcept {
  return guarded([&] {
    const std::scoped_lock turn(given(handle, "a handle").context->turn);
    work();
  });
}

/// Makes a handle with `make`, and leaves NULL if that fails.
template <class Handle, class Make>
TrigaStatus create(Handle** result, Make make) noexcept {
  return guarded([&] {
    given(result, "the place for the new handle") = nullptr;
    *result = make().release();
  });
}

template <class Handle>
void destroy(Handle* handle) noexcept {
  if (handle == nullptr) return;
  const std::shared_ptr<Context> context = handle->context;
  const std::scoped_lock turn(context->turn);
  const std::unique_ptr<Handle> doomed(handle);
}

/// C lets an enumeration hold any number, which C++ must not read as one.
template <class Enumeration>
int choice(const Enumeration& value, int count, const char* name) {
  int number = 0;
  static_assert(sizeof value == sizeof number);
  std::memcpy(&number, &value, sizeof number);
  if (number < 0 || number >= count) throw InputError(fmt::format("{} is no {}", number, name));
  return number;
}

/// Throws `InputError` unless `first` and `stride` can describe that many columns.
void check_columns(const double* first, std::int64_t stride, std::int64_t rows, std::int64_t columns);
std::vector<double> pack(const double* first, std::int64_t stride, std::int64_t rows, std::int64_t columns);
void unpack(std::span<const double> values, double* first, std::int64_t stride, std::int64_t rows);

}  // namespace triga::c

struct TrigaContext {
  std::shared_ptr<triga::c::Context> context;
};
