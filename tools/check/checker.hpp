#pragma once

#include <fmt/core.h>

#include <cstring>
#include <functional>
#include <random>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/runtime.hpp"

namespace triga::check {

/// Runs kernels as tasks, and compares every bit that they write with what their CPU loop writes.
class Checker {
 public:
  explicit Checker(Runtime& runtime) : runtime_(runtime) {}

  /// Give a vector for each buffer; of one that is only written, only the size counts.
  template <class... Parameters, class... Values>
  void compare(const Kernel<Parameters...>& kernel, std::int32_t items, Values... values) {
    Trial trial;
    (add<typename detail::Given<Parameters>::Type>(trial, values), ...);
    runtime_.submit(*kernel.codelet, items, trial.operands);
    kernel.codelet->cpu({items, trial.on_host}, {});
    report(kernel.codelet->name,
           std::ranges::all_of(trial.comparisons, [](const auto& same) { return same(); }));
  }

  void report(std::string_view codelet, bool same, std::string_view agreement = "same bits") {
    fmt::print("{:<20} {}\n", codelet, same ? agreement : "DIFFERS");
    all_same_ &= same;
  }

  /// A comparison that did not run is a failure.
  void report_not_run(std::string_view codelets, std::string_view cause) {
    fmt::print("{:<20} NOT RUN: {}\n", codelets, cause);
    all_same_ = false;
  }

  std::vector<double> reals(std::size_t count) {
    std::vector<double> numbers(count);
    for (double& number : numbers) number = std::uniform_real_distribution(-1.0, 1.0)(random_);
    return numbers;
  }

  /// From 0 up to, but not including, `bound`.
  std::vector<std::int32_t> integers(std::size_t count, std::int32_t bound) {
    std::vector<std::int32_t> numbers(count);
    for (std::int32_t& number : numbers) number = std::uniform_int_distribution(0, bound - 1)(random_);
    return numbers;
  }

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] bool all_same() const { return all_same_; }

 private:
  struct Trial {
    std::vector<Operand> operands;
    std::vector<Argument> on_host;
    std::vector<std::function<bool()>> comparisons;
  };

  template <class Scalar, class Value>
    requires std::is_arithmetic_v<Value>
  void add(Trial& trial, Value value) {
    trial.on_host.push_back(trial.operands.emplace_back(static_cast<Scalar>(value)).argument);
  }

  template <class Use, class T>
  void add(Trial& trial, std::vector<T>& values) {
    const Buffer<T> buffer = runtime_.upload<T>(values);
    trial.on_host.push_back(trial.operands.emplace_back(Use{buffer}).argument);
    trial.on_host.back().bits = reinterpret_cast<std::uintptr_t>(values.data());
    trial.comparisons.emplace_back([buffer, &values] {
      return std::memcmp(HostView(read(buffer)).span().data(), values.data(), values.size() * sizeof(T)) == 0;
    });
  }

  Runtime& runtime_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must be repeatable
  bool all_same_ = true;
};

void check_advect_codelets(Checker& checker);
void check_dense_codelets(Checker& checker);
void check_front_codelets(Checker& checker);
/// These call the vendors' libraries.
void check_tile_codelets(Checker& checker);
/// It comes last, because the runtime takes no more tasks once a vendor's library is found missing.
void check_gemm_codelets(Checker& checker);
void check_hydro_codelets(Checker& checker);
void check_mdp_codelets(Checker& checker);
void check_poisson_codelets(Checker& checker);

}  // namespace triga::check
