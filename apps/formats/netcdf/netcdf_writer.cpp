#include "apps/formats/netcdf/netcdf_writer.hpp"

#include <fmt/core.h>

#include <limits>

#include "apps/formats/netcdf/netcdf_library.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::formats {

NetcdfWriter::NetcdfWriter(io::OutputFile& output, std::int64_t largest_record_bytes,
                           const Attributes& attributes)
    : output_(output) {
  const int format = is_classic(largest_record_bytes) ? NC_64BIT_OFFSET : NC_NETCDF4;
  // The library would take some relative names for network addresses.
  const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(output.temporary()));
  std::size_t buffer_bytes = std::size_t{1} << 20;
  check(TRIGA_NC(nc__create)(path.c_str(), format | NC_NOCLOBBER, 0, &buffer_bytes, &id_));
  int old_mode = 0;
  TRIGA_NC(nc_set_fill)(id_, NC_NOFILL, &old_mode);
  describe(NC_GLOBAL, attributes);
}

NetcdfWriter::~NetcdfWriter() {
  if (id_ >= 0) TRIGA_NC(nc_abort)(id_);
}

int NetcdfWriter::add_dimension(const std::string& name, std::int64_t length) {
  int dimension = 0;
  check(TRIGA_NC(nc_def_dim)(id_, name.c_str(), static_cast<std::size_t>(length), &dimension), name);
  return dimension;
}

int NetcdfWriter::add_variable(const std::string& name, const std::vector<int>& dimensions,
                               bool single_precision, const Attributes& attributes) {
  int variable = 0;
  check(TRIGA_NC(nc_def_var)(id_, name.c_str(), single_precision ? NC_FLOAT : NC_DOUBLE,
                             static_cast<int>(dimensions.size()), dimensions.data(), &variable),
        name);
  describe(variable, attributes);
  return variable;
}

void NetcdfWriter::add_numbers(int variable, const std::string& name, std::span<const double> numbers) {
  check(TRIGA_NC(nc_put_att_double)(id_, variable, name.c_str(), NC_DOUBLE, numbers.size(), numbers.data()),
        name);
}

void NetcdfWriter::allow_missing(int variable) {
  int type = 0;
  check(TRIGA_NC(nc_inq_vartype)(id_, variable, &type));
  const double mark = std::numeric_limits<double>::quiet_NaN();
  check(TRIGA_NC(nc_put_att_double)(id_, variable, "_FillValue", type, 1, &mark));
}

void NetcdfWriter::write(int variable, const std::vector<std::size_t>& first,
                         const std::vector<std::size_t>& counts, std::span<const double> values) {
  if (std::exchange(is_defining_, false)) check(TRIGA_NC(nc_enddef)(id_));
  check(TRIGA_NC(nc_put_vara_double)(id_, variable, first.data(), counts.data(), values.data()));
}

void NetcdfWriter::finish() {
  close();
  output_.commit();
}

ClassicLayout NetcdfWriter::hand_over() {
  close();
  return classic_netcdf_layout(io::File::open_to_write(output_.temporary(), 0, output_.path().string()));
}

void NetcdfWriter::close() {
  // Closing does not report a failed write of the last buffer.
  check(TRIGA_NC(nc_sync)(id_));
  check(TRIGA_NC(nc_close)(std::exchange(id_, -1)));
}

void NetcdfWriter::describe(int variable, const Attributes& attributes) {
  for (const auto& [name, text] : attributes) {
    if (!text.empty())
      check(TRIGA_NC(nc_put_att_text)(id_, variable, name.c_str(), text.size(), text.data()));
  }
}

void NetcdfWriter::check(int status, const std::string& name) const {
  if (status == NC_NOERR) return;
  const std::string message =
      fmt::format("{}: cannot write{}{}: {}", output_.path().string(), name.empty() ? "" : " ",
                  name.empty() ? "" : quote(name), TRIGA_NC(nc_strerror)(status));
  if (status == NC_EBADNAME || status == NC_ENAMEINUSE || status == NC_EMAXNAME) throw InputError(message);
  throw Error(message);
}

}  // namespace triga::formats
