#include "apps/solve/decomposition/distributed_matrix.hpp"

#include "codelets/dense/vector.hpp"
#include "codelets/solve/row_product.hpp"

namespace triga::solve::decomposition {

DistributedMatrix::DistributedMatrix(Runtime& runtime, const SparseMatrix& matrix, const Layout& rows,
                                     const Layout& columns)
    : runtime_(runtime) {
  const auto entries_at = [&](std::int64_t slot) {
    const Index row = rows.item_at(slot);
    return row < 0 ? IndexRange{} : IndexRange{matrix.row_starts[row], matrix.row_starts[row + 1]};
  };
  std::vector<bool> needed(columns.tiling().size());
  for (auto slot = rows.tiling().share().begin; slot < rows.tiling().share().end; ++slot) {
    for (auto [entry, end] = entries_at(slot); entry < end; ++entry)
      needed[columns.slot_of(matrix.columns[entry])] = true;
  }
  const auto plan = std::make_shared<GatherPlan>(runtime, columns.tiling(), std::move(needed));
  input_.emplace(runtime, plan);

  const std::vector<Index> positions = plan->positions();
  for (const IndexRange tile : rows.tiling().tiles()) {
    std::vector<Index> starts{0};
    std::vector<Index> places;
    std::vector<double> values;
    for (auto slot = tile.begin; slot < tile.end; ++slot) {
      for (auto [entry, end] = entries_at(slot); entry < end; ++entry) {
        places.push_back(positions[columns.slot_of(matrix.columns[entry])]);
        values.push_back(matrix.values[entry]);
      }
      starts.push_back(static_cast<Index>(values.size()));
    }
    tiles_.push_back(
        {runtime.upload<Index>(starts), runtime.upload<Index>(places), runtime.upload<double>(values)});
  }
}

const Buffer<double>& DistributedMatrix::gather(const Vector& x) {
  const Vector& copy = input_->tiles_to_write();
  for (std::size_t i = 0; i < x.tile_count(); ++i)
    runtime_.submit(dense::vector_scale, write(copy[i]), 1.0, read(x[i]));
  return input_->gathered();
}

void DistributedMatrix::multiply(const Vector& y, const Vector& x) {
  const Buffer<double>& whole = gather(x);
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    const auto& [starts, columns, values] = tiles_[i];
    runtime_.submit(rows_multiply.over(divide_up(y[i].size(), staged_rows)), write(y[i]),
                    static_cast<Index>(y[i].size()), read(starts), read(columns), read(values), read(whole));
  }
}

void DistributedMatrix::accumulate(const Vector& y, double a, const Vector& x) {
  const Buffer<double>& whole = gather(x);
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    const auto& [starts, columns, values] = tiles_[i];
    if (values.size() == 0) continue;
    runtime_.submit(rows_accumulate.over(divide_up(y[i].size(), staged_rows)), update(y[i]),
                    static_cast<Index>(y[i].size()), a, read(starts), read(columns), read(values),
                    read(whole));
  }
}

}  // namespace triga::solve::decomposition
