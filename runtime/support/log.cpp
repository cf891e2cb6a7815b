#include "runtime/support/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

namespace triga::log {
namespace {

spdlog::logger& logger() {
  static const auto instance = [] {
    if (auto existing = spdlog::get("triga")) return existing;
    auto created = spdlog::stderr_color_mt("triga");
    created->set_pattern("triga: %^%l%$: %v");
    created->set_level(spdlog::level::warn);
    return created;
  }();
  return *instance;
}

spdlog::level::level_enum translate(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

}  // namespace

void set_level(Level level) {
  logger().set_level(translate(level));
}

bool enabled(Level level) {
  return logger().should_log(translate(level));
}

void write(Level level, std::string_view message) {
  logger().log(translate(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace triga::log
