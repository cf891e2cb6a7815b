#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace triga {

class Runtime;

/// What this rank has to work with, for a solver that sizes and streams its own tiles.
struct Resources {
  int workers = 1;
  /// The bytes of buffers that can exist at once without any going to disk.
  std::int64_t resident_bytes = 0;
  /// The bytes of buffers that one task may use, so that every worker can take it.
  std::int64_t task_bytes = 0;
  /// What the user asked for, if anything.
  std::optional<std::int64_t> tile_bytes;
  std::filesystem::path scratch;
  /// As in `RuntimeOptions`.
  std::optional<std::filesystem::path> checkpoint;
};

Resources resources_of(const Runtime& runtime);

/// Of the runtime that is running; 0 if none is.
int running_cpu_workers();

}  // namespace triga
