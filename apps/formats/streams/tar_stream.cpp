#include "apps/formats/streams/tar_stream.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <exception>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"
#include "runtime/support/shared_library.hpp"

namespace triga::formats {
namespace {

/// It brings libxml2 and ICU with it, which would slow every start, so it is loaded on first use.
const SharedLibrary& libarchive() {
  static const SharedLibrary library({TRIGA_ARCHIVE_FILES}, "libarchive for tar archives");
  return library;
}

#define TRIGA_ARCHIVE(function) TRIGA_FIND(libarchive(), function)

class TarStream final : public ByteStream {
 public:
  TarStream(std::unique_ptr<ByteStream> bytes, std::string name)
      : bytes_(std::move(bytes)), name_(std::move(name)) {
    TRIGA_ARCHIVE(archive_read_support_format_tar)(reader_.get());
    check(TRIGA_ARCHIVE(archive_read_open)(reader_.get(), this, nullptr, supply, nullptr));
    const auto file = next_file();
    if (!file) throw InputError(name_ + ": is a tar archive with no file in it");
    file_ = *file;
    if (file_ == "index.json") throw InputError(name_ + ": is a UMB model; export it as .tra or .drn");
  }

  std::size_t read(std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size() && !ended_) {
      const la_ssize_t count =
          TRIGA_ARCHIVE(archive_read_data)(reader_.get(), &buffer[done], buffer.size() - done);
      check(count);
      done += static_cast<std::size_t>(count);
      if (count == 0) end();
    }
    return done;
  }

 private:
  static la_ssize_t supply(archive* /*reader*/, void* stream, const void** block) {
    auto& self = *static_cast<TarStream*>(stream);
    *block = self.block_.data();
    try {
      return static_cast<la_ssize_t>(self.bytes_->read(self.block_));
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
  }

  void check(la_ssize_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status < 0) throw InputError(name_ + ": the tar archive is corrupt or cut off");
  }

  std::optional<std::string> next_file() {
    while (true) {
      archive_entry* entry = nullptr;
      const int status = TRIGA_ARCHIVE(archive_read_next_header)(reader_.get(), &entry);
      // It warns of a name that the locale cannot spell.
      check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
      if (status == ARCHIVE_EOF) return std::nullopt;
      const char* const path = TRIGA_ARCHIVE(archive_entry_pathname)(entry);
      std::string file = std::filesystem::path(path != nullptr ? path : "").filename();
      // macOS keeps each file's attributes in a second one.
      if (TRIGA_ARCHIVE(archive_entry_filetype)(entry) == AE_IFREG && !file.starts_with("._")) return file;
    }
  }

  void end() {
    ended_ = true;
    if (const auto second = next_file()) {
      throw InputError(fmt::format("{}: is a tar archive of several files, such as {} and {}; unpack it",
                                   name_, quote(file_), quote(*second)));
    }
    while (bytes_->read(block_) > 0) continue;
  }

  std::unique_ptr<ByteStream> bytes_;
  std::string name_;
  std::string file_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
  std::exception_ptr failure_;
  bool ended_ = false;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{TRIGA_ARCHIVE(archive_read_new)(),
                                                                 TRIGA_ARCHIVE(archive_read_free)};
};

}  // namespace

std::unique_ptr<ByteStream> open_file_in_tar(std::unique_ptr<ByteStream> archive, std::string name) {
  return std::make_unique<TarStream>(std::move(archive), std::move(name));
}

}  // namespace triga::formats
