#include "apps/gemm/arrays.hpp"
#include "tools/python/workers.hpp"

namespace triga::python {
namespace {

void multiply(Workers& workers, const py::array& a, const py::array& b, const std::optional<py::array>& c,
              double alpha, double beta, py::array out) {
  gemm::Operands operands{.a = gemm::view_matrix(view("a", a)),
                          .b = gemm::view_matrix(view("b", b)),
                          .precision = static_cast<gemm::Precision>(out.itemsize())};
  if (c) operands.c = gemm::view_matrix(view("c", *c));
  const std::span result(static_cast<char*>(out.mutable_data()), out.nbytes());
  Runtime& runtime = workers.ready();
  const bool fortran_order = (out.flags() & py::array::c_style) == 0;
  compute([&] { gemm::multiply_into(runtime, std::move(operands), alpha, beta, result, fortran_order); });
}

}  // namespace

void bind_gemm(py::class_<Workers>& workers) {
  workers.def("multiply", multiply);
}

}  // namespace triga::python
