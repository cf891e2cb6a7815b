#include "codelets/dense/tile_blas.hpp"

#include <algorithm>
#include <array>

#include "codelets/dense/device_blas.hpp"
#include "codelets/dense/gemm.hpp"
#include "codelets/dense/tile_kernels.hpp"
#include "runtime/launcher.hpp"

namespace triga::dense {
namespace {

/// The arguments of `gemm`, in main memory.
struct HostProduct {
  explicit HostProduct(std::span<const Argument> given)
      : transpose_a(given[3].as<bool>()),
        transpose_b(given[4].as<bool>()),
        alpha(given[8].as<double>()),
        beta(given[9].as<double>()) {
    const auto [m, n, k] = std::array{given[5].as<int>(), given[6].as<int>(), given[7].as<int>()};
    a = {given[0].as<double*>(), transpose_a ? k : m, transpose_a ? m : k};
    b = {given[1].as<double*>(), transpose_b ? n : k, transpose_b ? k : n};
    c = {given[2].as<double*>(), m, n};
  }

  View a, b, c;
  bool transpose_a, transpose_b;
  double alpha, beta;
};

void product_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const HostProduct p(launch.arguments);
  multiply(p.alpha, p.a, p.transpose_a, p.b, p.transpose_b, p.beta, p.c);
}

void lower_update_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const HostProduct p(launch.arguments);
  subtract_lower(p.a, p.b, 1, p.c);
}

void product_on_device(const Launch& launch, const DeviceContext& device) {
  device.launcher->start(dgemm_codelet, launch);
}

/// Its arguments are b, the triangle, b's rows and columns, and the four members of `Triangle`.
struct TriangularSystem {
  explicit TriangularSystem(std::span<const Argument> given)
      : b(given[0]),
        triangle(given[1]),
        rows(given[2].as<int>()),
        columns(given[3].as<int>()),
        form{given[4].as<bool>(), given[5].as<bool>(), given[6].as<bool>(), given[7].as<bool>()},
        size(form.on_right ? columns : rows) {}

  Argument b, triangle;
  int rows, columns;
  Triangle form;
  int size;
};

void solve_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const TriangularSystem s(launch.arguments);
  solve_triangular(s.form, {s.triangle.as<double*>(), s.size, s.size},
                   {s.b.as<double*>(), s.rows, s.columns});
}

void solve_on_device(const Launch& launch, const DeviceContext& device) {
  const TriangularSystem s(launch.arguments);
  solve_triangular(*device.launcher, s.form, {s.triangle, s.size, s.size}, {s.b, s.rows, s.columns});
}

#ifdef TRIGA_WITH_CUDA
constexpr Codelet::Function solve_on_cuda = solve_on_device;
constexpr Codelet::Function product_on_cuda = product_on_device;
#else
constexpr Codelet::Function solve_on_cuda = nullptr;
constexpr Codelet::Function product_on_cuda = nullptr;
#endif

/// Being made of `dgemm`, it goes only to devices that have their BLAS.
constexpr Codelet blas_codelet(std::string_view name, Codelet::Function cpu, Codelet::Function cuda,
                               Codelet::Function opencl) {
  return {.name = name,
          .cost = {.flops_per_item = gemm_flops_per_item, .share_of_peak = 0.85},
          .cpu = cpu,
          .cuda = cuda,
          .opencl = opencl,
          .made_of = &dgemm_codelet};
}

// Models go by bytes, so work on thin tiles, which does far less for each byte, has codelets of its own.
constexpr Codelet product = blas_codelet("tile_gemm", product_on_cpu, product_on_cuda, product_on_device);
constexpr Codelet thin_product =
    blas_codelet("tile_gemv", product_on_cpu, product_on_cuda, product_on_device);
constexpr Codelet lower_update =
    blas_codelet("tile_syrk", lower_update_on_cpu, product_on_cuda, product_on_device);
constexpr Codelet triangular_solve = blas_codelet("tile_trsm", solve_on_cpu, solve_on_cuda, solve_on_device);
constexpr Codelet thin_triangular_solve =
    blas_codelet("tile_trsv", solve_on_cpu, solve_on_cuda, solve_on_device);
constexpr int thin = 8;

}  // namespace

Tile allocate_tile(Runtime& runtime, int rows, int columns, int owner) {
  return {runtime.allocate_on<double>(owner, std::int64_t{rows} * columns), rows, columns, owner};
}

void submit_product(Runtime& runtime, double alpha, const Tile& a, bool transpose_a, const Tile& b,
                    bool transpose_b, double beta, const Tile& c) {
  const int terms = transpose_a ? a.rows : a.columns;
  const Codelet* codelet = std::min({c.rows, c.columns, terms}) <= thin ? &thin_product : &product;
  const auto submit = [&]<Access Mode>(Use<double, Mode> result) {
    runtime.submit(GemmKernel<double, Mode>{codelet, gemm_items(c.rows, c.columns, terms)}, read(a.buffer),
                   read(b.buffer), result, transpose_a, transpose_b, c.rows, c.columns, terms, alpha, beta);
  };
  beta == 0 ? submit(write(c.buffer)) : submit(update(c.buffer));
}

const Codelet& tile_product_codelet() {
  return product;
}

void submit_lower_update(Runtime& runtime, const Tile& a, const Tile& b, const Tile& c) {
  runtime.submit(GemmKernel<double, Access::update>{&lower_update, gemm_items(c.rows, c.columns, a.columns)},
                 read(a.buffer), read(b.buffer), update(c.buffer), false, true, c.rows, c.columns, a.columns,
                 -1.0, 1.0);
}

void submit_triangular_solve(Runtime& runtime, Triangle form, const Tile& triangle, const Tile& b) {
  const Kernel<TRIGA_UPDATE(double), TRIGA_READ(double), int, int, bool, bool, bool, bool> kernel{
      std::min(b.rows, b.columns) <= thin ? &thin_triangular_solve : &triangular_solve,
      gemm_items(b.rows, b.columns, (triangle.rows + 1) / 2)};
  runtime.submit(kernel, update(b.buffer), read(triangle.buffer), b.rows, b.columns, form.on_right,
                 form.upper, form.transposed, form.unit);
}

IndexMap::IndexMap(Runtime& runtime, std::span<const int> places, std::span<const int> source_cuts,
                   std::span<const int> target_cuts)
    : places_(runtime.upload(places)) {
  const auto tile_of = [](std::span<const int> cuts, int index) {
    return static_cast<int>(std::ranges::upper_bound(cuts, index) - cuts.begin()) - 1;
  };
  for (int index = 0; index < std::ssize(places); ++index) {
    const int source = tile_of(source_cuts, index);
    const int target = tile_of(target_cuts, places[index]);
    if (pieces_.empty() || pieces_.back().source_tile != source || pieces_.back().target_tile != target)
      pieces_.push_back({source, target, index, index - source_cuts[source], 0, target_cuts[target]});
    ++pieces_.back().count;
  }
}

void submit_extend_add(Runtime& runtime, const Tile& source, const IndexMap& row_map,
                       const IndexMap::Piece& rows, const IndexMap& column_map,
                       const IndexMap::Piece& columns, const Tile& target) {
  runtime.submit(tile_extend_add.over(columns.count), update(target.buffer), target.rows, read(source.buffer),
                 source.rows, rows.offset + columns.offset * source.rows, rows.count, read(row_map.places()),
                 rows.first, rows.origin, read(column_map.places()), columns.first, columns.origin);
}

}  // namespace triga::dense
