#include "apps/formats/array_writer.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "runtime/all_reduce.hpp"
#include "runtime/comm/rank_communicator.hpp"
#include "runtime/engine/resident_memory.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/file.hpp"
#include "runtime/support/log.hpp"

namespace triga::formats {
namespace {

/// Less is sent to rank 0 sooner than every rank could open and sync the file.
constexpr std::int64_t least_shared_bytes = 1 << 20;
constexpr std::int64_t least_slab_bytes = 64 << 10;
constexpr std::int64_t bytes_of_write = 1 << 20;

/// AFS, and object stores under FUSE, keep only the version of the host that closes a file last.
bool merges_writes_of_hosts(const io::File& file) {
  struct statfs system {};
  return ::fstatfs(file.descriptor(), &system) == 0 && system.f_type != FUSE_SUPER_MAGIC &&
         system.f_type != AFS_SUPER_MAGIC && system.f_type != AFS_FS_MAGIC;
}

/// An NFS client writes a whole page if it has that in its cache, or takes it to lie beyond the end, and so
/// would undo what a neighbour has written there. For the same reason the file is not open for reading.
void prepare_to_share(const io::File& file, std::int64_t end) {
  if (file.size() < end && ::ftruncate(file.descriptor(), end) != 0)
    throw Error(io::cannot_write(file.name(), io::last_system_error()));
  file.sync();
  ::posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
}

std::string text_from_first(Ranks& ranks, const std::string& mine) {
  const auto letters = list_from_first(ranks, std::vector(mine.begin(), mine.end()));
  return {letters.begin(), letters.end()};
}

/// Two-phase writing, as in MPI-IO. A rank's share would be many short runs of the file, so the ranks that
/// have the same planes trade their cells, and each writes whole slabs.
class ArrayWriter {
 public:
  ArrayWriter(Runtime& runtime, const std::optional<io::OutputFile>& output, std::int64_t bytes,
              std::int64_t end)
      : runtime_(runtime), ranks_(runtime.ranks()) {
    const bool may_share = ranks_.count() > 1 && bytes >= least_shared_bytes;
    std::string path;
    if (output) {
      file_ = io::File::open_to_write(output->temporary(), O_WRONLY, output->path().string());
      if (may_share && merges_writes_of_hosts(*file_)) {
        prepare_to_share(*file_, end);
        path = std::filesystem::absolute(output->temporary());
      }
    }
    if (may_share) join(text_from_first(ranks_, path));
    const std::int64_t wanted = std::min<std::int64_t>(resources_of(runtime).workers, 128) << 21;
    round_bytes_ =
        min_over(ranks_, std::max(least_slab_bytes, std::min(wanted, runtime.memory_budget() / 32)));
  }

  /// Returns this rank's term of the CRC. That of the array is the exclusive or of all.
  std::uint32_t write(const PlacedArray& placed) {
    const Plan plan = placed.array.share_of ? plan_for_shares(placed.array) : plan_for_any(placed.array);
    checksum_ = 0;
    for (std::size_t number = 0;; ++number) {
      const Box round = number < plan.rounds.size() ? plan.rounds[number] : Box{};
      const Box own = overlap(round, plan.own);
      make_cells(runtime_, placed.array, own, room_for(own.size() * placed.array.cell_bytes));
      if (!ranks_.any(!round.empty())) return checksum_;
      if (!round.empty()) write_round(placed, plan, round, {own, staged_.get()});
    }
  }

  /// A network file system sends the last bytes, and reports a full disk, only now.
  void finish() const {
    if (is_shared_) file_->sync();
  }

 private:
  struct Holder {
    int rank;
    Box share;
  };

  /// Of this rank, and those that it trades with.
  struct Plan {
    /// Each is a stretch of the file.
    std::vector<Box> rounds;
    Box own;
    std::vector<Holder> holders;
    std::vector<int> writers;
  };

  struct Slab {
    Box box;
    std::vector<DenseCells> parts;
  };

  /// The name is random, so a rank that finds it has the same file.
  void join(const std::string& path) {
    const std::string name = text_from_first(ranks_, file_ ? file_->name() : "");
    try {
      if (!file_ && !path.empty()) file_ = io::File::open_to_write(path, O_WRONLY, name);
    } catch (const Error& failure) {
      log::info("{}, on rank {}, so rank 0 writes for all", failure.what(), ranks_.rank());
    }
    is_shared_ = !ranks_.any(!file_);
  }

  [[nodiscard]] Plan plan_for_shares(const DistributedArray& array) const {
    Plan plan{.own = array.share_of(ranks_.rank())};
    if (is_shared_ && plan.own.empty()) return plan;
    Box band = Box::of(array.shape);
    if (is_shared_) band[0] = plan.own[0];
    for (int rank = 0; rank < ranks_.count(); ++rank) {
      const Box share = array.share_of(rank);
      if (overlap(share, band).empty()) continue;
      plan.holders.push_back({rank, share});
      if (is_shared_) plan.writers.push_back(rank);
    }
    if (!is_shared_) plan.writers = {0};
    plan.rounds = pieces_of(band, round_bytes_ * std::ssize(plan.writers) / array.cell_bytes);
    return plan;
  }

  [[nodiscard]] Plan plan_for_any(const DistributedArray& array) const {
    const Box whole = Box::of(array.shape);
    const int rank = ranks_.rank();
    const int writers = is_shared_ ? ranks_.count() : 1;
    Plan plan{.own = whole, .holders = {{rank, whole}}, .writers = {rank}};
    const std::vector<Box> slabs = slabs_for(whole, writers, array.cell_bytes);
    for (auto slab = static_cast<std::size_t>(rank); rank < writers && slab < slabs.size(); slab += writers)
      plan.rounds.push_back(slabs[slab]);
    return plan;
  }

  [[nodiscard]] std::vector<Box> slabs_for(const Box& box, std::int64_t writers,
                                           std::int64_t cell_bytes) const {
    return pieces_of(box, std::clamp(divide_up(box.size(), writers), least_slab_bytes / cell_bytes,
                                     round_bytes_ / cell_bytes));
  }

  /// The workers touch it first.
  std::byte* room_for(std::int64_t bytes) {
    if (bytes > staged_bytes_) {
      staged_.reset();
      staged_ = detail::allocate_resident(bytes);
      staged_bytes_ = bytes;
    }
    return staged_.get();
  }

  /// Those of `cells` in a stretch of the file, which follow one another there too.
  static DenseCells part_in(const Box& stretch, const DenseCells& cells, std::int64_t cell_bytes) {
    const Box part = overlap(stretch, cells.box);
    return {part, part.empty() ? nullptr : cells.bytes + Layout::dense(cells.box)(part.first()) * cell_bytes};
  }

  void write_round(const PlacedArray& placed, const Plan& plan, const Box& round, const DenseCells& own) {
    const std::int64_t cell_bytes = placed.array.cell_bytes;
    std::vector<detail::RankCommunicator::Parcel> outgoing;
    std::vector<int> sources;
    std::vector<Slab> slabs;
    std::size_t turn = 0;
    for (const Box& box : slabs_for(round, std::ssize(plan.writers), cell_bytes)) {
      const int writer = plan.writers[turn++ % plan.writers.size()];
      const DenseCells part = part_in(box, own, cell_bytes);
      if (writer != ranks_.rank()) {
        const auto bytes = static_cast<std::size_t>(part.box.size() * cell_bytes);
        if (bytes > 0) outgoing.push_back({writer, {reinterpret_cast<const char*>(part.bytes), bytes}});
        continue;
      }
      Slab& slab = slabs.emplace_back(Slab{box});
      for (const auto& [rank, share] : plan.holders) {
        if (overlap(box, share).empty()) continue;
        slab.parts.push_back(rank == writer ? part : DenseCells{overlap(box, share)});
        if (rank != writer) sources.push_back(rank);
      }
    }
    const std::vector<std::string> received = ranks_.communicator().trade(outgoing, sources);
    auto next = received.begin();
    HostBatch::run(runtime_, [&](HostBatch& batch) {
      for (Slab& slab : slabs) {
        for (DenseCells& part : slab.parts) {
          if (part.bytes == nullptr) part.bytes = reinterpret_cast<const std::byte*>(next++->data());
        }
        for (const Box& piece : pieces_of(slab.box, bytes_of_write / cell_bytes))
          batch.submit([this, &placed, &slab, piece] { write_piece(placed, slab, piece); });
      }
    });
  }

  void write_piece(const PlacedArray& placed, const Slab& slab, const Box& piece) {
    const std::int64_t cell_bytes = placed.array.cell_bytes;
    const std::int64_t size = piece.size() * cell_bytes;
    std::vector<std::byte> joined(slab.parts.size() > 1 ? size : 0);
    const std::byte* bytes = joined.data();
    if (joined.empty()) {
      bytes = part_in(piece, slab.parts.front(), cell_bytes).bytes;
    } else {
      for (const DenseCells& part : slab.parts) copy_into(piece, joined.data(), part, cell_bytes);
    }
    const std::int64_t start = Layout::dense(Box::of(placed.array.shape))(piece.first()) * cell_bytes;
    const std::span letters(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size));
    checksum_ ^= static_cast<std::uint32_t>(crc32_combine(libdeflate_crc32(0, letters.data(), letters.size()),
                                                          0, placed.array.bytes() - start - size));
    file_->write_at(placed.offset + start, letters);
    if (size >= least_slab_bytes) file_->start_sync(placed.offset + start, size);
  }

  Runtime& runtime_;
  Ranks& ranks_;
  std::optional<io::File> file_;
  bool is_shared_ = false;
  /// What a rank writes in a round.
  std::int64_t round_bytes_ = 0;
  std::shared_ptr<std::byte> staged_;
  std::int64_t staged_bytes_ = 0;
  std::atomic<std::uint32_t> checksum_ = 0;
};

}  // namespace

std::vector<std::uint32_t> write_arrays(Runtime& runtime, const std::optional<io::OutputFile>& output,
                                        std::span<const PlacedArray> arrays) {
  std::int64_t bytes = 0;
  std::int64_t end = 0;
  for (const auto& [array, offset] : arrays) {
    bytes += array.bytes();
    end = std::max(end, offset + array.bytes());
  }
  std::vector<std::uint32_t> checksums;
  runtime.ranks().together([&] {
    ArrayWriter writer(runtime, output, bytes, end);
    for (const PlacedArray& placed : arrays) checksums.push_back(writer.write(placed));
    writer.finish();
  });
  return all_reduce_each(runtime.ranks(), std::move(checksums), std::bit_xor{});
}

}  // namespace triga::formats
