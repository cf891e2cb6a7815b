#pragma once

#include <cstddef>
#include <string_view>

namespace triga::formats {

/// What a file's magic number says that it is. An .npz file is a zip archive.
enum class FileKind { other, gzip, xz, bzip2, zstd, tar, zip, npy, matlab, hdf5 };

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// How many of a file's first bytes `kind_of` needs.
inline constexpr std::size_t magic_bytes = 512;

FileKind kind_of(std::string_view start);

}  // namespace triga::formats
