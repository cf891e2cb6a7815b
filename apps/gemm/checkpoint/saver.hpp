#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "apps/gemm/checkpoint/saved_product.hpp"
#include "runtime/checkpoint/checkpoint_policy.hpp"

namespace triga::gemm {

/// A tile of C, and the terms that this run has added to it. One that is stored counts as untouched.
template <class T>
struct OpenSum {
  Region region;
  Buffer<T> buffer;
};

/// Stands between one rank's tasks and the real sink, and adds to the checkpoint while they run. A thread
/// reads finished tiles back from the sink when they are due, so a short run writes nothing twice. Tasks copy
/// the open sums, which are only in buffers.
class Saver final : public Sink {
 public:
  /// Collective.
  Saver(Workspace& workspace, const SavedProduct& saved, Sink& sink);
  /// Gives up what is being saved.
  ~Saver() override;
  Saver(const Saver&) = delete;
  Saver& operator=(const Saver&) = delete;

  [[nodiscard]] bool takes_transpose() const override { return sink_.takes_transpose(); }
  void write(const Block& block, std::span<const char> numbers) const override;
  void complete_columns(std::int64_t end, const Buffer<char>& written) override;
  /// Collective. Saves and throws `Interrupted` instead, if any rank was asked to stop.
  void commit() override;

  /// Waits for all tasks. The tiles that follow are of this region.
  void enter(const Region& region);

  /// Call after each product of `flops` is submitted. It keeps submission close behind the tasks, so that
  /// the sums of this moment can be saved in this moment.
  template <class T>
  void keep_pace(double flops, std::span<const OpenSum<T>> sums);
  /// Nothing more is to be submitted.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }

 private:
  struct Sums;
  using Finished = std::vector<Region>;

  [[nodiscard]] bool are_sums_due(double bytes) const;
  template <class T>
  void submit_saving(std::span<const OpenSum<T>> sums);
  void work();
  void save_finished(const Finished& tiles);
  void save_sums(Sums& sums);
  /// Ends the thread, after it has saved all there is or at once.
  void close(bool saves);

  Workspace& workspace_;
  const SavedProduct& saved_;
  Sink& sink_;
  CheckpointPolicy policy_;
  Region region_;
  bool has_stopped_ = false;
  const Stopwatch clock_;
  std::atomic<std::int64_t> files_ = 0;

  /// When the last sums were begun, and how long they took; negative while they are under way.
  double sums_begun_at_ = 0;
  std::atomic<double> sums_seconds_ = 0;
  /// The thread's own: the latest files of sums. One is kept in case the next is damaged.
  std::deque<std::filesystem::path> sums_files_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  mutable Finished finished_;
  std::deque<std::shared_ptr<Sums>> copied_;
  bool is_closing_ = false;
  std::atomic<bool> gives_up_ = false;
  std::thread thread_;
};

}  // namespace triga::gemm
