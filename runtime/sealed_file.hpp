#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/error.hpp"

/// A sealed file holds named sections of bytes, with checksums, and appears only once it is whole.
/// docs/architecture.md gives the layout.
namespace triga {

/// The file is cut short, altered or no sealed file at all.
class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

struct SealedFormat {
  /// For people too, as in "gemm checkpoint".
  std::string kind;
  int version = 1;
};

/// The kind of a sealed file, or an empty text if that is too damaged to tell or has no content yet. Nothing
/// for any other file, and for a symbolic link.
std::optional<std::string> sealed_kind_of(const std::filesystem::path& path);

class SealedWriter {
 public:
  /// Throws `InputError` if `path` cannot be written, holds anything but a sealed file of this kind, or is an
  /// input or another output of the run. Call it before computing, for a file that a flag names.
  static void check(const std::filesystem::path& path, const SealedFormat& format);

  /// Writes to `.NAME.part` beside `path`, which takes the place of one that a killed run has left. Every
  /// failure is an `Error` that names `path`. It replaces only a sealed file of this kind.
  SealedWriter(const std::filesystem::path& path, SealedFormat format);
  /// Removes the temporary file unless it was committed.
  ~SealedWriter();
  SealedWriter(const SealedWriter&) = delete;
  SealedWriter& operator=(const SealedWriter&) = delete;

  /// Adds to the end of a section, which begins with its first use. Threads may add to different sections.
  template <class T>
  void append(const std::string& section, std::span<T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    append_bytes(section, std::as_bytes(values));
  }
  template <class T>
  void append_value(const std::string& section, const T& value) {
    append(section, std::span(&value, 1));
  }

  /// Waits for the disk, and gives the file its name.
  void commit();

 private:
  struct State;
  void append_bytes(const std::string& section, std::span<const std::byte> bytes);

  std::unique_ptr<State> state_;
};

/// Any thread may read. What is read is checked, and only that; a fault is a `DamagedFile`.
class SealedReader {
 public:
  /// Throws `InputError` if the file cannot be opened, is of another kind or is newer than `newest`.
  SealedReader(const std::filesystem::path& path, const SealedFormat& newest);

  [[nodiscard]] int version() const;
  [[nodiscard]] std::vector<std::string> sections() const;
  [[nodiscard]] bool has(const std::string& section) const;
  [[nodiscard]] std::int64_t bytes(const std::string& section) const;

  /// Fills `values`, beginning with the section's element `first`.
  template <class T>
  void read(const std::string& section, std::span<T> values, std::int64_t first = 0) const {
    static_assert(std::is_trivially_copyable_v<T>);
    read_bytes(section, std::as_writable_bytes(values), first * std::int64_t{sizeof(T)});
  }
  template <class T>
  [[nodiscard]] std::vector<T> all(const std::string& section) const {
    std::vector<T> values((static_cast<std::size_t>(bytes(section)) + sizeof(T) - 1) / sizeof(T));
    read(section, std::span(values));
    return values;
  }
  template <class T>
  [[nodiscard]] T value(const std::string& section) const {
    T found{};
    read(section, std::span(&found, 1));
    return found;
  }
  [[nodiscard]] std::string text(const std::string& section) const;

  /// Checks a whole section, in a megabyte of memory.
  void verify(const std::string& section) const;

 private:
  struct State;
  void read_bytes(const std::string& section, std::span<std::byte> bytes, std::int64_t offset) const;

  std::shared_ptr<State> state_;
};

}  // namespace triga
