#include <fmt/core.h>

#include <cmath>
#include <random>
#include <vector>

#include "apps/formats/numpy/npy_header.hpp"
#include "runtime/error.hpp"
#include "tools/check/reference/reference.hpp"

namespace triga::reference {
namespace {

/// Calls `visit(row, column, value)` for each entry of an array of doubles, which must have this shape.
void for_each_entry(const std::filesystem::path& file, std::int64_t rows, std::int64_t columns, auto visit) {
  const auto source = formats::make_byte_source(io::File::open(file));
  const formats::NpyHeader header = formats::read_npy_header(*source);
  const bool has_shape =
      header.shape == std::vector{rows, columns} || (columns == 1 && header.shape == std::vector{rows});
  if (header.type != "<f8" || (header.fortran_order && columns > 1) || !has_shape)
    source->fail(fmt::format("does not hold {} x {} doubles, row by row", rows, columns));
  std::vector<double> line(columns);
  const std::span bytes(reinterpret_cast<char*>(line.data()), line.size() * sizeof(double));
  for (std::int64_t row = 0; row < rows; ++row) {
    source->read_at(header.data_offset + row * std::ssize(bytes), bytes);
    for (std::int64_t column = 0; column < columns; ++column) visit(row, column, line[column]);
  }
}

/// Modulo 2^64.
std::vector<std::uint64_t> example_times(int seed, const std::vector<std::uint64_t>& x) {
  std::vector<std::uint64_t> product(x.size());
  for (std::int64_t row = 0; row < std::ssize(x); ++row) {
    for (std::int64_t column = 0; column < std::ssize(x); ++column)
      product[row] += static_cast<std::uint64_t>(example_entry(seed, row, column)) * x[column];
  }
  return product;
}

}  // namespace

// Freivalds's check: C x = A (B x) for a random x. No sum of these whole numbers is rounded, in any order.
void require_example_product(std::int64_t size, const std::filesystem::path& file) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must be repeatable
  std::vector<std::uint64_t> x(size);
  for (std::uint64_t& weight : x) weight = random() | 1U;
  std::vector<std::uint64_t> found(size);
  for_each_entry(file, size, size, [&](std::int64_t row, std::int64_t column, double value) {
    if (value != std::trunc(value) || std::abs(value) > 16 * static_cast<double>(size))
      throw Error(fmt::format("{}: entry ({}, {}) cannot be {}", file.string(), row, column, value));
    found[row] += static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) * x[column];
  });
  const std::vector<std::uint64_t> expected = example_times(1, example_times(2, x));
  for (std::int64_t row = 0; row < size; ++row) {
    if (found[row] != expected[row])
      throw Error(fmt::format("{}: row {} is not that of A B", file.string(), row));
  }
}

void require_ones(std::int64_t size, const std::filesystem::path& file) {
  for_each_entry(file, size, 1, [&](std::int64_t row, std::int64_t /*column*/, double value) {
    if (!(std::abs(value - 1) <= 1e-10))
      throw Error(fmt::format("{}: entry {} is {}, not 1", file.string(), row, value));
  });
}

}  // namespace triga::reference
