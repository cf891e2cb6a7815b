#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "apps/gemm/block.hpp"
#include "runtime/buffer.hpp"
#include "runtime/error.hpp"

namespace triga::gemm {

/// The value is the size of a number in bytes.
enum class Precision : std::uint8_t { float32 = 4, float64 = 8 };

constexpr std::int64_t bytes_of(Precision precision) {
  return static_cast<std::int64_t>(precision);
}

/// A stored matrix from which tasks read blocks, side by side. Whole columns are the cheapest to read.
class Source {
 public:
  virtual ~Source() = default;

  /// Returns once `block` can be read. Text is parsed as far as that takes.
  virtual void prepare(const Block& /*block*/) {}
  /// Collective. Parses and checks what is left. On several ranks it must come before anything else.
  virtual void prepare_all() {}

  virtual void read(const Panel<double>& panel) const = 0;
  virtual void read(const Panel<float>& panel) const = 0;
};

/// A `Source` whose class `Reader` has one function template, `read_as`, for both precisions.
template <class Reader>
class SourceOf : public Source {
 public:
  void read(const Panel<double>& panel) const final { static_cast<const Reader*>(this)->read_as(panel); }
  void read(const Panel<float>& panel) const final { static_cast<const Reader*>(this)->read_as(panel); }

 private:
  SourceOf() = default;
  friend Reader;
};

/// A source, or its transpose, or a block of either.
struct Matrix {
  std::string name;
  std::shared_ptr<Source> source;
  Precision precision = Precision::float64;
  /// In the source's own indices.
  Block window;
  bool is_transposed = false;
  bool is_text = false;

  [[nodiscard]] std::int64_t rows() const { return (is_transposed ? window.columns : window.rows).size(); }
  [[nodiscard]] std::int64_t columns() const { return (is_transposed ? window.rows : window.columns).size(); }
  [[nodiscard]] Block whole() const { return {{0, rows()}, {0, columns()}}; }

  [[nodiscard]] Matrix transposed(bool whether = true) const {
    Matrix result = *this;
    result.is_transposed ^= whether;
    return result;
  }
  [[nodiscard]] Matrix part(const Block& block) const {
    Matrix result = *this;
    result.window = in_source(block);
    return result;
  }
  [[nodiscard]] Block in_source(const Block& block) const {
    return (is_transposed ? block.transposed() : block).shifted(window.rows.begin, window.columns.begin);
  }
  template <class T>
  void read(const Panel<T>& panel) const {
    source->read(
        (is_transposed ? panel.transposed() : panel).shifted(window.rows.begin, window.columns.begin));
  }
};

/// A matrix on its way to a file, which appears only when it is complete.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Whether it is to be given the transpose, as a file that goes row by row is.
  [[nodiscard]] virtual bool takes_transpose() const = 0;
  /// Called by tasks, side by side. The numbers lie column by column.
  virtual void write(const Block& block, std::span<const char> numbers) const = 0;
  /// Gives back what this rank has written, for a checkpoint. Any thread may call it before `commit`.
  virtual void read(const Block& /*block*/, std::span<char> /*numbers*/) const {
    throw Error("this output cannot be read back for a checkpoint");
  }
  /// On one rank: every column before `end` is complete once the tasks that use `written` have run.
  virtual void complete_columns(std::int64_t /*end*/, const Buffer<char>& /*written*/) {}
  /// Collective, when every task has run.
  virtual void commit() = 0;
};

}  // namespace triga::gemm
