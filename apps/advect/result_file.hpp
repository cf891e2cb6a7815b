#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "apps/advect/solve.hpp"
#include "apps/formats/netcdf/netcdf_writer.hpp"

namespace triga::advect {

/// With NaN on land. It refers to `problem`.
formats::DistributedArray without_land(const Problem& problem, formats::DistributedArray tracer);

/// The tracers as an `.npz` or CF NetCDF file. Every call is collective.
class ResultFile {
 public:
  /// Throws `InputError` if the file could not be written, or could not hold snapshots.
  ResultFile(const std::filesystem::path& path, Ranks& ranks, const Options& options);

  /// The one after the last step completes the file.
  void write(const Problem& problem, const Snapshot& snapshot);
  /// Call it before the run: it finds what would keep `problem` from being written.
  void prepare(const Problem& problem);

 private:
  void write_arrays(const Problem& problem, const Snapshot& snapshot);
  void write_record(const Problem& problem, const Snapshot& snapshot);
  /// Writes all but `variables_`, on rank 0.
  void start_netcdf(const Problem& problem);
  /// These two take the arrays of the first `variables_`.
  void write_classic(const Problem& problem, const Snapshot& snapshot,
                     std::span<const formats::DistributedArray> arrays);
  void write_through_library(const Problem& problem, const Snapshot& snapshot,
                             std::span<const formats::DistributedArray> arrays);

  Ranks& ranks_;
  Options options_;
  bool is_netcdf_ = false;
  std::optional<io::OutputFile> file_;
  std::optional<formats::NetcdfWriter> netcdf_;
  /// The time, the tracers, and then the maps, which have no records.
  std::vector<int> variables_;
  /// Its offsets are those of `variables_`.
  formats::ClassicLayout layout_;
  std::size_t records_ = 0;
};

}  // namespace triga::advect
