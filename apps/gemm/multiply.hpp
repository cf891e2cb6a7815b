#pragma once

#include <filesystem>
#include <optional>

#include "apps/gemm/files/files.hpp"
#include "apps/gemm/schedule.hpp"

namespace triga::gemm {

/// alpha op(A) op(B) + beta C
struct Problem {
  std::filesystem::path a;
  std::filesystem::path b;
  std::optional<std::filesystem::path> c;
  /// The size of two square matrices that stand in for A and B.
  std::optional<std::int64_t> example;
  double alpha = 1;
  /// With 0, the numbers of C are not read.
  double beta = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  /// By default single if all the inputs are, and otherwise double.
  std::optional<Precision> precision;
  /// Only this part of the result is wanted. An end of -1 is that of the whole result.
  Block part{{0, -1}, {0, -1}};
};

/// A problem's matrices, transposed and cut down to what its result needs.
struct Operands {
  Matrix a;
  Matrix b;
  std::optional<Matrix> c;
  Precision precision = Precision::float64;

  [[nodiscard]] Shape shape() const { return {a.rows(), b.columns(), a.columns()}; }
  /// Collective. Parses and checks what is left of any text.
  void prepare_all() const;
};

/// Collective. Reads only headers. Throws `InputError` if the shapes do not match, or if `output` cannot be
/// written. Of the files that are read, only an operand may be the output, and only of the whole result.
Operands open_operands(Workspace& workspace, const Problem& problem, const Output& output);

struct Outcome {
  /// Of a conversion, k is 0.
  Shape shape;
  Precision precision = Precision::float64;
  /// How many times over the busiest rank read its parts of A and B, rounded up.
  std::int64_t passes = 1;
  /// Wall time during which any task was reading or parsing, and formatting or writing, on the slowest rank.
  double read_seconds = 0;
  double write_seconds = 0;
  /// The share of the work that came from a checkpoint.
  double resumed_share = 0;
};

/// Both are collective, and leave an existing output as it was if they throw. `multiply` keeps a checkpoint
/// if the runtime's options name a folder for it.
Outcome multiply(Runtime& runtime, const Problem& problem, const Output& output);
Outcome convert(Runtime& runtime, const std::filesystem::path& input, const Output& output,
                std::optional<Precision> precision);

/// Collective. What any product does once its matrices are open. Of `problem` it uses only the factors.
Outcome multiply(Workspace& workspace, Operands operands, const Problem& problem, Sink& sink);

}  // namespace triga::gemm
