#pragma once

// Settings and arrays, between Python and the solvers.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

#include "apps/formats/numpy/memory_array.hpp"

namespace triga::python {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Packed = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// A setting by name. `None` leaves `target` as it is.
template <class T>
void take(const py::dict& settings, const char* name, T& target) {
  if (settings.contains(name) && !settings[name].is_none()) target = settings[name].cast<T>();
}

template <class Enumeration>
void take_choice(const py::dict& settings, const char* name, Enumeration& target) {
  target = static_cast<Enumeration>(settings[name].cast<int>());
}

inline formats::MemoryArray view(const std::string& name, const py::array& array) {
  const auto spelling = array.dtype().attr("str").cast<std::string>();
  const auto type = formats::parse_number_type(spelling);
  if (!type) throw py::type_error(name + " has the type " + spelling + ", not a type of real numbers");
  return {name,
          static_cast<const char*>(array.data()),
          *type,
          {array.shape(), array.shape() + array.ndim()},
          {array.strides(), array.strides() + array.ndim()}};
}

inline formats::NumberArray numbers(const std::string& name, const py::array& array) {
  return formats::open_array(view(name, array));
}

template <class T>
std::span<const T> span_of(const Packed<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// The array takes the vector over.
template <class T>
py::array to_numpy(std::vector<T> values) {
  auto kept = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(
      kept.get(), [](void* it) { std::unique_ptr<std::vector<T>>{static_cast<std::vector<T>*>(it)}; });
  const std::vector<T>& owned = *kept.release();
  return py::array_t<T>(std::ssize(owned), owned.data(), owner);
}

}  // namespace triga::python
