#pragma once

#include <atomic>
#include <filesystem>
#include <future>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/box.hpp"
#include "runtime/ranks.hpp"
#include "runtime/sealed_file.hpp"

/// A part of a checkpoint is one rank's sealed file, with a section for each box of each array.
namespace triga::detail {

/// Some cells of a named array, and where memory holds them.
struct Cells {
  std::string name;
  Box box;
  Layout layout;
  std::size_t element_bytes = 0;
};

class PartWriter {
 public:
  /// It begins held once.
  explicit PartWriter(const std::filesystem::path& path);

  /// Any thread may write while it has a hold.
  void write(const Cells& cells, std::span<const std::byte> memory);
  void hold() { ++holds_; }
  /// The last one starts a thread that commits the file. A skipped task never releases its hold.
  void release();

  [[nodiscard]] bool is_done() const;
  /// After the last release. Throws what went wrong, or returns the seconds that all the writing took.
  double finish();

 private:
  SealedWriter file_;
  std::atomic<int> holds_ = 1;
  std::atomic<double> seconds_ = 0;
  std::atomic<bool> is_released_ = false;
  std::future<void> commit_;
};

/// The arrays in all the parts of a checkpoint.
class PartReader {
 public:
  /// Collective. The ranks share out the checking of every byte.
  PartReader(std::vector<std::filesystem::path> parts, Ranks& ranks);

  /// Empty if every part is sound. The same on every rank.
  [[nodiscard]] const std::string& damage() const { return damage_; }
  /// Throws `InputError` unless the parts hold all these cells.
  void read(const Cells& cells, std::span<std::byte> memory);

 private:
  struct Piece {
    std::size_t part = 0;
    Box box;
  };

  const SealedReader& open(std::size_t part);

  std::vector<std::filesystem::path> parts_;
  std::string damage_;
  std::map<std::string, std::vector<Piece>> pieces_;
  std::map<std::size_t, SealedReader> open_;
};

}  // namespace triga::detail
