#include "apps/formats/netcdf/netcdf_length.hpp"

#include <fmt/core.h>
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

/// Sizes are doubles, so that those of a damaged header cannot overflow.
double padded(double bytes) {
  return 4 * std::ceil(bytes / 4);
}

struct Extent {
  double begin = 0;
  double bytes = 0;
  bool is_record = false;
};

/// Steps through the header of format 1, 2 or 5.
class HeaderWalk {
 public:
  HeaderWalk(const io::File& file, int format)
      : file_(file),
        file_bytes_(static_cast<double>(file.size())),
        count_bytes_(format == 5 ? 8 : 4),
        offset_bytes_(format == 1 ? 4 : 8),
        last_type_(format == 5 ? NC_UINT64 : NC_DOUBLE) {
    records = take(count_bytes_);
    for (auto left = take_list("dimensions"); left > 0; --left) {
      pass_name();
      lengths_.push_back(take(count_bytes_));
      if (lengths_.back() >= 0x1p62) fail("a dimension is too long");
    }
    pass_attributes();
    for (auto left = take_list("variables"); left > 0; --left) pass_variable();
  }

  double position = tag_bytes;
  double records = 0;
  std::vector<Extent> extents;

 private:
  static constexpr int tag_bytes = 4;

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: byte {:.0f}: the header is cut off or corrupt: {}", file_.name(),
                                 last_taken_, cause));
  }

  double take(int bytes) {
    std::string digits(bytes, '\0');
    last_taken_ = position;
    if (file_.read_at(static_cast<std::int64_t>(position), digits) < digits.size())
      fail("the file ends here");
    position += bytes;
    double number = 0;
    for (const char byte : digits) number = 256 * number + static_cast<unsigned char>(byte);
    return number;
  }

  std::int64_t take_count(std::string_view things, int least_bytes_each, double most = HUGE_VAL) {
    const double count = take(count_bytes_);
    if (count > most)
      fail(fmt::format("{:.0f} {} are more than the {:.0f} that NetCDF allows", count, things, most));
    if (count * least_bytes_each > file_bytes_ - position)
      fail(fmt::format("the file is too short for {:.0f} {}", count, things));
    return static_cast<std::int64_t>(count);
  }

  std::int64_t take_list(std::string_view things) {
    take(tag_bytes);
    return take_count(things, 2 * count_bytes_);
  }

  int take_type_bytes() {
    constexpr std::array bytes{1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const double type = take(tag_bytes);
    if (type < NC_BYTE || type > last_type_) fail(fmt::format("{:.0f} is not a type", type));
    return bytes.at(static_cast<std::size_t>(type) - NC_BYTE);
  }

  void pass_name() {
    const auto length = static_cast<double>(take_count("bytes of a name", 1, NC_MAX_NAME));
    if (length == 0) fail("a name is empty");
    position += padded(length);
  }

  void pass_attributes() {
    for (auto left = take_list("attributes"); left > 0; --left) {
      pass_name();
      const int bytes = take_type_bytes();
      const std::int64_t values = take_count("values of an attribute", bytes);
      position += padded(static_cast<double>(values * bytes));
    }
  }

  void pass_variable() {
    pass_name();
    Extent extent{.bytes = 1};
    for (auto left = take_count("axes of a variable", count_bytes_, NC_MAX_VAR_DIMS); left > 0; --left) {
      const double dimension = take(count_bytes_);
      if (dimension >= static_cast<double>(lengths_.size()))
        fail(fmt::format("there is no dimension {:.0f}", dimension));
      const double length = lengths_[static_cast<std::size_t>(dimension)];
      extent.is_record |= length == 0;
      extent.bytes *= std::max(length, 1.0);
      if (extent.bytes >= 0x1p59) fail("a variable is too large");
    }
    pass_attributes();
    extent.bytes *= take_type_bytes();
    take(count_bytes_);
    extent.begin = take(offset_bytes_);
    extents.push_back(extent);
  }

  const io::File& file_;
  double file_bytes_;
  int count_bytes_;
  int offset_bytes_;
  int last_type_;
  double last_taken_ = 0;
  /// 0 for the dimension of the records.
  std::vector<double> lengths_;
};

double record_bytes_of(const HeaderWalk& header) {
  // A lone record variable is not padded.
  const bool is_lone = std::ranges::count(header.extents, true, &Extent::is_record) == 1;
  double bytes = 0;
  for (const Extent& extent : header.extents) {
    if (extent.is_record) bytes += is_lone ? extent.bytes : padded(extent.bytes);
  }
  return bytes;
}

}  // namespace

std::int64_t classic_netcdf_length(const io::File& file) {
  std::string magic(4, '\0');
  if (file.read_at(0, magic) < magic.size() || !magic.starts_with("CDF")) return 0;
  const int format = static_cast<unsigned char>(magic.back());
  if (format != 1 && format != 2 && format != 5) return 0;
  const HeaderWalk header(file, format);
  const double record_bytes = record_bytes_of(header);
  double length = header.position;
  for (const Extent& extent : header.extents) {
    if (extent.is_record && header.records == 0) continue;
    length = std::max(
        length, extent.begin + extent.bytes + (extent.is_record ? header.records - 1 : 0) * record_bytes);
  }
  return static_cast<std::int64_t>(std::min(length, 9e18));
}

ClassicLayout classic_netcdf_layout(const io::File& file) {
  const HeaderWalk header(file, 2);
  ClassicLayout layout{.record_bytes = static_cast<std::int64_t>(record_bytes_of(header))};
  for (const Extent& extent : header.extents)
    layout.offsets.push_back(static_cast<std::int64_t>(extent.begin));
  return layout;
}

}  // namespace triga::formats
