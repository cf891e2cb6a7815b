#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "apps/formats/netcdf/netcdf_length.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::formats {

using Attributes = std::vector<std::pair<std::string, std::string>>;

/// Writes a NetCDF file: first its dimensions and variables, then the values. Failures throw `Error`.
class NetcdfWriter {
 public:
  static constexpr std::int64_t unlimited = 0;

  /// The format is the 64-bit classic one, which every reader knows, unless a variable's record is too large.
  static bool is_classic(std::int64_t largest_record_bytes) {
    return largest_record_bytes <= (std::int64_t{1} << 32) - 4;
  }

  NetcdfWriter(io::OutputFile& output, std::int64_t largest_record_bytes, const Attributes& attributes);
  ~NetcdfWriter();
  NetcdfWriter(const NetcdfWriter&) = delete;
  NetcdfWriter& operator=(const NetcdfWriter&) = delete;

  /// These two return its number, and throw `InputError` if NetCDF does not allow the name.
  int add_dimension(const std::string& name, std::int64_t length);
  int add_variable(const std::string& name, const std::vector<int>& dimensions, bool single_precision,
                   const Attributes& attributes);
  /// Gives `variable` an attribute of numbers.
  void add_numbers(int variable, const std::string& name, std::span<const double> numbers);
  /// Declares that NaN is a missing value of `variable`.
  void allow_missing(int variable);

  void write(int variable, const std::vector<std::size_t>& first, const std::vector<std::size_t>& counts,
             std::span<const double> values);
  /// Closes and commits the file.
  void finish();
  /// Closes a classic file without committing it, so that others can write the values that are missing.
  ClassicLayout hand_over();

 private:
  void close();
  void describe(int variable, const Attributes& attributes);
  void check(int status, const std::string& name = {}) const;

  io::OutputFile& output_;
  int id_ = -1;
  bool is_defining_ = true;
};

}  // namespace triga::formats
