#include "apps/formats/mesh/vtk_series.hpp"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/run_files.hpp"

namespace triga::formats {
namespace {

namespace fs = std::filesystem;

/// The index must be able to name its files.
fs::path stem_of(const fs::path& index) {
  const fs::path target = io::follow_links(index);
  return target.parent_path() / xml_characters(target.stem().string());
}

fs::path frame_of(const fs::path& stem, std::size_t number) {
  return fmt::format("{}_{:04}.vtu", stem.string(), number);
}

/// Empty if it cannot be read.
std::string start_of(const fs::path& path, std::int64_t bytes) {
  const io::Inspection inspection;
  try {
    const io::File file = io::File::open(path);
    std::string start(std::min(bytes, file.size()), '\0');
    start.resize(file.read_at(0, start));
    return start;
  } catch (const InputError&) {
    return {};
  }
}

bool is_own_frame(const fs::path& path) {
  std::error_code absent;
  return !fs::is_symlink(path, absent) && starts_as_frame(start_of(path, 1024));
}

void require_replaceable(const fs::path& frame, const fs::path& index) {
  if (!io::is_there(frame)) return;
  if (!is_own_frame(frame)) {
    throw InputError(
        fmt::format("{}: would replace {}, which Triga did not write; move that, or give the "
                    "result another name",
                    index.string(), frame.string()));
  }
  io::note_replacement(io::target_of(frame), index);
}

/// The numbers of the frames that an older `.pvd` lists.
std::set<std::size_t> listed_in(const fs::path& index) {
  constexpr std::int64_t longest = 64 << 20;
  const std::string text = start_of(index, longest);
  std::set<std::size_t> numbers;
  for (auto end = text.find(".vtu\""); end != std::string::npos; end = text.find(".vtu\"", end + 1)) {
    std::size_t number = 0;
    if (std::from_chars(&text[text.rfind('_', end) + 1], &text[end], number).ptr == &text[end])
      numbers.insert(number);
  }
  return numbers;
}

}  // namespace

fs::path piece_of(const fs::path& index) {
  fs::path piece = stem_of(index).string() + "_0.vtu";
  require_replaceable(piece, index);
  const io::OutputFile trial(piece);
  return piece;
}

VtkSeries::VtkSeries(const fs::path& path, std::size_t most_frames) : index_(path) {
  const fs::path stem = stem_of(path);
  for (std::size_t number = 0; number < most_frames; ++number)
    require_replaceable(frame_of(stem, number), path);
  const io::OutputFile trial(frame_of(stem, 0));
}

fs::path VtkSeries::begin_frame(double time) {
  fs::path frame = frame_of(stem_of(index_.path()), steps_.size());
  require_replaceable(frame, index_.path());
  steps_.push_back({time, frame.filename().string()});
  if (steps_.size() == 1) remove_older_frames();
  return frame;
}

void VtkSeries::end_frame() {
  write_pvd(index_, steps_);
}

void VtkSeries::remove_older_frames() {
  const fs::path first = frame_of(stem_of(index_.path()), 0);
  const std::set<std::size_t> listed = listed_in(index_.path());
  std::set<fs::path> older;
  // Release 0.1 put any bytes into the frames' names, and left unlisted frames after a shorter series. One
  // that is unlisted and stands apart, such as run_2024.vtu, is a result of its own.
  for (const fs::path& stem : {stem_of(index_.path()), io::follow_links(index_.path()).replace_extension()}) {
    std::set<std::size_t> numbers = listed;
    for (std::size_t number = 0; listed.contains(number) || io::is_there(frame_of(stem, number)); ++number)
      numbers.insert(number);
    for (const std::size_t number : numbers) {
      if (const fs::path frame = frame_of(stem, number); frame != first && is_own_frame(frame))
        older.insert(frame);
    }
  }
  if (older.empty()) return;
  // The index goes first, and then the last frame, so that what a kill leaves is still a series.
  write_pvd(index_, std::span(steps_).first(io::is_there(first) ? 1 : 0));
  for (auto frame = older.rbegin(); frame != older.rend(); ++frame) {
    if (std::error_code error; !fs::remove(*frame, error) && error)
      throw Error(fmt::format("{}: cannot delete this older frame: {}", frame->string(), error.message()));
  }
}

}  // namespace triga::formats
