#include "apps/gemm/files/text_spool.hpp"

#include "runtime/error.hpp"
#include "runtime/host_task.hpp"

namespace triga::gemm {

void TextSpool::Findings::add(const Findings& more) {
  tally.entries += more.tally.entries;
  tally.has_lower |= more.tally.has_lower;
  tally.has_upper |= more.tally.has_upper;
  is_faulty |= more.is_faulty;
}

TextSpool::TextSpool(Workspace& workspace, formats::MatrixMarketHeader header, Pack pack)
    : workspace_(workspace),
      header_(std::move(header)),
      pack_(std::move(pack)),
      text_(io::File::open(header_.path)),
      file_(workspace.runtime.ranks(), workspace.scratch,
            "the scratch file for " + text_.name() + " in " + workspace.scratch.string()) {
  const Ranks& ranks = workspace.runtime.ranks();
  formats::TextPieces after_header(header_.path, header_.size_line);
  const std::int64_t start = formats::start_of_plain_text(text_);
  if (start < 0) {
    if (ranks.rank() == 0) stream_ = std::move(after_header);
    stream_token_ = make_token(workspace.runtime);
    return;
  }
  const IndexRange body{std::min(start + after_header.skipped_bytes(), text_.size()), text_.size()};
  // A header that promises far too much must not make us claim the disk for a result first.
  if (header_.entries > body.size()) explain_fault();
  unread_ = even_part(body, ranks.rank(), ranks.count());
  // Each rank has a region of its own. What it leaves unused takes no room on disk.
  constexpr std::int64_t alignment = 1 << 20;
  next_offset_ =
      ranks.rank() * max_growth * (divide_up(body.size(), ranks.count() * alignment) + 1) * alignment;
}

bool TextSpool::is_at_fault(const Findings& findings) const {
  return findings.is_faulty || findings.tally.entries > header_.entries ||
         (findings.tally.has_lower && findings.tally.has_upper);
}

void TextSpool::explain_fault() const {
  // A task knows neither its lines' numbers nor what came before them, but a reader that goes in order does.
  formats::read_matrix_market(header_, [](auto) {});
  throw InputError(text_.name() + ": changed while it was being read");
}

void TextSpool::parse(Slot& slot) {
  formats::EntryParser parser(header_);
  std::span<const char> packed;
  slot.findings = {};
  try {
    packed = pack_(parser, slot.text, slot.buffers, slot.piece.bounds);
  } catch (const InputError&) {
    slot.findings.is_faulty = true;
  }
  slot.findings.tally = parser.tally();
  slot.piece.offset = next_offset_.fetch_add(std::ssize(packed));
  file_.file().write_at(slot.piece.offset, packed);
}

void TextSpool::submit_piece() {
  Runtime& runtime = workspace_.runtime;
  if (submitted_ < workspace_.pieces()) slots_.push_back({.token = make_token(runtime)});
  Slot& slot = slots_[submitted_++ % workspace_.pieces()];
  const IndexRange bytes = tile_of(unread_, 0, workspace_.piece_bytes());
  unread_.begin = bytes.end;

  const auto unpack = [this, &slot](auto, auto) {
    const BusyClock::Interval busy(workspace_.reading);
    slot.text = stream_->next(slot.buffer, workspace_.piece_bytes());
  };
  const auto read_and_parse = [this, &slot, bytes](auto) {
    const BusyClock::Interval busy(workspace_.reading);
    if (!stream_) slot.text = formats::read_lines_in(text_, bytes, slot.buffer);
    parse(slot);
  };
  if (stream_) submit_on_host(runtime, unpack, update(stream_token_), update(slot.token));
  submit_on_host(runtime, read_and_parse, update(slot.token));
}

bool TextSpool::advance() {
  while ((stream_ || !unread_.empty()) && submitted_ - awaited_ < workspace_.pieces()) submit_piece();
  if (awaited_ == submitted_) return false;
  Slot& slot = slots_[awaited_++ % workspace_.pieces()];
  const HostView finished(read(slot.token));
  if (workspace_.runtime.ranks().has_failed() || (stream_ && slot.text.empty())) return false;

  slot.piece.entries = {findings_.tally.entries, findings_.tally.entries + slot.findings.tally.entries};
  findings_.add(slot.findings);
  const std::scoped_lock lock(mutex_);
  if (!slot.piece.entries.empty()) pieces_.push_back(slot.piece);
  return !is_at_fault(findings_);
}

void TextSpool::parse_until(std::int64_t entries) {
  while (!is_complete_ && findings_.tally.entries < entries) {
    if (!advance()) parse_all();
  }
}

void TextSpool::parse_all() {
  if (is_complete_) return;
  while (!is_at_fault(findings_) && advance()) {
  }
  for (const Slot& slot : slots_) const HostView finished(read(slot.token));
  slots_.clear();

  Ranks& ranks = workspace_.runtime.ranks();
  Findings all;
  for (const Findings& part : ranks.from_each(findings_)) all.add(part);
  if (is_at_fault(all) || all.tally.entries != header_.entries) {
    ranks.together([&] {
      if (ranks.rank() == 0) explain_fault();
    });
  }
  is_complete_ = true;
  workspace_.scratch_files.push_back(&file_);
  if (ranks.count() == 1) return;

  file_.share();
  pieces_ = ranks.all_gather(std::span<const Piece>(pieces_));
  std::int64_t first = 0;
  for (Piece& piece : pieces_) {
    piece.entries = {first, first + piece.entries.size()};
    first = piece.entries.end;
  }
}

TextSpool::Piece TextSpool::piece_with(std::int64_t entry) const {
  const std::scoped_lock lock(mutex_);
  return *std::ranges::upper_bound(pieces_, entry, {}, [](const Piece& piece) { return piece.entries.end; });
}

}  // namespace triga::gemm
