#include "apps/mdp/readers/companion_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <system_error>

#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

namespace fs = std::filesystem;
using formats::is_any_of;
using formats::to_lower;

bool is_capital(char character) {
  return 'A' <= character && character <= 'Z';
}

bool is_letter(char character) {
  return ('a' <= character && character <= 'z') || is_capital(character);
}

fs::path plain_name(const fs::path& file) {
  fs::path name = file.filename();
  // The last extension stays, so that `model.txt` keeps its stem.
  while (name.stem().has_extension() &&
         is_any_of(to_lower(name.extension().string()),
                   {".gz", ".xz", ".bz2", ".zst", ".zip", ".tar", ".tgz", ".txt"}))
    name = name.stem();
  return name;
}

bool is_model(const fs::path& file) {
  return is_any_of(plain_extension(file), {".tra", ".drn", ".mdp", ".pomdp", ".npz", ".bin"});
}

/// Whether `name` is `stem` with more that does not go on with its last word. A capital may start a new one.
bool extends(std::string_view name, std::string_view stem) {
  if (name.size() <= stem.size() || !name.starts_with(stem)) return false;
  if (const char next = name[stem.size()]; is_letter(next))
    return is_capital(next) && !stem.empty() && !is_capital(stem.back());
  // Any other digit may start a reward structure's number.
  return name[stem.size()] != '0' || stem.empty() || !formats::is_digit(stem.back());
}

/// Whether one of the extensions in `suffix` tells of `kind`. In a text file's name any word does, as in
/// `model_srew.txt`.
bool tells_of(std::string_view suffix, Companion kind) {
  const std::string_view marks = suffix.find(".txt") == std::string_view::npos ? "." : "._- ";
  for (std::size_t dot = 0; (dot = suffix.find_first_of(marks)) != std::string_view::npos;) {
    suffix.remove_prefix(dot + 1);
    const std::string_view word(suffix.begin(), std::ranges::find_if_not(suffix, is_letter));
    if (kind == Companion::states && word == "sta") return true;
    if (kind == Companion::labels && is_any_of(word, {"lab", "label", "labels"})) return true;
    if (kind == Companion::rewards &&
        is_any_of(word, {"srew", "trew", "rew", "rews", "rewi", "reward", "rewards"}))
      return true;
  }
  return false;
}

bool have_same_lines(const fs::path& one, const fs::path& other) {
  formats::LineReader left(one);
  formats::LineReader right(other);
  while (left.next()) {
    if (!right.next() || left.line() != right.line()) return false;
  }
  return !right.next();
}

}  // namespace

std::string plain_extension(const fs::path& file) {
  return to_lower(plain_name(file).extension().string());
}

std::string plain_stem(const fs::path& file) {
  return plain_name(file).stem().string();
}

Paths files_sharing_stem(const fs::path& model) {
  const std::string stem = to_lower(plain_stem(model));
  const fs::path folder = model.parent_path();
  Paths files;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const fs::path name = entry.path().filename();
    if (to_lower(name.native()).starts_with(stem) && !entry.is_directory(unreadable))
      files.push_back(folder / name);
  }
  std::ranges::sort(files);
  return files;
}

Paths companions_of(const fs::path& model, Companion kind) {
  const std::string stem = plain_stem(model);
  Paths files = files_sharing_stem(model);
  std::vector<std::string> other_stems;
  for (const fs::path& file : files) {
    if (is_model(file) && plain_stem(file) != stem) other_stems.push_back(plain_stem(file));
  }
  std::erase_if(files, [&](const fs::path& file) {
    const std::string name = file.filename();
    const std::string lower = to_lower(name);
    return file.filename() == model.filename() || is_model(file) ||
           !extends(name, name.substr(0, stem.size())) ||
           !tells_of(std::string_view(lower).substr(stem.size()), kind) ||
           std::ranges::any_of(other_stems, [&](const std::string& other) { return extends(name, other); });
  });
  return files;
}

Paths with_extension(Paths files, const fs::path& model, std::string_view extension) {
  std::erase_if(files, [&](const fs::path& file) {
    return plain_stem(file) != plain_stem(model) || plain_extension(file) != extension;
  });
  return files;
}

std::optional<fs::path> one_of_equal_files(const Paths& files, std::string_view flag,
                                           const std::string& rest) {
  if (files.empty()) return std::nullopt;
  for (const fs::path& other : std::span(files).subspan(1)) {
    if (have_same_lines(files.front(), other)) continue;
    throw InputError(fmt::format("{} and {} differ, and either may be meant; {}remove one",
                                 files.front().string(), other.string(),
                                 flag.empty() ? ""
                                              : fmt::format("give {0} {1}{3} or {0} {2}{3}, or ", flag,
                                                            files.front().string(), other.string(), rest)));
  }
  return files.front();
}

void note_unused(const Paths& files, const Paths& used, ModelInfo& info) {
  std::vector<std::string> names;
  for (const fs::path& file : files) {
    std::error_code absent;
    if (std::ranges::none_of(used, [&](const fs::path& one) { return fs::equivalent(file, one, absent); }))
      names.push_back(file.filename());
  }
  if (!names.empty()) info.notes.push_back("beside the model, but not used: " + formats::quote_list(names));
}

}  // namespace triga::mdp
