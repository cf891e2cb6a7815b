#include "runtime/checkpoint/checkpoint_parts.hpp"

#include <fmt/core.h>

#include <cstring>
#include <sstream>

#include "runtime/support/stopwatch.hpp"

namespace triga::detail {
namespace {

SealedFormat part_format() {
  return {"checkpoint part", 1};
}

/// Holds the file's own name, which shows if one part is put in another's place.
constexpr const char* name_section = "file";

std::string section_of(const std::string& name, const Box& box) {
  return fmt::format("{} {} {} {} {} {} {}", box[0].begin, box[0].end, box[1].begin, box[1].end, box[2].begin,
                     box[2].end, name);
}

void copy_elements(const Box& box, std::size_t element_bytes, const std::byte* from, const Layout& source,
                   std::byte* to, const Layout& target) {
  const auto size = static_cast<std::int64_t>(element_bytes);
  for_each_row(box, [&](Index3 first, int axis, std::int64_t length) {
    const std::int64_t run = source.strides[axis] == 1 && target.strides[axis] == 1 ? length : 1;
    for (std::int64_t done = 0; done < length; done += run, first[axis] += run)
      std::memcpy(to + target(first) * size, from + source(first) * size, run * size);
  });
}

/// The part's sections, a line each, after checking them.
std::string survey(const std::filesystem::path& path, std::size_t number) {
  const SealedReader file(path, part_format());
  if (file.text(name_section) != path.filename())
    throw DamagedFile(path.string() + ": is another part, under this one's name");
  std::string lines;
  for (const std::string& section : file.sections()) {
    file.verify(section);
    if (section != name_section) lines += fmt::format("{} {}\n", number, section);
  }
  return lines;
}

}  // namespace

PartWriter::PartWriter(const std::filesystem::path& path) : file_(path, part_format()) {
  const std::string name = path.filename();
  file_.append(name_section, std::span(name));
}

void PartWriter::write(const Cells& cells, std::span<const std::byte> memory) {
  if (cells.box.empty()) return;
  const Stopwatch watch;
  std::vector<std::byte> packed;
  for (Box slab : slabs_of(cells.box.shape())) {
    for (int axis = 0; axis < 3; ++axis) slab = shifted(slab, axis, cells.box[axis].begin);
    packed.resize(static_cast<std::size_t>(slab.size()) * cells.element_bytes);
    copy_elements(slab, cells.element_bytes, memory.data(), cells.layout, packed.data(), Layout::dense(slab));
    file_.append(section_of(cells.name, slab), std::span(packed));
  }
  seconds_ += watch.seconds();
}

void PartWriter::release() {
  if (--holds_ > 0) return;
  commit_ = std::async(std::launch::async, [this] {
    const Stopwatch watch;
    file_.commit();
    seconds_ += watch.seconds();
  });
  is_released_ = true;
}

bool PartWriter::is_done() const {
  return is_released_ && commit_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

double PartWriter::finish() {
  commit_.get();
  return seconds_;
}

PartReader::PartReader(std::vector<std::filesystem::path> parts, Ranks& ranks) : parts_(std::move(parts)) {
  std::string lines;
  ranks.together([&] {
    try {
      for (std::size_t part = ranks.rank(); part < parts_.size(); part += ranks.count())
        lines += survey(parts_[part], part);
    } catch (const InputError& error) {
      damage_ = error.what();
    }
  });
  damage_ = std::ranges::max(ranks.text_from_each(damage_));
  if (!damage_.empty()) return;
  for (const std::string& text : ranks.text_from_each(lines)) {
    std::istringstream words(text);
    std::string name;
    for (Piece piece; words >> piece.part; pieces_[name].push_back(piece)) {
      for (IndexRange& range : piece.box.along) words >> range.begin >> range.end;
      std::getline(words.ignore(), name);
    }
  }
}

const SealedReader& PartReader::open(std::size_t part) {
  constexpr std::size_t most_open = 64;
  if (open_.size() >= most_open && !open_.contains(part)) open_.clear();
  return open_.try_emplace(part, parts_.at(part), part_format()).first->second;
}

void PartReader::read(const Cells& cells, std::span<std::byte> memory) {
  const auto size = static_cast<std::int64_t>(cells.element_bytes);
  std::int64_t found = 0;
  std::vector<std::byte> packed;
  for (const Piece& piece : pieces_[cells.name]) {
    const Box common = overlap(piece.box, cells.box);
    if (common.empty()) continue;
    const SealedReader& file = open(piece.part);
    const std::string section = section_of(cells.name, piece.box);
    if (file.bytes(section) != piece.box.size() * size) continue;
    packed.resize(static_cast<std::size_t>(file.bytes(section)));
    file.read(section, std::span(packed));
    copy_elements(common, cells.element_bytes, packed.data(), Layout::dense(piece.box), memory.data(),
                  cells.layout);
    found += common.size();
  }
  if (found == cells.box.size()) return;
  throw InputError(fmt::format("{}: the checkpoint has no '{}' of the size and type that this run needs",
                               parts_.at(0).parent_path().string(), cells.name));
}

}  // namespace triga::detail
