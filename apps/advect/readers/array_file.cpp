#include "apps/advect/readers/array_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/numpy/npy_header.hpp"
#include "runtime/error.hpp"

namespace triga::advect {

Array from_numpy(formats::NumberArray stored) {
  const auto numbers = std::make_shared<formats::NumberArray>(std::move(stored));
  Index3 shape{1, 1, 1};
  std::ranges::copy(numbers->shape(), shape.begin());
  const auto in_c_order = [=](const Box& slab, std::span<double> values) {
    numbers->read(Layout::dense(Box::of(shape))(slab.first()), values);
  };
  const auto in_fortran_order = [=](const Box& slab, std::span<double> values) {
    Layout layout{.strides = {1, shape[0], shape[0] * shape[1]}};
    std::vector<double> transposed(values.size());
    numbers->read(layout(slab.first()), transposed);
    layout.offset = -layout(slab.first());
    copy_cells(slab, transposed.data(), layout, values.data(), Layout::dense(slab));
  };
  if (numbers->fortran_order()) return {numbers->name(), in_fortran_order, true};
  return {numbers->name(), in_c_order};
}

ArrayFile::ArrayFile(const std::filesystem::path& path) : name_(path.string()) {
  if (formats::is_netcdf(path)) {
    netcdf_ = std::make_shared<formats::NetcdfReader>(path);
  } else {
    archive_ = std::make_shared<formats::NpzReader>(path);
  }
}

std::vector<std::string> ArrayFile::names() const {
  return archive_ ? archive_->names() : netcdf_->names();
}

bool ArrayFile::contains(const std::string& name) const {
  return archive_ ? archive_->contains(name) : netcdf_->find(name) != nullptr;
}

std::vector<std::int64_t> ArrayFile::shape_of(const std::string& name) const {
  return archive_ ? archive_->array(name).shape() : netcdf_->variable(name).shape;
}

Array ArrayFile::array(const std::string& name, const std::vector<std::int64_t>& shape,
                       const std::string& reason) const {
  if (const auto found = shape_of(name); found != shape) {
    throw InputError(fmt::format("{}: {} has the shape {}, but must have {}, {}", name_, name,
                                 formats::format_shape(found), formats::format_shape(shape), reason));
  }
  if (archive_) return from_numpy(archive_->array(name));
  return {fmt::format("{}: variable {}", name_, name),
          [file = netcdf_, name, rank = shape.size()](const Box& slab, std::span<double> values) {
            const Index3 first = slab.first();
            const Index3 counts = slab.shape();
            file->read(file->variable(name), {first.data(), rank}, {counts.data(), rank}, values);
          }};
}

std::vector<std::string> usual_tracers(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) { return name != "psi" && !name.starts_with("psi_"); });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace triga::advect
