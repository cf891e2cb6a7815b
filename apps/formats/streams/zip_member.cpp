#include "apps/formats/streams/zip_member.hpp"

#include <fmt/core.h>
#include <libdeflate.h>
#include <zip.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

constexpr std::int64_t inflated_piece_bytes = 1 << 18;
/// No deflate stream expands by more.
constexpr std::uint64_t max_deflate_ratio = 1032;

class Member : public ByteSource {
 public:
  Member(std::shared_ptr<zip> archive, const zip_stat_t& entry, std::string member_name)
      : ByteSource(std::move(member_name), static_cast<std::int64_t>(entry.size)),
        archive_(std::move(archive)),
        entry_(entry) {
    reopen();
  }

 protected:
  [[nodiscard]] std::int64_t position() const { return position_; }

  /// A reader that skips parts leaves the checksum unfinished. Whoever reads the last byte makes up for that,
  /// so of several ranks only one has to.
  void finish_checksum() {
    if (checked_bytes_ == size()) return;
    std::vector<char> rest;
    while (checked_bytes_ < size()) {
      rest.resize(std::min(inflated_piece_bytes, size() - checked_bytes_));
      seek(checked_bytes_);
      read_on(rest);
    }
  }

  void reopen() {
    file_.reset(zip_fopen_index(archive_.get(), entry_.index, 0));
    if (!file_) fail(fmt::format("cannot be read: {}", zip_strerror(archive_.get())));
    position_ = 0;
  }

  void seek(std::int64_t offset) {
    if (zip_fseek(file_.get(), offset, SEEK_SET) != 0) fail_as_corrupt();
    position_ = offset;
  }

  void read_on(std::span<char> buffer) {
    if (zip_fread(file_.get(), buffer.data(), buffer.size()) != std::ssize(buffer)) fail_as_corrupt();
    const bool extends_checked_part = position_ == checked_bytes_;
    position_ += std::ssize(buffer);
    if (!extends_checked_part) return;
    checksum_ = libdeflate_crc32(checksum_, buffer.data(), buffer.size());
    checked_bytes_ = position_;
    if (checked_bytes_ == size() && checksum_ != entry_.crc) fail("is corrupt: its checksum is wrong");
  }

 private:
  [[noreturn]] void fail_as_corrupt() const {
    const bool has_error = zip_error_code_zip(zip_file_get_error(file_.get())) != ZIP_ER_OK;
    fail(fmt::format("is corrupt: {}", has_error ? zip_file_strerror(file_.get()) : "its data ends early"));
  }

  std::shared_ptr<zip> archive_;
  zip_stat_t entry_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  std::int64_t position_ = 0;
  std::int64_t checked_bytes_ = 0;
  std::uint32_t checksum_ = 0;
};

class StoredMember final : public Member {
 public:
  using Member::Member;

 private:
  void read_within_bounds(std::int64_t offset, std::span<char> buffer) override {
    if (offset != position()) seek(offset);
    read_on(buffer);
    // libzip computes its own checksum, several times slower than ours, unless the first bytes are skipped.
    if (offset == 0) reopen();
    if (offset + std::ssize(buffer) == size()) finish_checksum();
  }
};

class DeflatedMember final : public Member {
 public:
  using Member::Member;

 private:
  void read_within_bounds(std::int64_t offset, std::span<char> buffer) override {
    if (!unpacked_ && offset < position()) {
      std::optional copy = io::File::scratch(name() + " (unpacked in TMPDIR)");
      reopen();
      advance(size(), copy);
      unpacked_ = make_byte_source(std::move(*copy));
    }
    if (unpacked_) return unpacked_->read_at(offset, buffer);
    advance(offset, std::nullopt);
    read_on(buffer);
  }

  void advance(std::int64_t offset, const std::optional<io::File>& copy) {
    while (position() < offset) {
      passed_.resize(std::min(inflated_piece_bytes, offset - position()));
      read_on(passed_);
      if (copy) copy->append(passed_);
    }
  }

  std::vector<char> passed_;
  std::shared_ptr<ByteSource> unpacked_;
};

}  // namespace

std::shared_ptr<ByteSource> open_zip_member(std::shared_ptr<zip> archive, std::int64_t archive_bytes,
                                            std::uint64_t index, std::string name) {
  zip_stat_t entry{};
  if (zip_stat_index(archive.get(), index, 0, &entry) != 0) {
    throw InputError(fmt::format("{}: cannot be read: {}", name, zip_strerror(archive.get())));
  }
  const bool is_stored = entry.comp_method == ZIP_CM_STORE;
  if (!is_stored && entry.comp_method != ZIP_CM_DEFLATE) {
    throw InputError(name + ": is neither stored nor deflated; save it with numpy.savez or savez_compressed");
  }
  if (std::cmp_greater(entry.comp_size, archive_bytes) ||
      entry.size > entry.comp_size * (is_stored ? 1 : max_deflate_ratio)) {
    throw InputError(fmt::format("{}: is corrupt: it claims {} bytes, more than the archive can hold", name,
                                 std::max(entry.size, entry.comp_size)));
  }
  if (is_stored) return std::make_shared<StoredMember>(std::move(archive), entry, std::move(name));
  return std::make_shared<DeflatedMember>(std::move(archive), entry, std::move(name));
}

}  // namespace triga::formats
