#include "tools/emulator/ptx/fat_binary.hpp"

#include <zstd.h>

#include <cstring>

#include "tools/emulator/ptx/kernel.hpp"

namespace triga::emulator {
namespace {

struct FatBinaryWrapper {
  std::uint32_t magic, version;
  const char* binary;
};

struct FatBinaryHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t body_bytes;
};

struct ImageHeader {
  static constexpr std::uint16_t ptx_kind = 1;
  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t body_bytes;
  std::uint32_t packed_bytes;
  std::array<std::uint32_t, 9> unused;
  std::uint64_t unpacked_bytes;
};

template <class T>
T read_at(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

}  // namespace

std::string ptx_of(const void* wrapper) {
  const char* at = read_at<FatBinaryWrapper>(wrapper).binary;
  const auto binary = read_at<FatBinaryHeader>(at);
  at += binary.header_bytes;
  for (const char* end = at + binary.body_bytes; at < end;) {
    const auto image = read_at<ImageHeader>(at);
    const char* body = at + image.header_bytes;
    at = body + image.body_bytes;
    if (image.kind != ImageHeader::ptx_kind) continue;
    if (read_at<std::uint32_t>(body) != ZSTD_MAGICNUMBER) return body;
    std::string text(image.unpacked_bytes, '\0');
    if (ZSTD_isError(ZSTD_decompress(text.data(), text.size(), body, image.packed_bytes)))
      throw Fault("the program's PTX cannot be unpacked");
    return text;
  }
  throw Fault("the program holds no PTX; add 75-virtual to CMAKE_CUDA_ARCHITECTURES");
}

}  // namespace triga::emulator
