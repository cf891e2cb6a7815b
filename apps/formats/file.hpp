#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace triga::formats {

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

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::int64_t size() const;
  /// Returns the number of bytes read, which falls short only at the end of the file.
  [[nodiscard]] std::size_t read_at(std::int64_t offset, std::span<char> buffer) const;
  void append(std::span<const char> bytes) const;

 private:
  File(int descriptor, std::string name);

  int descriptor_ = -1;
  std::string name_;
};

}  // namespace triga::formats
