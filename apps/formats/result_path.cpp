#include "apps/formats/result_path.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::formats {

std::string extension_of(const std::filesystem::path& path) {
  return to_lower(path.extension().string());
}

std::string require_extension(const std::filesystem::path& path,
                              std::initializer_list<std::string_view> allowed, std::string_view rule) {
  std::string extension = extension_of(path);
  if (std::ranges::count(allowed, extension) == 0)
    throw InputError(fmt::format("{}: {}", path.string(), rule));
  return extension;
}

void open_on_first_rank(std::optional<io::OutputFile>& file, const std::filesystem::path& path,
                        Ranks& ranks) {
  ranks.together([&] {
    if (ranks.rank() == 0) file.emplace(path);
  });
}

}  // namespace triga::formats
