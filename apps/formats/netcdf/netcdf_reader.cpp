#include "apps/formats/netcdf/netcdf_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "apps/formats/netcdf/netcdf_length.hpp"
#include "apps/formats/netcdf/netcdf_library.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"
#include "runtime/io/file.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::formats {
namespace {

bool is_number(int type) {
  return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

/// What stands where nothing was written. Bytes have no such value.
std::vector<double> default_fill(int type) {
  if (type == NC_SHORT) return {NC_FILL_SHORT};
  if (type == NC_USHORT) return {NC_FILL_USHORT};
  if (type == NC_INT) return {NC_FILL_INT};
  if (type == NC_FLOAT) return {NC_FILL_FLOAT};
  if (type == NC_DOUBLE) return {NC_FILL_DOUBLE};
  return {};
}

struct Interval {
  double low = -infinity;
  double high = infinity;

  [[nodiscard]] bool excludes(double value) const { return value < low || value > high; }
};

std::string place_of(std::int64_t index, std::span<const std::int64_t> first,
                     std::span<const std::int64_t> counts) {
  std::string place;
  for (std::size_t axis = first.size(); axis-- > 0; index /= counts[axis])
    place = fmt::format("{}{}{}", first[axis] + index % counts[axis], place.empty() ? "" : ", ", place);
  return place;
}

}  // namespace

bool is_netcdf(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return path.extension() == ".nc";
  std::string start(4, '\0');
  start.resize(io::File::open(path).read_at(0, start));
  return start.starts_with("CDF") || start == "\x89HDF" ||
         (!start.starts_with("PK") && path.extension() == ".nc");
}

NetcdfReader::NetcdfReader(const std::filesystem::path& path) : name_(path.string()) {
  const io::File file = io::File::open(path);
  if (const std::int64_t length = classic_netcdf_length(file); file.size() < length)
    fail(fmt::format("is cut off: it has {} bytes, and its header describes {}", file.size(), length));
  // The library would take some relative names for network addresses.
  const int status = TRIGA_NC(nc_open)(std::filesystem::canonical(path).c_str(), NC_NOWRITE, &id_);
  if (status != NC_NOERR)
    fail(fmt::format("is cut off, corrupt, or not NetCDF ({})", TRIGA_NC(nc_strerror)(status)));
  closer_ = {nullptr, [id = id_](void* /*nothing*/) { TRIGA_NC(nc_close)(id); }};

  int count = 0;
  check(TRIGA_NC(nc_inq_nvars)(id_, &count), "its header");
  std::array<char, NC_MAX_NAME + 1> word{};
  for (int id = 0; id < count; ++id) {
    Variable found{.id = id};
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> dimensions{};
    int attributes = 0;
    check(TRIGA_NC(nc_inq_var)(id_, id, word.data(), &found.type, &rank, dimensions.data(), &attributes),
          "its header");
    found.name = word.data();
    for (const int dimension : std::span(dimensions).first(rank)) {
      std::size_t length = 0;
      check(TRIGA_NC(nc_inq_dim)(id_, dimension, word.data(), &length), "its header");
      found.dimensions.emplace_back(word.data());
      found.shape.push_back(static_cast<std::int64_t>(length));
    }
    for (int index = 0; index < attributes; ++index) found.attributes.push_back(read_attribute(id, index));
    if (is_number(found.type)) index_of_name_.emplace(found.name, variables_.size());
    (is_number(found.type) ? variables_ : other_variables_).push_back(found);
  }
}

std::vector<std::string> NetcdfReader::names() const {
  std::vector<std::string> all(variables_.size());
  std::ranges::transform(variables_, all.begin(), &Variable::name);
  return all;
}

const NetcdfReader::Variable* NetcdfReader::find(std::string_view name) const {
  const auto found = index_of_name_.find(name);
  return found == index_of_name_.end() ? nullptr : &variables_[found->second];
}

const NetcdfReader::Variable& NetcdfReader::variable(std::string_view name) const {
  if (const Variable* found = find(name)) return *found;
  fail(fmt::format("has no variable {}; it holds {}", quote(name),
                   variables_.empty() ? "none" : quote_list(names())));
}

NetcdfReader::Attribute NetcdfReader::read_attribute(int variable, int index) const {
  std::array<char, NC_MAX_NAME + 1> word{};
  const char* const name = word.data();
  check(TRIGA_NC(nc_inq_attname)(id_, variable, index, word.data()), "its header");
  Attribute found{name};
  std::size_t length = 0;
  // The library cannot look up a name that is not UTF-8.
  if (TRIGA_NC(nc_inq_att)(id_, variable, name, &found.type, &length) != NC_NOERR || length == 0)
    return found;
  if (is_number(found.type)) {
    found.numbers.resize(length);
    check(TRIGA_NC(nc_get_att_double)(id_, variable, name, found.numbers.data()), quote(name));
  } else if (found.type == NC_CHAR) {
    found.text.resize(length);
    check(TRIGA_NC(nc_get_att_text)(id_, variable, name, found.text.data()), quote(name));
  } else if (char* stored = nullptr; found.type == NC_STRING && length == 1) {
    check(TRIGA_NC(nc_get_att_string)(id_, variable, name, &stored), quote(name));
    if (stored != nullptr) found.text = stored;
    TRIGA_NC(nc_free_string)(1, &stored);
  }
  found.text = std::string(trim(found.text));
  return found;
}

const NetcdfReader::Attribute* NetcdfReader::Variable::attribute(std::string_view wanted) const {
  auto found = std::ranges::find(attributes, wanted, &Attribute::name);
  if (found == attributes.end())
    found = std::ranges::find(attributes, to_lower(wanted),
                              [](const Attribute& it) { return to_lower(it.name); });
  return found == attributes.end() ? nullptr : &*found;
}

std::string NetcdfReader::Variable::text(std::string_view wanted) const {
  const Attribute* found = attribute(wanted);
  return found != nullptr ? found->text : "";
}

std::vector<double> NetcdfReader::Variable::numbers(std::string_view wanted) const {
  const Attribute* found = attribute(wanted);
  if (found == nullptr) return {};
  std::vector<double> values = found->numbers;
  for (std::string_view rest = found->text; !rest.empty();) {
    std::string_view word = take_word(rest);
    if (word.ends_with(',')) word.remove_suffix(1);
    const auto number = parse_number(word);
    if (!number) return {};
    values.push_back(*number);
  }
  return values;
}

void NetcdfReader::read(const Variable& variable, std::span<const std::int64_t> first,
                        std::span<const std::int64_t> counts, std::span<double> values) const {
  const std::vector<std::size_t> start(first.begin(), first.end());
  const std::vector<std::size_t> count(counts.begin(), counts.end());
  check(TRIGA_NC(nc_get_vara_double)(id_, variable.id, start.data(), count.data(), values.data()),
        "variable " + quote(variable.name));

  const auto number_or = [&](const char* attribute, double usual) {
    const std::vector<double> found = variable.numbers(attribute);
    return found.empty() ? usual : found[0];
  };
  const double scale = number_or("scale_factor", 1);
  const double offset = number_or("add_offset", 0);
  std::vector<double> marks = variable.numbers("_FillValue");
  if (marks.empty()) marks = default_fill(variable.type);
  for (const double mark : variable.numbers("missing_value"))
    marks.push_back(variable.type == NC_FLOAT ? static_cast<float>(mark) : mark);

  const int bits = variable.type == NC_BYTE ? 8 : variable.type == NC_SHORT ? 16 : 32;
  const double wrap = to_lower(variable.text("_Unsigned")) == "true" ? std::ldexp(1.0, bits) : 0;
  const auto unwrapped = [&](double stored) { return stored < 0 ? stored + wrap : stored; };
  // CF has the limits in packed units, but many files have them unpacked, as their type then shows.
  Interval packed;
  Interval unpacked;
  for (const std::string attribute : {"valid_range", "valid_min", "valid_max"}) {
    const std::vector<double> limits = variable.numbers(attribute);
    if (limits.empty()) continue;
    const int type = variable.attribute(attribute)->type;
    const bool is_packed = type == variable.type || (type != NC_FLOAT && type != NC_DOUBLE);
    Interval& valid = is_packed ? packed : unpacked;
    if (attribute != "valid_max") valid.low = is_packed ? unwrapped(limits.front()) : limits.front();
    if (attribute != "valid_min") valid.high = is_packed ? unwrapped(limits.back()) : limits.back();
  }
  const double slack = scale == 1 ? 0 : std::abs(scale);
  unpacked = {unpacked.low - slack, unpacked.high + slack};
  if (packed.low > packed.high) std::swap(packed.low, packed.high);

  for (double& value : values) {
    const double stored = value;
    value = unwrapped(stored) * scale + offset;
    if (std::ranges::find(marks, stored) != marks.end() || std::isnan(stored) ||
        packed.excludes(unwrapped(stored)) || unpacked.excludes(value)) {
      value = std::numeric_limits<double>::quiet_NaN();
    } else if (!std::isfinite(value)) {
      fail(fmt::format("variable {}: [{}] is infinite, which is not its fill value", quote(variable.name),
                       place_of(&value - values.data(), first, counts)));
    }
  }
}

void NetcdfReader::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", name_, cause));
}

void NetcdfReader::check(int status, std::string_view subject) const {
  if (status != NC_NOERR)
    fail(fmt::format("{} cannot be read; the file may be cut off or corrupt ({})", subject,
                     TRIGA_NC(nc_strerror)(status)));
}

}  // namespace triga::formats
