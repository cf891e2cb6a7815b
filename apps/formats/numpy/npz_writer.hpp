#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/formats/array_writer.hpp"
#include "apps/formats/numpy/stored_zip.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::formats {

std::size_t count_code_points(std::string_view text);

/// Writes an archive for `numpy.load`. Equal arrays give equal bytes, whenever and wherever they are written.
class NpzWriter {
 public:
  /// `values` are in C order and must live until `write`. An empty `shape` means one dimension.
  void add(std::string_view name, std::span<const double> values, std::vector<std::int64_t> shape = {});
  void add(std::string_view name, std::span<const std::int64_t> values, std::vector<std::int64_t> shape = {});
  /// With numbers of a `type` such as "f8".
  void add(std::string_view name, DistributedArray array, std::string_view type,
           std::span<const std::int64_t> shape);
  /// Stores UTF-8 text as a NumPy unicode array, which loads without pickle. `width` is at least any item's
  /// `count_code_points`, and `share_of` is as in `DistributedArray`.
  void add_text(std::string_view name, std::int64_t count, std::size_t width,
                std::function<std::string_view(std::int64_t)> text_at, std::function<Box(int)> share_of = {});

  /// Collective. Every rank has added the same arrays, and rank 0 has the output, which it commits. Throws
  /// `Error` if that fails.
  void write(Runtime& runtime, std::optional<io::OutputFile>& output);

 private:
  struct Member {
    std::string header;
    /// Empty for a distributed array.
    std::span<const std::byte> data;
    bool is_distributed = false;
  };

  void add_values(std::string_view name, std::string_view type, std::span<const std::byte> data,
                  std::size_t count, std::vector<std::int64_t> shape);
  void add_member(std::string_view name, std::string_view type, std::span<const std::int64_t> shape,
                  std::int64_t bytes);
  /// All but the distributed arrays, which have these `checksums`.
  void write_rest(const io::File& file, std::span<const std::uint32_t> checksums);

  std::vector<ZipEntry> entries_;
  std::vector<Member> members_;
  std::vector<PlacedArray> distributed_;
  std::int64_t end_ = 0;
};

}  // namespace triga::formats
