#include "apps/gemm/checkpoint/saved_product.hpp"

#include <fmt/core.h>

#include <cinttypes>
#include <cstdio>

#include "apps/formats/same_files.hpp"
#include "apps/gemm/files/work_file.hpp"
#include "apps/gemm/range.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/support/log.hpp"

namespace triga::gemm {
namespace {

namespace fs = std::filesystem;

std::string name_of_part(std::uint32_t run, int rank, std::int64_t serial) {
  return fmt::format("gemm-{:08x}-{}-{:06}.ckpt", run, rank, serial);
}

bool is_name_of_part(const std::string& name) {
  std::uint32_t run = 0;
  int rank = 0;
  std::int64_t serial = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out an overflow
  return std::sscanf(name.c_str(), "gemm-%8" SCNx32 "-%9d-%15" SCNd64, &run, &rank, &serial) == 3 &&
         name == name_of_part(run, rank, serial);
}

/// Finished or not. Both the name and the content must be right: the folder may hold the user's files, and
/// copies of parts.
bool is_part(const fs::path& path) {
  return is_name_of_part(std::string(finished_name(path.filename().native()))) && is_part_file(path);
}

/// Collective. Names of files and the form of the output are no part of it.
Fingerprint fingerprint_of(Runtime& runtime, const Problem& problem, const Operands& operands) {
  const auto range = [](IndexRange it) {
    return fmt::format("{}:{}", it.begin, it.end < 0 ? "" : std::to_string(it.end));
  };
  Fingerprint facts;
  facts.add("alpha", problem.alpha)
      .add("beta", operands.c ? problem.beta : 0)
      .add("transposing of A", problem.transpose_a)
      .add("transposing of B", problem.transpose_b)
      .add("precision", operands.precision == Precision::float32 ? "single" : "double")
      .add("range of rows", range(problem.part.rows))
      .add("range of columns", range(problem.part.columns));
  if (problem.example) {
    facts.add("example size", *problem.example);
  } else {
    const std::uint64_t a = formats::checksum_of_files(runtime, problem.a);
    facts.add_checksum("content of A", a)
        .add_checksum("content of B",
                      problem.b == problem.a ? a : formats::checksum_of_files(runtime, problem.b));
  }
  if (operands.c && problem.c)
    facts.add_checksum("content of C", formats::checksum_of_files(runtime, *problem.c));
  return facts;
}

}  // namespace

SavedProduct::SavedProduct(Workspace& workspace, const Problem& problem, const Operands& operands,
                           bool is_transposed)
    : ranks_(workspace.runtime.ranks()),
      directory_(workspace.resources.checkpoint.value(), ranks_),
      product_{.precision = operands.precision,
               .is_transposed = is_transposed,
               .whole = {operands.a.whole().rows, operands.b.whole().columns},
               .terms = operands.a.columns(),
               .holds_factors = operands.precision == Precision::float64 ||
                                (holds<float>(problem.alpha) && holds<float>(problem.beta))} {
  const BusyClock::Interval busy(workspace.reading);
  product_.fingerprint = fingerprint_of(workspace.runtime, problem, operands);
  load();
  double unsaved = 0;
  for (const auto& [block, terms] : regions_)
    unsaved += terms < product_.terms ? static_cast<double>(block.size()) : 0;
  ranks_.together([&] {
    if (ranks_.rank() == 0)
      require_disk(directory_.path(), unsaved * static_cast<double>(bytes_of(product_.precision)),
                   "the checkpoint");
  });
}

void SavedProduct::load() {
  const std::vector<std::string> names = directory_.agree_on([&] {
    std::vector<std::string> parts;
    for (const std::string& name : directory_.names()) {
      const fs::path path = directory_.path() / name;
      if (name.starts_with("checkpoint-") && name.ends_with(".manifest") && sealed_kind_of(path))
        refuse_other_problem(directory_.path(), "it is not of a product");
      if (!is_part(path)) continue;
      if (finished_name(name) == name) {
        parts.push_back(name);
      } else {
        directory_.remove(name);
      }
    }
    return parts;
  });
  for (const std::string& name : names) files_.push_back(directory_.path() / name);
  // One rank reads the first file before the others start, so that another problem is refused at once.
  for (const IndexRange round : {IndexRange{0, 1}, IndexRange{1, std::ssize(files_)}}) {
    ranks_.together([&] {
      for (auto file = round.begin + ranks_.rank(); file < std::min(round.end, std::ssize(files_));
           file += ranks_.count())
        std::ranges::copy(inspect_part(files_[file], file, product_), std::back_inserter(saved_));
    });
  }
  saved_ = ranks_.all_gather(std::span<const SavedRegion>(saved_));

  std::vector<Region> known(saved_.size());
  std::ranges::transform(saved_, known.begin(), &SavedRegion::region);
  regions_ = cover(product_.whole, known);
  std::erase_if(saved_, [&](const SavedRegion& it) {
    return std::ranges::none_of(regions_, [&](const Region& region) {
      return region.terms == it.region.terms && !region.block.overlap(it.region.block).empty();
    });
  });
  std::vector<bool> is_used(files_.size());
  for (const SavedRegion& it : saved_) is_used[it.file] = true;
  for (std::size_t file = 0; ranks_.rank() == 0 && file < files_.size(); ++file) {
    if (!is_used[file]) directory_.remove(names[file]);
  }
  if (!saved_.empty() && ranks_.rank() == 0)
    log::info("going on from {}, with {:.1f}% done", directory_.path().string(), 100 * share_done());
}

double SavedProduct::share_done() const {
  double share = 0;
  for (const auto& [block, terms] : regions_) {
    if (terms == Region::untouched) continue;
    share += static_cast<double>(block.size()) / static_cast<double>(product_.whole.size()) *
             (terms == product_.terms ? 1 : static_cast<double>(terms) / static_cast<double>(product_.terms));
  }
  return std::min(share, 1.0);
}

std::vector<Region> SavedProduct::regions_for(const Block& share) const {
  if (saved_.empty()) return share.empty() ? std::vector<Region>() : std::vector<Region>{{share}};
  return regions_of_rank(regions_, product_.terms, ranks_.from_each(static_cast<double>(share.size())),
                         ranks_.rank());
}

Matrix SavedProduct::saved(std::int64_t terms) const {
  std::vector<SavedRegion> regions;
  std::ranges::copy_if(saved_, std::back_inserter(regions),
                       [&](const SavedRegion& it) { return it.region.terms == terms; });
  return saved_matrix(files_, std::move(regions), product_);
}

fs::path SavedProduct::file_name(std::int64_t serial) const {
  return directory_.path() / name_of_part(directory_.token(), ranks_.rank(), serial);
}

void SavedProduct::clear() const {
  if (ranks_.rank() > 0) return;
  for (const std::string& name : directory_.names()) {
    if (is_part(directory_.path() / name)) directory_.remove(name);
  }
}

}  // namespace triga::gemm
