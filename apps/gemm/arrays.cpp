#include "apps/gemm/arrays.hpp"

#include <cstring>

#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "runtime/error.hpp"

namespace triga::gemm {
namespace {

class MemorySink final : public Sink {
 public:
  MemorySink(std::span<char> memory, const Shape& shape, bool is_by_rows)
      : memory_(memory), line_length_(is_by_rows ? shape.n : shape.m), is_by_rows_(is_by_rows) {}

  [[nodiscard]] bool takes_transpose() const override { return is_by_rows_; }

  void write(const Block& block, std::span<const char> numbers) const override {
    const std::int64_t width = std::ssize(numbers) / block.size();
    for_each_run(block, line_length_, block.rows.size(),
                 [&](std::int64_t first, std::int64_t offset, std::int64_t count) {
                   std::memcpy(&memory_[first * width], &numbers[offset * width], count * width);
                 });
  }

  void commit() override {}

 private:
  std::span<char> memory_;
  std::int64_t line_length_;
  bool is_by_rows_;
};

}  // namespace

Matrix view_matrix(const formats::MemoryArray& array) {
  if (array.shape.size() != 2) throw InputError(array.name + ": a matrix has two axes");
  return matrix_of(formats::open_bytes(array), 0, formats::open_array(array));
}

Outcome multiply_into(Runtime& runtime, Operands operands, double alpha, double beta, std::span<char> result,
                      bool fortran_order) {
  const Shape shape = operands.shape();
  if (operands.b.rows() != shape.k ||
      std::ssize(result) != shape.m * shape.n * bytes_of(operands.precision) ||
      (operands.c && (operands.c->rows() != shape.m || operands.c->columns() != shape.n))) {
    throw InputError("the shapes of the matrices and of the result do not match");
  }
  if (beta == 0) operands.c.reset();
  Workspace workspace(runtime, {});
  MemorySink sink(result, shape, !fortran_order);
  return multiply(workspace, std::move(operands), {.alpha = alpha, .beta = beta}, sink);
}

}  // namespace triga::gemm
