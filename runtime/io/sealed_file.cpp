#include "runtime/sealed_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

#include "runtime/checksum.hpp"
#include "runtime/interruption.hpp"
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

std::string system_error() {
  return std::generic_category().message(errno);
}

struct Descriptor {
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  int number = -1;
};

template <class T>
void put(std::string& table, const T& value) {
  table.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_text(std::string& table, const std::string& text) {
  put(table, std::ssize(text));
  table += text;
}

}  // namespace

struct SealedWriter::State {
  [[noreturn]] void fail(const std::string& cause = system_error()) const {
    throw Error(fmt::format("{}: cannot write: {}", path.string(), cause));
  }

  void write_at(std::int64_t offset, std::span<const std::byte> bytes) const {
    for (auto rest = bytes; !rest.empty();) {
      const auto count = pwrite(file.number, rest.data(), rest.size(), offset + (rest.data() - bytes.data()));
      if (count < 0 && errno != EINTR) fail();
      if (count > 0) rest = rest.subspan(static_cast<std::size_t>(count));
    }
  }

  fs::path path;
  SealedFormat format;
  Descriptor file;
  /// It goes before the descriptor, whose lock keeps other writers out.
  std::optional<UnfinishedFile> temporary;
  std::mutex mutex;
  std::int64_t end = std::ssize(magic);
  std::map<std::string, std::vector<Chunk>> sections;
};

SealedWriter::SealedWriter(const fs::path& path, SealedFormat format) : state_(std::make_unique<State>()) {
  state_->path = path;
  state_->format = std::move(format);
  const fs::path temporary = path.parent_path() / ("." + path.filename().string() + ".part");
  const int file = state_->file.number =
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
  if (file < 0) state_->fail();
  const bool is_taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The other writer may have committed between the opening and the locking.
  struct stat opened {};
  struct stat named {};
  if (is_taken || fstat(file, &opened) != 0 || stat(temporary.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    state_->fail("another run is writing it");
  }
  state_->temporary.emplace(temporary);
  if (ftruncate(file, 0) != 0) state_->fail();
  state_->write_at(0, std::as_bytes(std::span(magic)));
}

SealedWriter::~SealedWriter() = default;

void SealedWriter::append_bytes(const std::string& section, std::span<const std::byte> bytes) {
  std::unique_lock lock(state_->mutex);
  std::vector<Chunk>& chunks = state_->sections[section];
  const std::int64_t offset = std::exchange(state_->end, state_->end + std::ssize(bytes));
  lock.unlock();
  for (std::int64_t done = 0; done < std::ssize(bytes); done += longest_chunk) {
    throw_if_stopped();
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
  if (fsync(state_->file.number) != 0 || rename(state_->temporary->path().c_str(), state_->path.c_str()) != 0)
    state_->fail();
  state_->temporary->keep();
  // Without this the new name could be lost in a power cut. Some file systems cannot do it.
  Descriptor folder;
  folder.number = open(fs::absolute(state_->path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder.number >= 0) fsync(folder.number);
}

struct SealedReader::State {
  struct Section {
    std::vector<Chunk> chunks;
    /// Of each chunk within the section, and then the section's length.
    std::vector<std::int64_t> starts{0};
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw DamagedFile(fmt::format("{}: {}", name, cause));
  }

  void read_at(std::int64_t offset, std::span<std::byte> bytes) const {
    for (auto rest = bytes; !rest.empty();) {
      const auto count = pread(file.number, rest.data(), rest.size(), offset + (rest.data() - bytes.data()));
      if (count == 0) fail("is cut short");
      if (count < 0 && errno != EINTR) fail("cannot read: " + system_error());
      if (count > 0) rest = rest.subspan(static_cast<std::size_t>(count));
    }
  }

  void read_chunk(const Chunk& chunk, std::span<std::byte> bytes) const {
    throw_if_stopped();
    read_at(chunk.offset, bytes);
    if (checksum(bytes) != chunk.checksum)
      fail(fmt::format("is damaged: the {} bytes at {} fail their checksum", chunk.bytes, chunk.offset));
  }

  [[nodiscard]] const Section& find(const std::string& section) const {
    const auto found = sections.find(section);
    if (found == sections.end()) fail(fmt::format("has no section '{}'", section));
    return found->second;
  }

  /// Returns the table, and leaves in `size` where it begins.
  std::string read_table(std::int64_t& size) const {
    std::string start(std::min(magic.size(), static_cast<std::size_t>(size)), '\0');
    read_at(0, std::as_writable_bytes(std::span(start)));
    if (!magic.starts_with(start)) fail(fmt::format("is not a Triga {} file", format.kind));
    Seal seal;
    size -= std::int64_t{sizeof seal};
    if (size < std::ssize(magic)) fail("is cut short");
    read_at(size, std::as_writable_bytes(std::span(&seal, 1)));
    constexpr std::int64_t longest_table = std::int64_t{1} << 30;
    const char* const broken = "is cut short, or damaged at its end";
    if (seal.table_bytes <= 0 || seal.table_bytes > std::min(size, longest_table)) fail(broken);
    std::string table(static_cast<std::size_t>(seal.table_bytes), '\0');
    size -= seal.table_bytes;
    read_at(size, std::as_writable_bytes(std::span(table)));
    if (checksum(std::span(table)) != seal.table_checksum) fail(broken);
    return table;
  }

  void parse(std::string_view table, std::int64_t data_end) {
    const auto require = [&](bool holds) {
      if (!holds) fail("is damaged: its table of sections makes no sense");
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
    format.kind = take(number());
    format.version = static_cast<int>(number());
    for (std::int64_t total = 0; !table.empty();) {
      Section& section = sections[std::string(take(number()))];
      for (std::int64_t left = number(); left > 0; --left) {
        const Chunk chunk{number(), number(), static_cast<std::uint64_t>(number())};
        require(chunk.bytes > 0 && chunk.bytes <= std::min(longest_chunk, data_end - total) &&
                chunk.offset >= 0 && chunk.offset <= data_end - chunk.bytes);
        total += chunk.bytes;
        section.chunks.push_back(chunk);
        section.starts.push_back(section.starts.back() + chunk.bytes);
      }
    }
  }

  std::string name;
  SealedFormat format;
  Descriptor file;
  std::map<std::string, Section> sections;
};

SealedReader::SealedReader(const fs::path& path, const SealedFormat& newest)
    : state_(std::make_shared<State>()) {
  const std::string& name = state_->name = path.string();
  state_->format = newest;
  state_->file.number = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  if (state_->file.number < 0 || fstat(state_->file.number, &status) != 0)
    throw InputError(fmt::format("{}: cannot open: {}", name, system_error()));
  if (!S_ISREG(status.st_mode)) throw InputError(name + ": is not a regular file");
  std::int64_t end = status.st_size;
  const std::string table = state_->read_table(end);
  state_->parse(table, end);
  const SealedFormat& found = state_->format;
  if (found.kind != newest.kind)
    throw InputError(fmt::format("{}: its kind is '{}', not '{}'", name, found.kind, newest.kind));
  if (found.version > newest.version) {
    throw InputError(fmt::format("{}: has format {}, and this Triga reads up to {}; use a newer one", name,
                                 found.version, newest.version));
  }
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
    state_->fail(fmt::format("its section '{}' is too short", section));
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
