#pragma once

#include <optional>
#include <utility>

#include "apps/formats/numpy/number_array.hpp"
#include "apps/solve/factorisation.hpp"

namespace triga::python {

/// A factorisation that can outlast its runtime. It keeps the matrix and the analysis, and factors again on
/// the next one.
class Factors {
 public:
  explicit Factors(solve::Options options) : options_(std::move(options)) {}

  /// Takes compressed rows. The analysis stays if the pattern does.
  void assign(formats::NumberArray starts, formats::NumberArray columns, formats::NumberArray values) {
    solve::SparseMatrix next{.size = static_cast<solve::Index>(starts.size() - 1)};
    read_all(starts, next.row_starts);
    read_all(columns, next.columns);
    read_all(values, next.values);
    solve::validate(next);
    const solve::SparseMatrix& last = factors_ ? factors_->matrix() : matrix_;
    const bool is_alike = next.row_starts == last.row_starts && next.columns == last.columns;
    discard();
    if (!is_alike) analysis_.reset();
    matrix_ = std::move(next);
  }

  /// In place of factoring what was assigned.
  void load(Runtime& runtime, const std::filesystem::path& path) {
    analysis_ = factors_.emplace(solve::Factorisation::load(runtime, path, matrix_, options_)).analysis();
    matrix_ = {};
  }

  template <class Work>
  auto use(Runtime& runtime, Work work) {
    if (!factors_) {
      analysis_ = factors_.emplace(runtime, matrix_, options_, analysis_).analysis();
      matrix_ = {};
    }
    try {
      return work(*factors_);
    } catch (const InputError&) {
      throw;
    } catch (...) {
      // It may have been factoring again, with more care.
      release();
      throw;
    }
  }

  [[nodiscard]] bool is_resident() const { return factors_.has_value(); }

  /// Lets go of the runtime.
  void release() {
    if (factors_) matrix_ = factors_->matrix();
    discard();
  }

  /// The same, if the matrix is not needed either.
  void discard() { factors_.reset(); }

 private:
  template <class T>
  static void read_all(formats::NumberArray& array, std::vector<T>& values) {
    values.resize(array.size());
    array.read(0, std::span(values));
  }

  solve::Options options_;
  /// Empty while `factors_` holds it.
  solve::SparseMatrix matrix_;
  std::shared_ptr<const solve::Analysis> analysis_;
  std::optional<solve::Factorisation> factors_;
};

}  // namespace triga::python
