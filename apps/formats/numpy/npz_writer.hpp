#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/output_file.hpp"

namespace triga::formats {

/// Writes an archive for `numpy.load`. Equal arrays give equal bytes, whenever and wherever they are written.
class NpzWriter {
 public:
  explicit NpzWriter(io::OutputFile& output) : output_(output) {}

  /// `values` are in C order and must live until `finish`. An empty `shape` means one dimension.
  void add(std::string_view name, std::span<const double> values, std::vector<std::int64_t> shape = {});
  void add(std::string_view name, std::span<const std::int32_t> values, std::vector<std::int64_t> shape = {});
  void add(std::string_view name, std::span<const std::int64_t> values, std::vector<std::int64_t> shape = {});
  /// Stores UTF-8 `text` as a NumPy unicode array, which loads without pickle.
  void add(std::string_view name, std::span<const std::string_view> text);
  /// An array too large to hold, of a `type` such as "f8". `finish` calls `next` for one piece after another,
  /// until they make up `bytes`.
  void add_pieces(std::string_view name, std::string_view type, std::span<const std::int64_t> shape,
                  std::int64_t bytes, std::function<std::span<const std::byte>()> next);
  /// Writes and commits the file. Throws `Error` if that fails.
  void finish();

 private:
  struct Member {
    std::string file_name;
    std::string header;
    std::span<const std::byte> data;
    std::function<std::span<const std::byte>()> next_piece;
    std::int64_t piece_bytes = 0;
  };

  void add_member(std::string_view name, std::string_view type, std::span<const std::byte> data,
                  std::size_t count, std::vector<std::int64_t> shape);

  io::OutputFile& output_;
  std::vector<Member> members_;
  std::vector<std::vector<char32_t>> converted_text_;
};

}  // namespace triga::formats
