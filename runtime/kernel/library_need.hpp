#pragma once

#include <optional>
#include <string>

#include "runtime/codelet.hpp"

namespace triga {

/// Declares, at namespace scope, that a codelet calls a library on one kind of device. Where `load` throws
/// `MissingLibrary`, that kind gets no tasks of the codelet, nor of the codelets that are `made_of` it.
struct LibraryNeed {
  LibraryNeed(const Codelet& codelet, DeviceKind kind, void (*load)()) noexcept;
};

namespace detail {

/// Loads what the codelet needs on that kind of device. Returns the message, if it cannot.
std::optional<std::string> missing_library(const Codelet& codelet, DeviceKind kind);

}  // namespace detail
}  // namespace triga
