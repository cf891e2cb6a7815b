#include "runtime/kernel/library_need.hpp"

#include <map>
#include <utility>

#include "runtime/support/shared_library.hpp"

namespace triga {
namespace {

auto& library_loaders() {
  static std::map<std::pair<const Codelet*, DeviceKind>, void (*)()> loaders;
  return loaders;
}

}  // namespace

LibraryNeed::LibraryNeed(const Codelet& codelet, DeviceKind kind, void (*load)()) noexcept {
  library_loaders()[{&codelet, kind}] = load;
}

std::optional<std::string> detail::missing_library(const Codelet& codelet, DeviceKind kind) {
  try {
    for (const Codelet* part = &codelet; part != nullptr; part = part->made_of) {
      if (const auto found = library_loaders().find({part, kind}); found != library_loaders().end())
        found->second();
    }
  } catch (const MissingLibrary& missing) {
    return missing.what();
  }
  return std::nullopt;
}

}  // namespace triga
