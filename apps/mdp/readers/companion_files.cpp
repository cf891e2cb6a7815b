#include "apps/mdp/readers/companion_files.hpp"

#include <algorithm>
#include <system_error>

#include "apps/formats/text.hpp"

namespace triga::mdp {
namespace {

namespace fs = std::filesystem;

fs::path name_without_compression(const fs::path& file) {
  const std::string extension = formats::to_lower(file.extension().string());
  return extension == ".gz" || extension == ".xz" ? file.stem() : file.filename();
}

}  // namespace

std::string plain_extension(const fs::path& file) {
  return formats::to_lower(name_without_compression(file).extension().string());
}

std::string plain_stem(const fs::path& file) {
  return name_without_compression(file).stem().string();
}

std::vector<fs::path> files_sharing_stem(const fs::path& model) {
  const std::string stem = plain_stem(model);
  const fs::path folder = model.parent_path();
  std::vector<fs::path> files;
  std::error_code unlistable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unlistable)) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with(stem)) files.push_back(folder / name);
  }
  std::ranges::sort(files);
  return files;
}

std::optional<fs::path> find_companion(const fs::path& model, std::string_view extension) {
  const std::string stem = plain_stem(model);
  for (const fs::path& file : files_sharing_stem(model)) {
    if (plain_stem(file) == stem && plain_extension(file) == extension) return file;
  }
  return std::nullopt;
}

}  // namespace triga::mdp
