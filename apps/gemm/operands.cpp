#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apps/formats/same_files.hpp"
#include "apps/gemm/multiply.hpp"
#include "runtime/error.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::gemm {
namespace {

namespace fs = std::filesystem;

std::string describe(const Matrix& matrix, bool is_transposed = false) {
  return fmt::format("{}{} is {} x {}", matrix.name, is_transposed ? " transposed" : "", matrix.rows(),
                     matrix.columns());
}

IndexRange part_of(IndexRange wanted, std::int64_t extent, const char* axis) {
  if (wanted.end < 0) wanted.end = extent;
  if (wanted.begin <= wanted.end && wanted.end <= extent) return wanted;
  throw InputError(
      fmt::format("the {} {}:{} are not among the result's 0:{}", axis, wanted.begin, wanted.end, extent));
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(folder, absent), [&](const fs::directory_entry& entry) {
    return fs::equivalent(entry, file, absent);
  });
}

/// Whether the output is all of one operand, and no mere part of another.
bool replaces_operand(const Problem& problem, const fs::path& output) {
  const std::array<fs::path, 3> operands{problem.a, problem.b, problem.c.value_or("")};
  const auto is_output = [&](const fs::path& operand) {
    std::error_code absent;
    return fs::equivalent(operand, output, absent);
  };
  const auto is_nested = [&](const fs::path& operand) {
    return lies_in(operand, output) || lies_in(output, operand);
  };
  return std::ranges::any_of(operands, is_output) && std::ranges::none_of(operands, is_nested);
}

}  // namespace

void Operands::prepare_all() const {
  a.source->prepare_all();
  b.source->prepare_all();
  if (c) c->source->prepare_all();
}

Operands open_operands(Workspace& workspace, const Problem& problem, const Output& output) {
  const bool is_update = replaces_operand(problem, output.path);
  if (is_update) io::permit_update(output.path);
  if (!is_rehearsal(workspace.runtime)) check_output(output);
  const BusyClock::Interval busy(workspace.reading);
  formats::require_same_files(workspace.runtime.ranks(), {problem.a, problem.b, problem.c.value_or("")});
  // A file that is named twice is parsed once.
  std::vector<Matrix> opened;
  const auto open = [&](const std::filesystem::path& path) {
    for (const Matrix& matrix : opened) {
      if (std::error_code absent; std::filesystem::equivalent(matrix.name, path, absent)) return matrix;
    }
    return opened.emplace_back(open_matrix(workspace, path));
  };
  Operands operands{.a = (problem.example ? example_matrix(*problem.example, 1) : open(problem.a))
                             .transposed(problem.transpose_a),
                    .b = (problem.example ? example_matrix(*problem.example, 2) : open(problem.b))
                             .transposed(problem.transpose_b)};
  auto& [a, b, c, precision] = operands;
  if (a.columns() != b.rows()) {
    throw InputError(fmt::format("the shapes do not match: {} and {}, so {} columns meet {} rows",
                                 describe(a, problem.transpose_a), describe(b, problem.transpose_b),
                                 a.columns(), b.rows()));
  }
  if (problem.c) c = open(*problem.c);
  if (c && (c->rows() != a.rows() || c->columns() != b.columns())) {
    throw InputError(fmt::format("the shapes do not match: {}, but the product is {} x {}", describe(*c),
                                 a.rows(), b.columns()));
  }
  if (problem.beta == 0) c.reset();
  precision =
      problem.precision.value_or(std::max({a.precision, b.precision, c ? c->precision : a.precision}));

  const Block part{part_of(problem.part.rows, a.rows(), "rows"),
                   part_of(problem.part.columns, b.columns(), "columns")};
  if (is_update && part != Block{a.whole().rows, b.whole().columns}) {
    throw InputError(
        fmt::format("with --rows or --columns the output holds only that block, so {} would be lost; "
                    "give -o another file",
                    output.path.string()));
  }
  a = a.part({part.rows, a.whole().columns});
  b = b.part({b.whole().rows, part.columns});
  if (c) c = c->part(part);
  return operands;
}

}  // namespace triga::gemm
