#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "apps/advect/problem.hpp"
#include "apps/formats/netcdf/netcdf_reader.hpp"
#include "apps/formats/numpy/npz_reader.hpp"

namespace triga::advect {

/// Plain arrays by name, from an `.npz` or a NetCDF file.
class ArrayFile {
 public:
  explicit ArrayFile(const std::filesystem::path& path);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const;
  /// Null in an `.npz` file.
  [[nodiscard]] const formats::NetcdfReader::Variable* netcdf_variable(const std::string& name) const {
    return netcdf_ ? netcdf_->find(name) : nullptr;
  }
  /// These two throw `InputError`, listing the arrays, if there is none of that name.
  [[nodiscard]] std::vector<std::int64_t> shape_of(const std::string& name) const;
  /// Also throws unless it has `shape`, for the reason given.
  [[nodiscard]] Array array(const std::string& name, const std::vector<std::int64_t>& shape,
                            const std::string& reason) const;

 private:
  std::string name_;
  std::shared_ptr<formats::NpzReader> archive_;
  std::shared_ptr<formats::NetcdfReader> netcdf_;
};

/// `stored` has at most three axes.
Array from_numpy(formats::NumberArray stored);

/// `psi` and every `psi_...` among `names`.
std::vector<std::string> usual_tracers(std::vector<std::string> names);

}  // namespace triga::advect
