#include "runtime/io/json_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::detail {
namespace {

/// Copying and printing a value recurse. The parser's own callback could tell the depth, but makes a list of
/// objects take quadratic time.
void limit_depth(std::string_view text, const std::filesystem::path& path) {
  constexpr int deepest = 16;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with('"')) {
      ++at;
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    } else if (rest.starts_with("//")) {
      at += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("/*")) {
      at += std::min(rest.find("*/", 2), rest.size()) + 1;
    } else if (rest.starts_with(']') || rest.starts_with('}')) {
      --depth;
    } else if ((rest.starts_with('[') || rest.starts_with('{')) && ++depth > deepest) {
      throw InputError(fmt::format("{}:{}: nested more than {} deep", path.string(),
                                   1 + std::ranges::count(text.substr(0, at), '\n'), deepest));
    }
  }
}

std::string decode_text(std::string_view bytes, const std::filesystem::path& path) {
  // Two bytes of UTF-16 make at most three of UTF-8.
  std::string text(bytes.size() + bytes.size() / 2, '\0');
  const auto read = [&](std::span<char> buffer) {
    const std::size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  };
  text.resize(io::TextDecoder(read, path.string()).read(text));
  return text;
}

}  // namespace

nlohmann::json read_json(const std::filesystem::path& path, int most_mib) {
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  if (!failure && size > static_cast<std::uintmax_t>(most_mib) << 20U)
    throw InputError(fmt::format("{}: over {} MiB, which no such file is", path.string(), most_mib));
  auto bytes = failure ? std::nullopt : read_file(path);
  if (!bytes)
    throw InputError(path.string() + ": cannot be read" + (failure ? ": " + failure.message() : ""));
  const std::string text = decode_text(*std::exchange(bytes, std::nullopt), path);
  limit_depth(text, path);
  try {
    return nlohmann::json::parse(text, nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    // The parser quotes all of the last token, which may be most of the file.
    constexpr std::size_t longest = 300;
    const std::string cause = error.what();
    throw InputError(path.string() + ":" + cause.substr(cause.find(' '), longest));
  }
}

}  // namespace triga::detail
