#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "apps/advect/solve.hpp"
#include "apps/formats/netcdf/netcdf_writer.hpp"

namespace triga::advect {

/// Collective. A tracer's values in a slab, on rank 0, with NaN on land.
std::vector<double> gather_without_land(const Problem& problem, const Snapshot& snapshot, std::size_t tracer,
                                        const Box& slab);

/// The tracers as an `.npz` or CF NetCDF file, which rank 0 writes slab by slab. Every call is collective.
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
  void start_netcdf(const Problem& problem);

  Ranks& ranks_;
  Options options_;
  bool is_netcdf_ = false;
  std::optional<io::OutputFile> file_;
  std::optional<formats::NetcdfWriter> netcdf_;
  int time_variable_ = 0;
  std::vector<int> tracer_variables_;
  std::size_t records_ = 0;
};

}  // namespace triga::advect
