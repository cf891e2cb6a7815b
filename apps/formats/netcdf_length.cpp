#include "apps/formats/netcdf_length.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "apps/formats/netcdf_library.hpp"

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

/// Steps through the header by the sizes of what the library has parsed, to reach the variables' offsets,
/// which the library keeps to itself.
class HeaderWalk {
 public:
  HeaderWalk(int id, const File& file, int format)
      : id_(id),
        file_(file),
        count_bytes_(format == NC_FORMAT_CDF5 ? 8 : 4),
        offset_bytes_(format == NC_FORMAT_CLASSIC ? 4 : 8) {
    int dimensions = 0;
    int variables = 0;
    TRIGA_NC(nc_inq)(id, &dimensions, &variables, nullptr, &record_dimension_);
    position = tag_bytes + count_bytes_ + list_start();
    for (int dimension = 0; dimension < dimensions; ++dimension) {
      std::size_t length = 0;
      TRIGA_NC(nc_inq_dim)(id, dimension, name_.data(), &length);
      lengths_.push_back(static_cast<double>(length));
      position += name_bytes() + count_bytes_;
    }
    pass_attributes(NC_GLOBAL);
    position += list_start();
    for (int variable = 0; variable < variables; ++variable) pass_variable(variable);
    if (record_dimension_ >= 0) records = lengths_.at(record_dimension_);
  }

  double position = 0;
  double records = 0;
  std::vector<Extent> extents;

 private:
  static constexpr int tag_bytes = 4;

  [[nodiscard]] double list_start() const { return tag_bytes + count_bytes_; }
  [[nodiscard]] double name_bytes() const {
    return count_bytes_ + padded(static_cast<double>(std::strlen(name_.data())));
  }
  [[nodiscard]] double bytes_of(int type) const {
    std::size_t bytes = 0;
    TRIGA_NC(nc_inq_type)(id_, type, nullptr, &bytes);
    return static_cast<double>(bytes);
  }

  void pass_attributes(int variable) {
    int attributes = 0;
    TRIGA_NC(nc_inq_varnatts)(id_, variable, &attributes);
    position += list_start();
    for (int attribute = 0; attribute < attributes; ++attribute) {
      int type = 0;
      std::size_t length = 0;
      TRIGA_NC(nc_inq_attname)(id_, variable, attribute, name_.data());
      TRIGA_NC(nc_inq_att)(id_, variable, name_.data(), &type, &length);
      position +=
          name_bytes() + tag_bytes + count_bytes_ + padded(static_cast<double>(length) * bytes_of(type));
    }
  }

  void pass_variable(int variable) {
    int type = 0;
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> dimensions{};
    TRIGA_NC(nc_inq_var)(id_, variable, name_.data(), &type, &rank, dimensions.data(), nullptr);
    Extent extent{.bytes = bytes_of(type), .is_record = rank > 0 && dimensions[0] == record_dimension_};
    for (int axis = extent.is_record ? 1 : 0; axis < rank; ++axis)
      extent.bytes *= lengths_.at(dimensions.at(axis));
    position += name_bytes() + count_bytes_ * (1 + rank);
    pass_attributes(variable);
    position += tag_bytes + count_bytes_;
    std::string offset(offset_bytes_, '\0');
    offset.resize(file_.read_at(static_cast<std::int64_t>(position), offset));
    for (const char byte : offset) extent.begin = 256 * extent.begin + static_cast<unsigned char>(byte);
    position += offset_bytes_;
    extents.push_back(extent);
  }

  int id_;
  const File& file_;
  int count_bytes_;
  int offset_bytes_;
  int record_dimension_ = -1;
  std::vector<double> lengths_;
  std::array<char, NC_MAX_NAME + 1> name_{};
};

}  // namespace

std::int64_t classic_netcdf_length(int id, const File& file) {
  int format = 0;
  TRIGA_NC(nc_inq_format)(id, &format);
  if (format != NC_FORMAT_CLASSIC && format != NC_FORMAT_64BIT_OFFSET && format != NC_FORMAT_CDF5) return 0;
  const HeaderWalk header(id, file, format);
  // A lone record variable is not padded.
  const bool is_lone = std::ranges::count(header.extents, true, &Extent::is_record) == 1;
  double record_bytes = 0;
  for (const Extent& extent : header.extents) {
    if (extent.is_record) record_bytes += is_lone ? extent.bytes : padded(extent.bytes);
  }
  double length = header.position;
  for (const Extent& extent : header.extents) {
    if (extent.is_record && header.records == 0) continue;
    length = std::max(
        length, extent.begin + extent.bytes + (extent.is_record ? header.records - 1 : 0) * record_bytes);
  }
  return static_cast<std::int64_t>(std::min(length, 9e18));
}

}  // namespace triga::formats
