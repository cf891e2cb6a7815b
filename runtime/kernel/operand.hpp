#pragma once

#include <cstring>
#include <type_traits>

#include "runtime/buffer.hpp"
#include "runtime/codelet.hpp"

namespace triga {

/// An argument of a task that is being submitted, with its type erased.
struct Operand {
  Operand() = default;

  template <class T, Access Mode>
  explicit Operand(Use<T, Mode> use)
      : storage(use.buffer.storage().get()),
        mode(Mode),
        elements(use.buffer.size()),
        argument{.bytes = static_cast<std::size_t>(use.buffer.bytes()), .is_buffer = true} {}

  template <class T>
    requires std::is_arithmetic_v<T>
  explicit Operand(T scalar) : argument{.bytes = sizeof scalar} {
    std::memcpy(&argument.bits, &scalar, sizeof scalar);
  }

  detail::Storage* storage = nullptr;
  Access mode = Access::read;
  std::int64_t elements = 0;
  Argument argument;
};

namespace detail {

/// What a caller passes for a kernel's parameter.
template <class Parameter>
struct Given {
  using Type = Parameter;
};

template <class T, Access Mode>
struct Given<Array<T, Mode>> {
  using Type = Use<std::remove_const_t<T>, Mode>;
};

}  // namespace detail

/// A buffer must have the parameter's element type and access mode; a scalar must convert without narrowing.
template <class Value, class Parameter>
concept ArgumentFor = std::is_same_v<Value, typename detail::Given<Parameter>::Type> ||
                      (std::is_arithmetic_v<Value> && std::is_arithmetic_v<Parameter> &&
                       requires(Value value) { Parameter{value}; });

}  // namespace triga
