#pragma once

#include <mutex>

#include "apps/gemm/range.hpp"
#include "apps/gemm/workspace.hpp"
#include "runtime/host_task.hpp"

namespace triga::gemm {

/// Submits the tasks that move tiles between files and buffers.
class Transfers {
 public:
  Transfers(Workspace& workspace, Sink& sink, std::string label)
      : workspace_(workspace),
        sink_(sink),
        written_(make_token(workspace.runtime)),
        progress_(workspace.runtime.progress(std::move(label))) {}

  /// Submission runs far ahead, so the share of the work is shown only when the next tile is read.
  void set_progress(double fraction) { submitted_ = (part_ + fraction) / parts_; }
  /// Later fractions are of this one of several parts.
  void begin_part(std::size_t part, std::size_t parts) {
    part_ = static_cast<double>(part);
    parts_ = static_cast<double>(parts);
  }

  template <class T>
  void load(const Matrix& matrix, const Block& tile, bool by_rows, const Buffer<T>& buffer) {
    matrix.source->prepare(matrix.in_source(tile));
    const auto read_tile = [this, &matrix, tile, by_rows, fraction = submitted_](std::span<T> numbers) {
      show(fraction);
      const BusyClock::Interval busy(workspace_.reading);
      matrix.read((by_rows ? Panel<T>::by_rows : Panel<T>::by_columns)(tile, numbers.data()));
      if constexpr (std::is_same_v<T, float>) underflow_.add(matrix, tile, numbers.first(tile.size()));
    };
    submit_on_host(workspace_.runtime, read_tile, write(buffer));
  }

  /// If the tile is a product of `operands`, it is checked for overflow.
  template <class T>
  void store(const Block& tile, const Buffer<T>& buffer, const Operands* operands = nullptr) {
    const auto write_tile = [this, tile, operands](std::span<const T> numbers, auto) {
      const BusyClock::Interval busy(workspace_.writing);
      if (operands != nullptr) refuse_overflow(*operands, tile, numbers.first(tile.size()));
      sink_.write(tile, {reinterpret_cast<const char*>(numbers.data()), tile.size() * sizeof(T)});
    };
    submit_on_host(workspace_.runtime, write_tile, read(buffer), read(written_));
  }

  /// This rank has submitted the storing of all that it has in the columns before `end`.
  void complete_columns(std::int64_t end) {
    if (workspace_.runtime.ranks().count() == 1) sink_.complete_columns(end, written_);
  }

  /// Collective, when every task has run. Throws `InputError` if a matrix was too small for the precision.
  void check_loads() const { underflow_.finish(workspace_.runtime.ranks()); }

 private:
  void show(double fraction) {
    const std::scoped_lock lock(mutex_);
    progress_.update(shown_ = std::max(shown_, fraction));
  }

  Workspace& workspace_;
  Sink& sink_;
  Token written_;
  UnderflowCheck underflow_;
  double part_ = 0;
  double parts_ = 1;
  double submitted_ = 0;
  std::mutex mutex_;
  Progress progress_;
  double shown_ = 0;
};

}  // namespace triga::gemm
