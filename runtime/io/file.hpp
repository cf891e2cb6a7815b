#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace triga::io {

/// The system's words for the current `errno`.
std::string last_system_error();

/// An open regular file. Reads fail with `InputError` and writes with `Error`; both name the file.
class File {
 public:
  static File open(const std::filesystem::path& path);
  /// A new file, which messages call `name`.
  static File create(const std::filesystem::path& path, std::string name);
  /// A file in the temporary folder that has no path, and so vanishes with the process. Messages call it
  /// `name`.
  static File scratch(std::string name);
  /// For reading and writing, with more `flags` of open(2). Messages call it `name`.
  static File open_to_write(const std::filesystem::path& path, int flags, std::string name);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::int64_t size() const;
  /// Returns the number of bytes read, which falls short only at the end of the file.
  [[nodiscard]] std::size_t read_at(std::int64_t offset, std::span<char> buffer) const;
  void append(std::span<const char> bytes) const;
  void write_at(std::int64_t offset, std::span<const char> bytes) const;
  /// Makes the file this long, and claims the disk space now where the file system can.
  void reserve(std::int64_t bytes) const;
  /// Starts sending a range to the disk, so that a later `sync` has less to wait for.
  void start_sync(std::int64_t offset, std::int64_t bytes) const;
  void sync() const;

 private:
  File(int descriptor, std::string name);
  [[noreturn]] void fail_to_write() const;

  int descriptor_ = -1;
  std::string name_;
};

}  // namespace triga::io
