#include "apps/formats/streams/decompression.hpp"

#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

constexpr std::size_t packed_chunk_bytes = 1 << 16;
/// zlib counts in 32 bits.
constexpr std::size_t max_step_bytes = 1 << 30;
/// `xz -9` needs 65 MiB.
constexpr std::uint64_t xz_memory_limit = std::uint64_t{1} << 31;

/// Feeds a `z_stream` or an `lzma_stream`, whose fields have the same names.
template <typename State>
class Decompressor : public ByteStream {
 public:
  Decompressor(std::unique_ptr<ByteStream> packed, std::string name)
      : packed_(std::move(packed)), name_(std::move(name)) {}

  std::size_t read(std::span<char> buffer) final {
    std::size_t done = 0;
    while (done < buffer.size() && !ended_) {
      if (state_.avail_in == 0) {
        state_.avail_in = packed_->read(input_);
        state_.next_in = reinterpret_cast<unsigned char*>(input_.data());
      }
      const std::size_t room = std::min(buffer.size() - done, max_step_bytes);
      state_.next_out = reinterpret_cast<unsigned char*>(&buffer[done]);
      state_.avail_out = room;
      ended_ = step();
      done += room - state_.avail_out;
    }
    return done;
  }

 protected:
  State& state() { return state_; }
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(name_ + ": " + cause); }

 private:
  /// Has no input only when the file has no more. Returns true at the proper end of the archive.
  virtual bool step() = 0;

  State state_{};
  std::unique_ptr<ByteStream> packed_;
  std::string name_;
  std::vector<char> input_ = std::vector<char>(packed_chunk_bytes);
  bool ended_ = false;
};

class GzipStream final : public Decompressor<z_stream> {
 public:
  GzipStream(std::unique_ptr<ByteStream> packed, std::string name)
      : Decompressor(std::move(packed), std::move(name)) {
    constexpr int expect_gzip_header = 16;
    if (inflateInit2(&state(), MAX_WBITS + expect_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&state()); }

 private:
  bool step() override {
    if (between_members_) {
      if (state().avail_in == 0) return true;
      if (*state().next_in == 0) {  // Padding to a block size, which gzip ignores too.
        ++state().next_in;
        --state().avail_in;
        return false;
      }
      inflateReset(&state());
    }
    const int status = inflate(&state(), Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    if (status == Z_BUF_ERROR) fail("the gzip archive is cut off");
    if (status != Z_OK && status != Z_STREAM_END) fail("the gzip archive is corrupt");
    return false;
  }

  bool between_members_ = false;
};

class XzStream final : public Decompressor<lzma_stream> {
 public:
  XzStream(std::unique_ptr<ByteStream> packed, std::string name)
      : Decompressor(std::move(packed), std::move(name)) {
    if (lzma_stream_decoder(&state(), xz_memory_limit, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzStream() override { lzma_end(&state()); }

 private:
  bool step() override {
    const lzma_ret status = lzma_code(&state(), state().avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
    if (status == LZMA_BUF_ERROR) fail("the xz archive is cut off");
    if (status == LZMA_MEMLIMIT_ERROR)
      fail("the xz archive needs over 2 GiB to unpack; pack it with xz -9 or less");
    if (status != LZMA_OK && status != LZMA_STREAM_END) fail("the xz archive is corrupt");
    return status == LZMA_STREAM_END;
  }
};

}  // namespace

std::unique_ptr<ByteStream> decompress_gzip(std::unique_ptr<ByteStream> packed, std::string name) {
  return std::make_unique<GzipStream>(std::move(packed), std::move(name));
}

std::unique_ptr<ByteStream> decompress_xz(std::unique_ptr<ByteStream> packed, std::string name) {
  return std::make_unique<XzStream>(std::move(packed), std::move(name));
}

}  // namespace triga::formats
