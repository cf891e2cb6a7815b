#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "runtime/detail/files.hpp"
#include "runtime/error.hpp"

namespace triga::perfmodels {

/// Takes UTF-8, with or without a byte order mark, and ASCII saved as UTF-16. Throws `InputError`.
inline nlohmann::json read_json(const std::filesystem::path& path) {
  constexpr int deepest = 16;
  constexpr std::uintmax_t largest = 64 << 20;
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  if (!failure && size > largest) throw InputError(path.string() + ": over 64 MiB, which no such file is");
  auto text = failure ? std::nullopt : detail::read_file(path);
  if (!text) throw InputError(path.string() + ": cannot be read" + (failure ? ": " + failure.message() : ""));
  if (text->starts_with("\xff\xfe") || text->starts_with("\xfe\xff")) std::erase(text->erase(0, 2), '\0');
  const auto limit_depth = [&](int depth, nlohmann::json::parse_event_t /*event*/,
                               nlohmann::json& /*value*/) {
    if (depth > deepest) throw InputError(path.string() + ": nested more than 16 deep");
    return true;
  };
  try {
    return nlohmann::json::parse(*text, limit_depth, true, true);
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();
    throw InputError(path.string() + ":" + cause.substr(cause.find(' ')));
  }
}

}  // namespace triga::perfmodels
