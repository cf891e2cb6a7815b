#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/fingerprint.hpp"
#include "runtime/grid_field.hpp"
#include "runtime/tiled_vector.hpp"

/// Saving a loop's progress in `RuntimeOptions::checkpoint`, and going on from it. See docs/checkpoints.md.
namespace triga {
namespace detail {
class PartReader;
class PartWriter;
}  // namespace detail

/// What a loop needs to go on, by name. The same calls save it and load it, on any ranks and tiles. All are
/// collective, and a name is one line of text.
class CheckpointState {
 public:
  CheckpointState(Runtime& runtime, std::shared_ptr<detail::PartWriter> writer)
      : runtime_(runtime), writer_(std::move(writer)) {}
  CheckpointState(Runtime& runtime, detail::PartReader& reader) : runtime_(runtime), reader_(&reader) {}

  [[nodiscard]] bool is_loading() const { return reader_ != nullptr; }

  /// A number or a plain struct that is the same on every rank.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void keep(const std::string& name, T& value) {
    keep_common(name, std::span(&value, 1));
  }

  /// A list of them.
  template <class T>
  void keep(const std::string& name, std::vector<T>& values) {
    std::size_t size = values.size();
    keep(name + " count", size);
    values.resize(size);
    keep_common(name, std::span(values));
  }

  /// Its cells. Loading then fills the halos by an exchange.
  template <class Real>
  void keep(const std::string& name, GridField<Real>& field);

  template <class T>
  void keep(const std::string& name, const TiledVector<T>& vector, const Tiling& tiling) {
    for (std::size_t tile = 0; tile < vector.tile_count(); ++tile) {
      const Box cells{{tiling.tiles()[tile], {0, 1}, {0, 1}}};
      keep_tile(name, {vector[tile].storage(), vector[tile].bytes()}, cells, Layout::dense(cells), sizeof(T),
                true);
    }
  }

  /// This rank's `cells` of an array in main memory, in C order.
  template <class T>
  void keep(const std::string& name, std::span<T> values, const Box& cells) {
    static_assert(std::is_trivially_copyable_v<T>);
    keep_bytes(name, std::as_writable_bytes(values), cells, sizeof(T));
  }

 private:
  template <class T>
  void keep_common(const std::string& name, std::span<T> values) {
    if (is_loading() || runtime_.ranks().rank() == 0) keep(name, values, Box::of({std::ssize(values), 1, 1}));
  }
  void keep_bytes(const std::string& name, std::span<std::byte> bytes, const Box& cells, std::size_t element);
  void keep_tile(const std::string& name, const Buffer<std::byte>& tile, const Box& cells,
                 const Layout& layout, std::size_t element, bool is_whole);

  Runtime& runtime_;
  std::shared_ptr<detail::PartWriter> writer_;
  detail::PartReader* reader_ = nullptr;
};

/// Whose checkpoints they are.
struct CheckpointedRun {
  std::string workload;
  /// Everything that the state depends on. Another problem's checkpoint is refused.
  Fingerprint problem;
  /// What the loop's position counts, for messages.
  std::string unit = "step";
  /// A checkpoint from beyond it is refused. If it is no part of `problem`, a finished run can be extended.
  std::int64_t last_position = std::numeric_limits<std::int64_t>::max();
  /// Of what the state holds. Another version's checkpoint is refused.
  int version = 1;
  /// Asked on every rank about a checkpoint whose fingerprint is not `problem`. If an earlier release wrote
  /// it for the same command, this returns one line on what changes for the rest of the run, or an empty one.
  /// Otherwise it returns nothing, or throws `InputError` with the difference, and the checkpoint is refused.
  std::function<std::optional<std::string>(const Fingerprint& stored)> earlier;
};

/// Without a folder in the runtime's options it saves nothing, but still lets several ranks stop together.
/// All calls are collective.
class Checkpoint {
 public:
  using Keeper = std::function<void(CheckpointState&)>;

  /// Finds the newest sound checkpoint. Throws `InputError` if the folder cannot be written, is in use or
  /// belongs to another problem.
  Checkpoint(Runtime& runtime, CheckpointedRun run);
  ~Checkpoint();
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;

  /// The position of the checkpoint that was found, if any.
  [[nodiscard]] std::optional<std::int64_t> resumed_from() const;
  /// Its fingerprint, if `CheckpointedRun::earlier` admitted it.
  [[nodiscard]] const std::optional<Fingerprint>& earlier_problem() const;
  /// Reads any part of it or of its history. Does nothing if there is none.
  void load(const Keeper& keeper);

  /// Call it after each round, with no `HostView` alive. When a checkpoint is due, it submits the writing and
  /// returns. After `request_stop` it saves, and throws `Interrupted`.
  void offer(std::int64_t position, const Keeper& keeper);
  /// Saves something once, for the next checkpoint and all later ones, such as a frame of a time series.
  void add_to_history(const Keeper& keeper);
  /// Saves the state after the last round, and waits until it is on disk.
  void finish(std::int64_t position, const Keeper& keeper);
  /// In place of `finish`, if the last state is not worth keeping.
  void close();

 private:
  class Saver;
  std::unique_ptr<Saver> saver_;
};

/// Whether a `Checkpoint` would save anything, and so whether a fingerprint is worth its cost.
bool keeps_checkpoints(const Runtime& runtime);

/// Makes the folder if need be. Throws `InputError` if it cannot be written.
void prepare_checkpoint_folder(const std::filesystem::path& folder);

}  // namespace triga
