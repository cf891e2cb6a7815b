#pragma once

#include <string>

#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"
#include "runtime/runtime.hpp"

namespace triga {

using Doubles = Buffer<double>;

inline RuntimeOptions on_cpus() {
  return {.devices = {DeviceKind::cpu}};
}

inline double first_of(const Doubles& buffer) {
  return HostView(read(buffer))[0];
}

inline Doubles filled(Runtime& runtime, const Doubles& buffer, double value) {
  runtime.submit(dense::vector_fill, write(buffer), value);
  return buffer;
}

template <class Work>
std::string message_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace triga
