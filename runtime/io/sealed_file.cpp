#include "runtime/sealed_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/checksum.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/file_lock.hpp"
#include "runtime/io/output_file.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/io/unfinished_file.hpp"

namespace triga {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "triga sealed 1\r\n";
constexpr std::int64_t longest_chunk = 1 << 20;

struct Chunk {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::uint64_t checksum = 0;
};

/// The file's last bytes. The table comes right before them.
struct Seal {
  std::int64_t table_bytes = 0;
  std::uint64_t table_checksum = 0;
};

template <class T>
void put(std::string& table, const T& value) {
  table.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_text(std::string& table, const std::string& text) {
  put(table, std::ssize(text));
  table += text;
}

[[noreturn]] void fail_as_damaged(const io::File& file, const std::string& cause) {
  throw DamagedFile(fmt::format("{}: {}", file.name(), cause));
}

void read_exactly(const io::File& file, std::int64_t offset, std::span<std::byte> bytes) {
  std::size_t count = 0;
  try {
    count = file.read_at(offset, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  } catch (const InputError& unreadable) {
    throw DamagedFile(unreadable.what());
  }
  if (count < bytes.size()) fail_as_damaged(file, "is cut short");
}

bool starts_as_sealed(const io::File& file) {
  std::string start(std::min<std::int64_t>(std::ssize(magic), file.size()), '\0');
  read_exactly(file, 0, std::as_writable_bytes(std::span(start)));
  return magic.starts_with(start);
}

/// The table comes right before the seal.
std::string read_table(const io::File& file) {
  Seal seal;
  const std::int64_t end = file.size() - std::int64_t{sizeof seal};
  if (end < std::ssize(magic)) fail_as_damaged(file, "is cut short");
  read_exactly(file, end, std::as_writable_bytes(std::span(&seal, 1)));
  constexpr std::int64_t longest_table = std::int64_t{1} << 30;
  const char* const broken = "is cut short, or damaged at its end";
  if (seal.table_bytes <= 0 || seal.table_bytes > std::min(end, longest_table)) fail_as_damaged(file, broken);
  std::string table(static_cast<std::size_t>(seal.table_bytes), '\0');
  read_exactly(file, end - seal.table_bytes, std::as_writable_bytes(std::span(table)));
  if (checksum(std::span(table)) != seal.table_checksum) fail_as_damaged(file, broken);
  return table;
}

struct Section {
  std::vector<Chunk> chunks;
  /// Of each chunk within the section, and then the section's length.
  std::vector<std::int64_t> starts{0};
};

struct Contents {
  SealedFormat format;
  std::map<std::string, Section> sections;
};

Contents read_contents(const io::File& file) {
  const std::string whole_table = read_table(file);
  const std::int64_t data_end = file.size() - std::int64_t{sizeof(Seal)} - std::ssize(whole_table);
  std::string_view table = whole_table;
  const auto require = [&](bool holds) {
    if (!holds) fail_as_damaged(file, "is damaged: its table of sections makes no sense");
  };
  const auto take = [&](std::int64_t bytes) {
    require(bytes >= 0 && bytes <= std::ssize(table));
    return std::exchange(table, table.substr(bytes)).substr(0, bytes);
  };
  const auto number = [&] {
    std::int64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  };
  Contents contents;
  contents.format.kind = take(number());
  contents.format.version = static_cast<int>(number());
  for (std::int64_t total = 0; !table.empty();) {
    Section& section = contents.sections[std::string(take(number()))];
    for (std::int64_t left = number(); left > 0; --left) {
      const Chunk chunk{number(), number(), static_cast<std::uint64_t>(number())};
      require(chunk.bytes > 0 && chunk.bytes <= std::min(longest_chunk, data_end - total) &&
              chunk.offset >= 0 && chunk.offset <= data_end - chunk.bytes);
      total += chunk.bytes;
      section.chunks.push_back(chunk);
      section.starts.push_back(section.starts.back() + chunk.bytes);
    }
  }
  return contents;
}

void require_same_kind(const fs::path& path, const SealedFormat& format) {
  const fs::path target = io::follow_links(path);
  if (!io::is_there(target)) return;
  if (const auto kind = sealed_kind_of(target); kind && (kind->empty() || kind == format.kind)) return;
  throw InputError(
      fmt::format("{}: is not a Triga {} file, and would be lost; results need a file of their own",
                  path.string(), format.kind));
}

/// The first name that is free, or that another writer has or had.
fs::path temporary_for(const fs::path& target) {
  fs::path temporary = target.parent_path() / ("." + target.filename().string() + ".part");
  while (io::is_there(temporary) && !sealed_kind_of(temporary)) temporary += ".part";
  return temporary;
}

}  // namespace

std::optional<std::string> sealed_kind_of(const fs::path& path) {
  if (std::error_code absent; fs::is_symlink(path, absent)) return std::nullopt;
  const io::Inspection inspection;
  std::optional<std::string> kind;
  try {
    const io::File file = io::File::open(path);
    if (starts_as_sealed(file)) kind = "";
    return read_contents(file).format.kind;
  } catch (const InputError&) {
    return kind;
  }
}

struct SealedWriter::State {
  State(const fs::path& name, SealedFormat its_format)
      : path(name), target(io::target_of(name)), format(std::move(its_format)) {}

  void write_at(std::int64_t offset, std::span<const std::byte> bytes) const {
    file->write_at(offset, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  fs::path path;
  fs::path target;
  SealedFormat format;
  std::optional<io::File> file;
  /// It goes before the file is closed, whose lock keeps other writers out.
  std::optional<UnfinishedFile> temporary;
  std::mutex mutex;
  std::int64_t end = std::ssize(magic);
  std::map<std::string, std::vector<Chunk>> sections;
};

void SealedWriter::check(const fs::path& path, const SealedFormat& format) {
  const io::OutputFile trial(path);
  require_same_kind(path, format);
}

SealedWriter::SealedWriter(const fs::path& path, SealedFormat format)
    : state_(std::make_unique<State>(path, std::move(format))) {
  require_same_kind(path, state_->format);
  const fs::path temporary = temporary_for(state_->target);
  state_->file = io::open_locked(temporary, 0, path);
  if (!state_->file) throw Error(io::cannot_write(path, "another run is writing it"));
  state_->temporary.emplace(temporary);
  if (::ftruncate(state_->file->descriptor(), 0) != 0)
    throw Error(io::cannot_write(path, io::last_system_error()));
  state_->write_at(0, std::as_bytes(std::span(magic)));
}

SealedWriter::~SealedWriter() = default;

void SealedWriter::append_bytes(const std::string& section, std::span<const std::byte> bytes) {
  std::unique_lock lock(state_->mutex);
  std::vector<Chunk>& chunks = state_->sections[section];
  const std::int64_t offset = std::exchange(state_->end, state_->end + std::ssize(bytes));
  lock.unlock();
  for (std::int64_t done = 0; done < std::ssize(bytes); done += longest_chunk) {
    const auto piece = bytes.subspan(done, std::min(longest_chunk, std::ssize(bytes) - done));
    chunks.push_back({offset + done, std::ssize(piece), checksum(piece)});
    state_->write_at(offset + done, piece);
  }
}

void SealedWriter::commit() {
  std::string table;
  put_text(table, state_->format.kind);
  put(table, std::int64_t{state_->format.version});
  for (const auto& [name, chunks] : state_->sections) {
    put_text(table, name);
    put(table, std::ssize(chunks));
    for (const Chunk& chunk : chunks) put(table, chunk);
  }
  put(table, Seal{std::ssize(table), checksum(std::span(table))});
  state_->write_at(state_->end, std::as_bytes(std::span(table)));
  io::commit(state_->temporary->path(), state_->target, state_->path);
  state_->temporary->keep();
}

struct SealedReader::State : Contents {
  State(Contents contents, io::File opened) : Contents(std::move(contents)), file(std::move(opened)) {}

  void read_chunk(const Chunk& chunk, std::span<std::byte> bytes) const {
    read_exactly(file, chunk.offset, bytes);
    if (checksum(bytes) == chunk.checksum) return;
    fail_as_damaged(
        file, fmt::format("is damaged: the {} bytes at {} fail their checksum", chunk.bytes, chunk.offset));
  }

  [[nodiscard]] const Section& find(const std::string& section) const {
    const auto found = sections.find(section);
    if (found == sections.end()) fail_as_damaged(file, fmt::format("has no section '{}'", section));
    return found->second;
  }

  io::File file;
};

SealedReader::SealedReader(const fs::path& path, const SealedFormat& newest) {
  io::File file = io::File::open(path);
  if (!starts_as_sealed(file)) fail_as_damaged(file, fmt::format("is not a Triga {} file", newest.kind));
  Contents contents = read_contents(file);
  const SealedFormat& found = contents.format;
  if (found.kind != newest.kind)
    throw InputError(fmt::format("{}: its kind is '{}', not '{}'", file.name(), found.kind, newest.kind));
  if (found.version > newest.version) {
    throw InputError(fmt::format("{}: has format {}, and this Triga reads up to {}; use a newer one",
                                 file.name(), found.version, newest.version));
  }
  state_ = std::make_shared<State>(std::move(contents), std::move(file));
}

int SealedReader::version() const {
  return state_->format.version;
}

std::vector<std::string> SealedReader::sections() const {
  std::vector<std::string> names;
  names.reserve(state_->sections.size());
  for (const auto& section : state_->sections) names.push_back(section.first);
  return names;
}

bool SealedReader::has(const std::string& section) const {
  return state_->sections.contains(section);
}

std::int64_t SealedReader::bytes(const std::string& section) const {
  return state_->find(section).starts.back();
}

std::string SealedReader::text(const std::string& section) const {
  const auto letters = all<char>(section);
  return {letters.begin(), letters.end()};
}

void SealedReader::verify(const std::string& section) const {
  std::vector<std::byte> room;
  for (const Chunk& chunk : state_->find(section).chunks) {
    room.resize(static_cast<std::size_t>(chunk.bytes));
    state_->read_chunk(chunk, room);
  }
}

void SealedReader::read_bytes(const std::string& section, std::span<std::byte> bytes,
                              std::int64_t offset) const {
  const auto& [chunks, starts] = state_->find(section);
  if (offset < 0 || std::ssize(bytes) > starts.back() - offset)
    fail_as_damaged(state_->file, fmt::format("its section '{}' is too short", section));
  std::vector<std::byte> whole;
  for (auto index = std::ranges::upper_bound(starts, offset) - starts.begin() - 1; !bytes.empty(); ++index) {
    const Chunk& chunk = chunks[index];
    const std::int64_t skipped = std::max<std::int64_t>(0, offset - starts[index]);
    const std::int64_t wanted = std::min(chunk.bytes - skipped, std::ssize(bytes));
    if (wanted == chunk.bytes) {
      state_->read_chunk(chunk, bytes.first(wanted));
    } else {
      whole.resize(static_cast<std::size_t>(chunk.bytes));
      state_->read_chunk(chunk, whole);
      std::copy_n(whole.begin() + skipped, wanted, bytes.begin());
    }
    bytes = bytes.subspan(wanted);
  }
}

}  // namespace triga
