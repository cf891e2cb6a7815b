#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

namespace triga::formats {

enum class GmshVersion : std::uint8_t { v2, v4_0, v4_1 };

/// The lines and numbers of a Gmsh file. A binary one has the same as a text one, with its numbers as bytes.
class GmshSource {
 public:
  virtual ~GmshSource() = default;

  [[nodiscard]] virtual bool is_binary() const = 0;
  /// The next line that is not blank, trimmed, or nothing at the end of the file. It lasts until the next
  /// call.
  virtual std::optional<std::string_view> line() = 0;
  /// Reads what follows the line with the version, which gave `size_bytes` for sizes.
  virtual void start_numbers(int size_bytes) = 0;
  /// These four fail, expecting `what`, unless such a number comes next.
  virtual std::int32_t integer(std::string_view what) = 0;
  virtual std::int64_t size(std::string_view what) = 0;
  virtual std::int64_t signed_size(std::string_view what) = 0;
  virtual double real(std::string_view what) = 0;
  /// In text, fails unless the line has ended.
  virtual void end_record() = 0;
  /// Throws `InputError` with the file and the place before `cause`.
  [[noreturn]] virtual void fail(std::string_view cause) const = 0;

  /// Like `line`, but it fails at the end of the file, expecting `what`.
  std::string_view required_line(std::string_view what);
  /// These two are for lines that are text even in a binary file.
  [[nodiscard]] std::int32_t count_in(std::string_view word, std::string_view what) const;
  std::int32_t count_line(std::string_view what) { return count_in(required_line(what), what); }
  /// Of a node or an element.
  std::int64_t tag(std::string_view what);
  /// Of an entity or a group, without the sign that gives its orientation.
  int unsigned_tag();

  GmshVersion version = GmshVersion::v4_1;
};

std::unique_ptr<GmshSource> open_gmsh_source(const std::filesystem::path& path);

}  // namespace triga::formats
