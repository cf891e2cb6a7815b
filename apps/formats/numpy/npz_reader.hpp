#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "apps/formats/numpy/number_array.hpp"

struct zip;

namespace triga::formats {

/// An archive from `numpy.savez` or `savez_compressed`, itself compressed or not. Arrays are read on demand.
class NpzReader {
 public:
  explicit NpzReader(const std::filesystem::path& path);

  /// The arrays' names, without `.npy`.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool contains(std::string_view name) const;
  /// Throws `InputError`, listing the arrays, if there is none of that name. Reading its last element
  /// verifies its checksum.
  [[nodiscard]] NumberArray array(std::string_view name) const;
  /// An array that holds one short ASCII word, such as the `format` that SciPy saves.
  [[nodiscard]] std::string word(std::string_view name) const;

  /// Throws `InputError` with the archive's name before `cause`.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  [[nodiscard]] std::shared_ptr<ByteSource> open_member(std::string_view name) const;

  std::string file_name_;
  std::int64_t bytes_ = 0;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
  std::map<std::string, std::uint64_t, std::less<>> index_of_name_;
};

}  // namespace triga::formats
