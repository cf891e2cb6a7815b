#include "apps/solve/factor_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "codelets/sparse/permutation.hpp"
#include "runtime/checksum.hpp"
#include "runtime/engine/memory_limit.hpp"
#include "runtime/fingerprint.hpp"
#include "runtime/sealed_file.hpp"
#include "runtime/support/partition.hpp"

namespace triga::solve {
namespace {

SealedFormat file_format() {
  return {"sparse factors", 1};
}

Fingerprint fingerprint_of(const SparseMatrix& matrix) {
  return Fingerprint()
      .add("number of rows", matrix.size)
      .add("number of entries", matrix.entries())
      .add_checksum("pattern", checksum(std::span(matrix.columns), checksum(std::span(matrix.row_starts))))
      .add_checksum("values", checksum(std::span(matrix.values)));
}

/// These three name the sections for both reading and writing, as `visit(name, field)`.
template <class AnyAnalysis, class Visit>
void visit_analysis(AnyAnalysis& it, Visit& visit) {
  visit("analysis method", it.method);
  visit("analysis ordering", it.ordering);
  visit("analysis rows", it.rows);
  visit("analysis columns", it.columns);
  visit("analysis interior", it.interior);
  visit("analysis row scales", it.scaling.rows);
  visit("analysis column scales", it.scaling.columns);
  visit("analysis pairs", it.pairs_with_next);
  visit("tree first pivots", it.tree.first_pivots);
  visit("tree border starts", it.tree.borders.starts);
  visit("tree borders", it.tree.borders.items);
  visit("tree parents", it.tree.parents);
  visit("tree child starts", it.tree.children.starts);
  visit("tree children", it.tree.children.items);
  visit("singletons leading", it.singletons.leading);
  visit("singletons trailing", it.singletons.trailing);
  visit("singletons columns", it.singletons.column_of_row);
  visit("singletons core", it.singletons.is_core_column);
}

template <class Visit>
void visit_setting(FactorSetting& it, Visit& visit) {
  visit("method", it.summary.method);
  visit("row scales", it.scaling.rows);
  visit("column scales", it.scaling.columns);
  visit("care", it.pivoting);  // The stored name.
  visit("is stale", it.is_stale);
  visit("nonzeros", it.summary.factor_nonzeros);
  visit("flops", it.summary.flops);
  visit("largest front", it.summary.largest_front);
  visit("delayed pivots", it.summary.delayed_pivots);
  visit("negative eigenvalues", it.summary.negative_eigenvalues);
}

template <class AnyFront, class Visit>
void visit_front(const std::string& name, AnyFront& it, Visit& visit) {
  visit(name + " number", it.front);
  visit(name + " rows", it.rows);
  visit(name + " columns", it.columns);
  visit(name + " cuts", it.cuts);
  visit(name + " steps", it.steps);
}

std::string subtree_name(std::size_t wave, std::size_t index) {
  return fmt::format("subtree {} {}", wave, index);
}

std::int64_t numbers_in(Method method, const SubtreeFactor::Front& front) {
  return stored_numbers(method, std::int64_t{front.pivots} + front.border, front.pivots);
}

template <class Work>
void together(const Executor& executor, const Work& work) {
  executor.runtime() != nullptr ? executor.runtime()->ranks().together(work) : work();
}

class Writer {
 public:
  Writer(const Executor& executor, const std::filesystem::path& path) : executor_(executor) {
    if (executor.rank() == 0) file_.emplace(path, file_format());
  }

  /// For what every rank has.
  template <class T>
  void operator()(const std::string& name, const T& value) {
    if (file_) file_->append_value(name, value);
  }
  template <class T>
  void operator()(const std::string& name, const std::vector<T>& values) {
    if (file_) file_->append(name, std::span(values));
  }
  void operator()(const std::string& name, const std::vector<bool>& flags) {
    (*this)(name, std::vector<char>(flags.begin(), flags.end()));
  }

  void write(const Factor& factor) {
    std::vector<std::int64_t> wave_sizes;
    for (const auto& wave : factor.waves) {
      for (std::size_t index = 0; index < wave.size(); ++index)
        write(subtree_name(wave_sizes.size(), index), wave[index]);
      wave_sizes.push_back(std::ssize(wave));
    }
    (*this)("waves", wave_sizes);
    (*this)("tiled fronts", std::ssize(factor.tiled));
    for (std::size_t index = 0; index < factor.tiled.size(); ++index)
      write(fmt::format("front {}", index), factor.tiled[index]);
    const View schur = factor.schur.contribution.view();
    const std::size_t count = schur.first != nullptr ? std::size_t{1} * schur.rows * schur.rows : 0;
    send("schur", factor.schur.rank, std::span<const double>(schur.first, count));
    // Only now has every rank vouched for what it sent.
    if (executor_.runtime() != nullptr) executor_.runtime()->ranks().check();
    if (file_) file_->commit();
  }

 private:
  /// Collective. The other ranks give no values.
  template <class T>
  void send(const std::string& name, int owner, std::span<const T> values) {
    if (file_) file_->append(name, values);
    if (owner == 0) return;
    constexpr std::size_t batch = (std::size_t{8} << 20) / sizeof(T);
    Ranks& ranks = executor_.runtime()->ranks();
    while (ranks.any(!values.empty())) {
      const std::vector<T> sent = ranks.gather(values.first(std::min(batch, values.size())));
      if (file_) file_->append(name, std::span(sent));
      values = values.subspan(std::min(batch, values.size()));
    }
  }

  template <class T>
  void send(const std::string& name, int owner, const std::vector<T>& values) {
    send(name, owner, std::span(values));
  }

  template <class T>
  void send(const std::string& name, int owner, const Buffer<T>& buffer) {
    if (owner != executor_.rank()) return send(name, owner, std::span<const T>());
    send(name, owner, HostView(read(buffer)).span());
  }

  void write(const std::string& name, const Factor::Subtree& subtree) {
    const auto& [rank, cost, factor] = subtree;
    (*this)(name + " cost", cost);
    send(name + " fronts", rank, factor.fronts);
    send(name + " rows", rank, factor.rows.unknowns);
    send(name + " row borders", rank, factor.rows.borders);
    send(name + " columns", rank, factor.columns.unknowns);
    send(name + " column borders", rank, factor.columns.borders);
    const std::size_t count =
        factor.fronts.empty() ? 0
                              : factor.fronts.back().offset + numbers_in(factor.method, factor.fronts.back());
    send(name + " values", rank, std::span<const double>(factor.values.get(), count));
  }

  void write(const std::string& name, const TiledFront& front) {
    visit_front(name, front, *this);
    for (std::size_t slot = 0; slot < front.tiles.size(); ++slot) {
      const Tile& tile = front.tiles[slot];
      if (tile.buffer.storage()) send(fmt::format("{} tile {}", name, slot), tile.owner, tile.buffer);
    }
    for (int k = 0; k < std::ssize(front.orders); ++k) {
      const int owner = front(k, k).owner;
      send(
          fmt::format("{} swaps {}", name, k), owner,
          owner == executor_.rank() ? swaps_for(HostView(read(front.orders[k])).span()) : std::vector<int>());
    }
    for (int k = 0; k < std::ssize(front.inverses); ++k)
      send(fmt::format("{} inverses {}", name, k), front(k, k).owner, front.inverses[k]);
  }

  const Executor& executor_;
  std::optional<SealedWriter> file_;
};

class Reader {
 public:
  Reader(const Executor& executor, const std::filesystem::path& path, Index size)
      : executor_(executor), name_(path.string()), file_(path, file_format()), size_(size) {}

  template <class T>
  void operator()(const std::string& name, T& value) const {
    value = file_.value<T>(name);
  }
  void operator()(const std::string& name, bool& flag) const { flag = file_.value<char>(name) != 0; }
  template <class T>
  void operator()(const std::string& name, std::vector<T>& values) const {
    values = file_.all<T>(name);
  }
  void operator()(const std::string& name, std::vector<bool>& flags) const {
    const auto bytes = file_.all<char>(name);
    flags.assign(bytes.begin(), bytes.end());
  }

  void refuse_others(const SparseMatrix& matrix, const Options& options) const {
    if (const auto difference = fingerprint_of(matrix).difference_of(Fingerprint(file_.text("matrix"))))
      throw InputError(fmt::format("{}: holds the factors of another matrix: {}", name_, *difference));
    if (file_.all<Index>("schur unknowns") != options.schur_unknowns)
      throw InputError(name_ + ": holds factors for other Schur unknowns");
    if (file_.value<char>("accepts ill-conditioned") != 0 && !options.accepts_ill_conditioned) {
      throw InputError(name_ +
                       ": was saved with ill-conditioned matrices accepted, and is loaded only in that way");
    }
  }

  FactorSetting read_setting(const SparseMatrix& matrix, const Options& options) {
    auto analysis = std::make_shared<Analysis>();
    FactorSetting setting{.analysis = analysis};
    visit_analysis(*analysis, *this);
    visit_setting(setting, *this);
    analysis->pattern = hash_of_pattern(matrix);
    method_ = setting.summary.method;
    require(method_ != Method::automatic && method_ <= Method::ldlt && analysis->ordering <= Ordering::metis);
    for (const auto* order : {&analysis->rows, &analysis->columns})
      require(std::ssize(*order) == size_ && are_below(*order, size_));
    require(std::ssize(setting.scaling.rows) == size_ && std::ssize(setting.scaling.columns) == size_);
    if (options.method != Method::automatic && options.method != method_) {
      throw InputError(
          fmt::format("{}: holds factors by {}, not {}", name_, name_of(method_), name_of(options.method)));
    }
    return setting;
  }

  Factor read_factor(std::size_t schur_size) {
    Factor factor{.nonzeros_by_rank = std::vector<std::int64_t>(executor_.ranks())};
    read_subtrees(factor);
    const auto tiled = file_.value<std::int64_t>("tiled fronts");
    if (tiled > 0) make_room_for_tiles();
    for (std::int64_t index = 0; index < tiled; ++index) {
      read_front(fmt::format("front {}", index), factor.tiled.emplace_back());
      count_tiles(factor.tiled.back(), factor);
    }
    factor.schur.contribution.size = static_cast<Index>(schur_size);
    if (tiled == 0 && executor_.rank() == 0)
      factor.schur.contribution.values = read_doubles("schur", schur_size * schur_size);
    return factor;
  }

 private:
  /// Checksums find damage. This only keeps a file that some other program made from leading outside arrays.
  void require(bool holds) const {
    if (!holds) throw DamagedFile(name_ + ": is damaged: its parts do not fit together");
  }

  static bool are_below(const std::vector<Index>& indices, std::int64_t end) {
    return std::ranges::all_of(indices, [&](Index index) { return index >= 0 && index < end; });
  }

  [[nodiscard]] std::shared_ptr<double> read_doubles(const std::string& name, std::size_t count) const {
    require(file_.bytes(name) / sizeof(double) == count);
    auto values = allocate_doubles(static_cast<std::int64_t>(count));
    file_.read(name, std::span(values.get(), count));
    return values;
  }

  void read_subtrees(Factor& factor) {
    ListScheduler ranks(std::vector<double>(executor_.ranks(), 1));
    for (const std::int64_t count : file_.all<std::int64_t>("waves")) {
      auto& wave = factor.waves.emplace_back();
      while (std::ssize(wave) < count) {
        const std::string name = subtree_name(factor.waves.size() - 1, wave.size());
        wave.push_back({ranks.assign(static_cast<double>(file_.bytes(name + " values"))),
                        file_.value<double>(name + " cost")});
      }
    }
    require_memory(ranks.loads()[executor_.rank()], name_ + ": the factor", executor_.runtime());
    std::int64_t nonzeros = 0;
    for (std::size_t wave = 0; wave < factor.waves.size(); ++wave) {
      for (std::size_t index = 0; index < factor.waves[wave].size(); ++index) {
        auto& [rank, cost, subtree] = factor.waves[wave][index];
        if (rank == executor_.rank()) subtree = read_subtree(subtree_name(wave, index));
        for (const auto& front : subtree.fronts)
          nonzeros += nonzeros_of_front(method_, front.pivots + front.border, front.pivots);
      }
    }
    factor.nonzeros_by_rank = executor_.all_gather(std::vector{nonzeros});
  }

  [[nodiscard]] SubtreeFactor read_subtree(const std::string& name) const {
    SubtreeFactor factor{
        .method = method_,
        .fronts = file_.all<SubtreeFactor::Front>(name + " fronts"),
        .rows = {file_.all<Index>(name + " rows"), file_.all<Index>(name + " row borders")},
        .columns = {file_.all<Index>(name + " columns"), file_.all<Index>(name + " column borders")}};
    std::int64_t numbers = 0;
    std::int64_t borders = 0;
    for (const auto& front : factor.fronts) {
      require(front.offset == numbers && front.pivots > 0 && front.pivots <= size_ - factor.pivots &&
              front.border >= 0 && front.border <= size_ - front.pivots);
      numbers += numbers_in(method_, front);
      borders += front.border;
      factor.pivots += front.pivots;
    }
    for (const auto* it : {&factor.inputs(Transpose::no), &factor.outputs(Transpose::no)}) {
      require(std::ssize(it->unknowns) >= factor.pivots && are_below(it->unknowns, size_) &&
              std::ssize(it->borders) == borders && are_below(it->borders, std::ssize(it->unknowns)));
    }
    factor.values = read_doubles(name + " values", numbers);
    return factor;
  }

  void make_room_for_tiles() const {
    if (executor_.runtime() == nullptr) throw InputError(name_ + ": has tiled fronts, which need a runtime");
    std::int64_t bytes = 0;
    for (const std::string& name : file_.sections())
      bytes += name.starts_with("front") ? file_.bytes(name) : 0;
    make_room(*executor_.runtime(), bytes / executor_.ranks());
  }

  template <class T>
  void fill(const std::string& name, int owner, const Buffer<T>& buffer) const {
    require(file_.bytes(name) == buffer.bytes());
    if (owner != executor_.rank()) return;
    const HostView values(write(buffer));
    file_.read(name, values.span());
    // The file has an order as swaps.
    if constexpr (std::is_same_v<T, Index>) {
      require(are_below({values.begin(), values.end()}, buffer.size()));
      std::ranges::copy(order_after(values.span()), values.begin());
    }
  }

  void read_front(const std::string& name, TiledFront& front) {
    Runtime& runtime = *executor_.runtime();
    front.method = method_;
    visit_front(name, front, *this);
    require(front.steps >= 0 && front.steps < std::ssize(front.cuts) && front.cuts[0] == 0 &&
            std::ranges::adjacent_find(front.cuts, std::greater_equal()) == front.cuts.end());
    for (const auto* unknowns : {&front.rows, &front.columns})
      require(std::ssize(*unknowns) == front.cuts.back() && are_below(*unknowns, size_));
    front.tiles.resize(std::size_t{1} * front.tile_count() * front.tile_count());
    for (int j = 0; j < front.tile_count(); ++j) {
      for (int i = front.top(j); i < front.tile_count(); ++i) {
        const std::string tile = fmt::format("{} tile {}", name, i + j * front.tile_count());
        // Of the contributions, only a Schur complement is left.
        if (std::min(i, j) >= front.steps && !file_.has(tile)) continue;
        last_owner_ = (last_owner_ + 1) % executor_.ranks();
        front(i, j) = dense::allocate_tile(runtime, front.extent(i), front.extent(j), last_owner_);
        fill(tile, last_owner_, front(i, j).buffer);
      }
    }
    for (int k = 0; k < front.steps && method_ != Method::cholesky; ++k) {
      const int owner = front(k, k).owner;
      fill(fmt::format("{} swaps {}", name, k), owner,
           front.orders.emplace_back(runtime.allocate_on<int>(owner, front.extent(k))));
      if (method_ == Method::lu) continue;
      fill(fmt::format("{} inverses {}", name, k), owner,
           front.inverses.emplace_back(runtime.allocate_on<double>(owner, 2 * front.extent(k))));
    }
  }

  const Executor& executor_;
  std::string name_;
  SealedReader file_;
  Index size_;
  Method method_ = Method::lu;
  int last_owner_ = 0;
};

}  // namespace

void check_factor_path(const std::filesystem::path& path) {
  SealedWriter::check(path, file_format());
}

void write_factor_file(const Executor& executor, const std::filesystem::path& path,
                       const SparseMatrix& matrix, const Options& options, FactorSetting setting,
                       const Factor& factor) {
  together(executor, [&] {
    Writer writer(executor, path);
    const std::string facts = fingerprint_of(matrix).text();
    writer("matrix", std::vector(facts.begin(), facts.end()));
    writer("schur unknowns", options.schur_unknowns);
    writer("accepts ill-conditioned", options.accepts_ill_conditioned);
    visit_analysis(*setting.analysis, writer);
    visit_setting(setting, writer);
    writer.write(factor);
  });
}

Factor read_factor_file(const Executor& executor, const std::filesystem::path& path,
                        const SparseMatrix& matrix, const Options& options, FactorSetting& setting) {
  Factor factor;
  together(executor, [&] {
    Reader reader(executor, path, matrix.size);
    reader.refuse_others(matrix, options);
    setting = reader.read_setting(matrix, options);
    factor = reader.read_factor(options.schur_unknowns.size());
  });
  setting.summary.ordering = setting.analysis->ordering;
  setting.summary.fronts = setting.analysis->tree.fronts();
  setting.summary.tiled_fronts = std::ssize(factor.tiled);
  setting.summary.nonzeros_by_rank = factor.nonzeros_by_rank;
  return factor;
}

}  // namespace triga::solve
