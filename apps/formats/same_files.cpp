#include "apps/formats/same_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "runtime/checksum.hpp"
#include "runtime/error.hpp"
#include "runtime/host_task.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/run_files.hpp"

namespace triga::formats {
namespace {

namespace fs = std::filesystem;

/// Stored checksums depend on this.
constexpr std::int64_t compared_bytes = 256 << 10;
constexpr std::int64_t task_bytes = 64 * compared_bytes;

std::vector<fs::path> files_in(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable)) return {path};
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(path, unreadable)) {
    if (entry.is_regular_file(unreadable) && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// The sum of the pieces' checksums, so that parts can be added in any order.
std::uint64_t checksum_of_part(const io::File& file, std::uint64_t seed, std::int64_t begin,
                               std::int64_t end) {
  std::vector<char> piece(compared_bytes);
  std::uint64_t sum = 0;
  for (std::int64_t offset = begin; offset < std::min(end, file.size()); offset += compared_bytes)
    sum += checksum(std::span(piece).first(file.read_at(offset, piece)), seed + offset);
  return sum;
}

struct Stamp {
  /// -1 if there is no such file.
  std::int64_t bytes = -1;
  std::uint64_t identity = 0;
};

Stamp stamp_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const std::array<std::int64_t, 3> facts{static_cast<std::int64_t>(status.st_ino), status.st_mtim.tv_sec,
                                          status.st_mtim.tv_nsec};
  return {status.st_size, checksum(std::span<const std::int64_t>(facts))};
}

/// Collective. The first rank whose value is not rank 0's, or 0.
int odd_rank(Ranks& ranks, std::uint64_t mine) {
  const auto all = ranks.from_each(mine);
  return static_cast<int>((std::ranges::find_if(all, [&](auto it) { return it != all[0]; }) - all.begin()) %
                          std::ssize(all));
}

/// Collective. The odd rank throws, so that the message names its host.
void require_alike(Ranks& ranks, std::uint64_t mine, const std::string& complaint) {
  const int odd = odd_rank(ranks, mine);
  ranks.together([&] {
    if (odd > 0 && odd == ranks.rank()) throw InputError(complaint + "; every rank must see the same files");
  });
}

void compare_copies(Ranks& ranks, const fs::path& path, const Stamp& stamp) {
  const std::string differs = path.string() + ": differs from the file that rank 0 has";
  const bool is_there = stamp.bytes >= 0;
  require_alike(
      ranks, is_there ? 1 : 0,
      path.string() + (is_there ? ": is missing on rank 0" : ": is missing here, though rank 0 has it"));
  require_alike(ranks, stamp.bytes, differs);
  if (odd_rank(ranks, stamp.identity) == 0) return;
  std::uint64_t content = 0;
  ranks.together([&] { content = checksum_of_part(io::File::open(path), 0, 0, stamp.bytes); });
  require_alike(ranks, content, differs);
}

}  // namespace

void require_same_files(Ranks& ranks, const std::vector<fs::path>& paths) {
  // Rank 0 has the outputs, and must know of an input that it will read late or never.
  ranks.together([&] { std::ranges::for_each(paths, io::note_input); });
  if (ranks.count() == 1 || ranks.is_simulated()) return;
  const auto unlike = [](const fs::path& path) {
    return path.string() + ": comes with other files than on rank 0, or one of the two lacks it";
  };
  require_alike(ranks, paths.size(), unlike(paths.empty() ? "the input" : paths[0]));
  for (const fs::path& path : paths) {
    const std::vector<fs::path> files = files_in(path);
    std::vector<Stamp> stamps(files.size());
    std::ranges::transform(files, stamps.begin(), stamp_of);
    if (odd_rank(ranks, checksum(std::span(stamps))) == 0) continue;
    require_alike(ranks, files.size(), unlike(path));
    for (std::size_t index = 0; index < files.size(); ++index)
      compare_copies(ranks, files[index], stamps[index]);
  }
}

std::uint64_t checksum_of_files(Runtime& runtime, const fs::path& path) {
  Ranks& ranks = runtime.ranks();
  std::atomic<std::uint64_t> sum = 0;
  submit_and_wait(runtime, [&] {
    std::int64_t tasks = 0;
    std::uint64_t seed = 0;
    for (const fs::path& file : files_in(path)) {
      const std::int64_t bytes = io::File::open(file).size();
      seed = checksum(std::span(&bytes, 1), seed);
      for (std::int64_t begin = 0; begin < bytes; begin += task_bytes) {
        if (tasks++ % ranks.count() != ranks.rank()) continue;
        submit_on_host(runtime, [&sum, file, seed, begin] {
          sum += checksum_of_part(io::File::open(file), seed, begin, begin + task_bytes);
        });
      }
    }
  });
  const auto sums = ranks.from_each(sum.load());
  return std::accumulate(sums.begin(), sums.end(), std::uint64_t{0});
}

}  // namespace triga::formats
