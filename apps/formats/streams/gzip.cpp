#include "apps/formats/streams/gzip.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

namespace triga::formats {

std::string_view gzip(std::string_view text, std::string& buffer) {
  // Digits hardly repeat, so the slower levels gain little.
  constexpr int gzip_level = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(gzip_level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  buffer.resize(std::max(buffer.size(), libdeflate_gzip_compress_bound(compressor.get(), text.size())));
  return {buffer.data(),
          libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), buffer.data(), buffer.size())};
}

}  // namespace triga::formats
