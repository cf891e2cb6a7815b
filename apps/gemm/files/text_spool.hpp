#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "apps/formats/matrix_market.hpp"
#include "apps/formats/text/text_pieces.hpp"
#include "apps/gemm/block.hpp"
#include "apps/gemm/files/work_file.hpp"
#include "apps/gemm/workspace.hpp"

namespace triga::gemm {

/// Parses a Matrix Market file once, a task for each piece and a part for each rank, and keeps the pieces in
/// binary in a scratch file.
class TextSpool {
 public:
  struct Piece {
    /// The entries of the file that it holds.
    IndexRange entries;
    std::int64_t offset = 0;
    /// Of a coordinate file: a block that holds all of them.
    Block bounds;
  };

  /// A task's memory, which is used again.
  struct Buffers {
    std::vector<double> values;
    std::vector<formats::MatrixEntry> entries;
    std::vector<char> packed;
  };

  /// Parses text and returns the bytes to keep: at most `max_growth` times a piece's usual size. It may set
  /// the bounds.
  using Pack =
      std::function<std::span<const char>(formats::EntryParser&, std::string_view, Buffers&, Block&)>;
  static constexpr std::int64_t max_growth = 5;

  /// Collective.
  TextSpool(Workspace& workspace, formats::MatrixMarketHeader header, Pack pack);

  [[nodiscard]] const formats::MatrixMarketHeader& header() const { return header_; }
  [[nodiscard]] const WorkFile& file() const { return file_; }

  /// On one rank: returns once the first `entries` can be read, while tasks parse on. Throws `InputError`.
  void parse_until(std::int64_t entries);
  /// Collective. Throws `InputError`.
  void parse_all();

  /// For tasks: the piece that holds an entry which has been parsed.
  [[nodiscard]] Piece piece_with(std::int64_t entry) const;
  /// After `parse_all`: every piece, in the file's order.
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

 private:
  /// What a piece, a rank's part or the whole file holds.
  struct Findings {
    formats::EntryParser::Tally tally;
    bool is_faulty = false;

    void add(const Findings& more);
  };

  struct Slot {
    Buffer<char> token;
    std::string buffer;
    std::string_view text;
    Buffers buffers;
    Piece piece;
    Findings findings;
  };

  [[nodiscard]] bool is_at_fault(const Findings& findings) const;
  void submit_piece();
  void parse(Slot& slot);
  /// Waits for the oldest piece under way. Returns false if this rank's part has no more, or a fault.
  bool advance();
  [[noreturn]] void explain_fault() const;

  Workspace& workspace_;
  formats::MatrixMarketHeader header_;
  Pack pack_;
  io::File text_;
  WorkFile file_;
  /// Compressed text comes in order, on rank 0. Of plain text, each rank takes a range of bytes.
  std::optional<formats::TextPieces> stream_;
  Buffer<char> stream_token_;
  IndexRange unread_;

  std::deque<Slot> slots_;
  std::int64_t submitted_ = 0;
  std::int64_t awaited_ = 0;
  Findings findings_;
  bool is_complete_ = false;

  std::atomic<std::int64_t> next_offset_ = 0;
  mutable std::mutex mutex_;
  std::vector<Piece> pieces_;
};

}  // namespace triga::gemm
