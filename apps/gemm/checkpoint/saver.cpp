#include "apps/gemm/checkpoint/saver.hpp"

#include <chrono>
#include <cstring>

#include "runtime/host_task.hpp"

namespace triga::gemm {
namespace {

constexpr double usual_bytes_per_second = 1e9;

struct GivenUp {};

}  // namespace

struct Saver::Sums {
  Sums(std::filesystem::path name, const Product& product, const std::vector<Region>& regions)
      : path(std::move(name)), writer(path, product, regions), left(regions.size()) {}

  std::filesystem::path path;
  PartWriter writer;
  std::atomic<std::size_t> left;
  std::atomic<double> task_seconds = 0;
};

Saver::Saver(Workspace& workspace, const SavedProduct& saved, Sink& sink)
    : workspace_(workspace), saved_(saved), sink_(sink), policy_(workspace.runtime), thread_([this] {
        work();
      }) {
  // A rank that halted, even one with nothing to compute, would make the others skip their saving.
  if (workspace.runtime.ranks().count() > 1) policy_.defer_stop();
}

Saver::~Saver() {
  close(false);
}

void Saver::enter(const Region& region) {
  // The last region's buffers must go first.
  policy_.limit_backlog(0);
  region_ = region;
}

void Saver::write(const Block& block, std::span<const char> numbers) const {
  sink_.write(block, numbers);
  if (region_.terms == saved_.product().terms) return;
  const std::scoped_lock lock(mutex_);
  finished_.push_back({block, saved_.product().terms});
}

void Saver::complete_columns(std::int64_t end, const Buffer<char>& written) {
  if (region_.block == saved_.product().whole) sink_.complete_columns(end, written);
}

bool Saver::are_sums_due(double bytes) const {
  const double cost = sums_seconds_ > 0 ? sums_seconds_.load() : bytes / usual_bytes_per_second;
  // Open sums are written again and again, so only their first saving follows an interval that is too short.
  const double least = sums_begun_at_ == 0 ? 0 : CheckpointPolicy::cheap_interval(cost);
  return sums_seconds_ >= 0 && clock_.seconds() - sums_begun_at_ >= std::max(policy_.interval(cost), least);
}

template <class T>
void Saver::keep_pace(double flops, std::span<const OpenSum<T>> sums) {
  // Not sooner, because the first tile may have to wait until a whole file is parsed.
  policy_.defer_stop();
  // A core's work for a fifth of a second, but enough tasks to read the next tiles meanwhile.
  const auto tasks_per_worker = static_cast<int>(std::clamp(8e9 / std::max(flops, 1.0), 4.0, 64.0));
  policy_.limit_backlog(tasks_per_worker * workspace_.resources.workers);
  has_stopped_ = policy_.poll_stop();
  const double bytes = sums.empty() ? 0 : static_cast<double>(std::ssize(sums) * sums[0].buffer.bytes());
  if (has_stopped_ || are_sums_due(bytes)) submit_saving(sums);
}

template <class T>
void Saver::submit_saving(std::span<const OpenSum<T>> sums) {
  std::vector<Region> regions;
  std::vector<Buffer<T>> buffers;
  for (const auto& [region, buffer] : sums) {
    if (region.terms == Region::untouched) continue;
    regions.push_back({region.block, std::max<std::int64_t>(region_.terms, 0) + region.terms});
    buffers.push_back(buffer);
  }
  if (regions.empty()) return;
  sums_begun_at_ = clock_.seconds();
  sums_seconds_ = -1;
  const auto saving = std::make_shared<Sums>(saved_.file_name(files_++), saved_.product(), regions);
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const auto copy = [this, saving, index, tile = regions[index].block](std::span<const T> numbers) {
      const Stopwatch watch;
      const auto panel = Panel<const T>::by_columns(tile, numbers.data());
      saving->writer.write(index, [&](const Block& cell, std::span<char> bytes) {
        const std::size_t column_bytes = cell.rows.size() * sizeof(T);
        for (std::int64_t j = 0; j < cell.columns.size(); ++j)
          std::memcpy(&bytes[j * column_bytes], &panel(cell.rows.begin, cell.columns.begin + j),
                      column_bytes);
      });
      saving->task_seconds += watch.seconds();
      if (--saving->left > 0) return;
      const std::scoped_lock lock(mutex_);
      copied_.push_back(saving);
      wake_.notify_one();
    };
    submit_on_host(workspace_.runtime, copy, triga::read(buffers[index]));
  }
}

template void Saver::keep_pace(double, std::span<const OpenSum<float>>);
template void Saver::keep_pace(double, std::span<const OpenSum<double>>);

void Saver::work() {
  constexpr std::chrono::milliseconds look_for_stop{50};
  try {
    Stopwatch since_saving;
    for (bool is_last = false; !is_last;) {
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, look_for_stop, [&] { return is_closing_ || !copied_.empty(); });
      if (gives_up_) return;
      is_last = is_closing_;
      const auto copied = std::exchange(copied_, {});
      // New sums replace older ones, whose tiles may have been finished since. Each tile is saved only once,
      // so a longer interval would not lower the cost.
      const bool is_due =
          policy_.poll_stop() || is_last || !copied.empty() || since_saving.seconds() >= policy_.interval(0);
      const Finished tiles = is_due ? std::exchange(finished_, {}) : Finished();
      lock.unlock();
      if (!tiles.empty()) {
        since_saving = {};
        save_finished(tiles);
      }
      for (const auto& sums : copied) save_sums(*sums);
    }
  } catch (const GivenUp&) {
    return;
  } catch (...) {
    workspace_.runtime.ranks().record_failure(std::current_exception());
  }
}

void Saver::save_finished(const Finished& tiles) {
  Finished regions = cover(saved_.product().whole, tiles);
  std::erase_if(regions, [](const Region& region) { return region.terms == Region::untouched; });
  PartWriter writer(saved_.file_name(files_++), saved_.product(), regions);
  for (std::size_t index = 0; index < regions.size(); ++index) {
    writer.write(index, [&](const Block& cell, std::span<char> numbers) {
      if (gives_up_) throw GivenUp();
      sink_.read(cell, numbers);
    });
  }
  writer.commit();
}

void Saver::save_sums(Sums& sums) {
  const Stopwatch watch;
  sums.writer.commit();
  sums_seconds_ = sums.task_seconds / workspace_.resources.workers + watch.seconds();
  sums_files_.push_back(sums.path);
  for (std::error_code ignored; sums_files_.size() > 2; sums_files_.pop_front())
    std::filesystem::remove(sums_files_.front(), ignored);
}

void Saver::close(bool saves) {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
    gives_up_ = !saves;
  }
  wake_.notify_one();
  thread_.join();
  copied_.clear();
}

void Saver::commit() {
  Ranks& ranks = workspace_.runtime.ranks();
  const bool stops = policy_.agree_on_stop();
  // Formatting the result of a long run may take long too, and must not put its last tiles at risk.
  constexpr double long_run_seconds = 60;
  close(stops || clock_.seconds() > long_run_seconds);
  ranks.check();
  policy_.conclude(stops);
  sink_.commit();
  saved_.clear();
}

}  // namespace triga::gemm
