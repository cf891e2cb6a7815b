#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>
#include <utility>

/// Messages on stderr, through the spdlog logger named "triga". A program may register its own under that
/// name.
namespace triga::log {

enum class Level : std::uint8_t { debug, info, warning, error };

/// The default is `Level::warning`.
void set_level(Level level);
bool enabled(Level level);
void write(Level level, std::string_view message);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::debug)) write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::info)) write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace triga::log
