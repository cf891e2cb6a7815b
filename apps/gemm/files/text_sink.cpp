#include <fcntl.h>

#include <deque>
#include <numeric>

#include "apps/formats/streams/gzip.hpp"
#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "apps/gemm/files/work_file.hpp"
#include "runtime/host_task.hpp"

namespace triga::gemm {
namespace {

constexpr std::int64_t usual_value_bytes = 20;
constexpr std::int64_t bytes_per_sync = 16 << 20;

/// Tiles come in any order and text must not, so they wait in a scratch file until their columns are
/// complete.
class TextSink final : public Sink {
 public:
  TextSink(Workspace& workspace, const Output& output, const Block& whole, Precision precision)
      : workspace_(workspace),
        ranks_(workspace.runtime.ranks()),
        whole_(whole),
        precision_(precision),
        is_gzipped_(output.format() == Output::Format::gzipped_text),
        output_(output.path),
        text_(ranks_, Workspace::folder_of(output_.temporary()), output.path),
        numbers_(ranks_, workspace.scratch,
                 "the scratch file for " + output.path.string() + " in " + workspace.scratch.string()),
        unformatted_(even_part({0, whole.size()}, ranks_.rank(), ranks_.count())),
        in_order_(make_token(workspace.runtime)) {
    ranks_.together([&] {
      if (ranks_.rank() > 0) return;
      const std::int64_t bytes = whole.size() * bytes_of(precision);
      require_disk(workspace.scratch, static_cast<double>(bytes), numbers_.file().name());
      numbers_.file().reserve(bytes);
      // A number takes at least a digit and a line end.
      const double least_text = is_gzipped_ ? 0 : 2 * static_cast<double>(whole.size());
      require_disk(Workspace::folder_of(output_.temporary()), least_text, output.path);
      std::string buffer;
      const std::string header =
          formats::format_matrix_market_header(whole.rows.size(), whole.columns.size());
      append(is_gzipped_ ? formats::gzip(header, buffer) : header);
    });
    numbers_.share();
  }

  [[nodiscard]] bool takes_transpose() const override { return false; }

  void write(const Block& block, std::span<const char> numbers) const override {
    write_columns(numbers_.file(), 0, whole_, block, numbers);
  }

  void read(const Block& block, std::span<char> numbers) const override {
    read_back_columns(numbers_.file(), 0, whole_, block, numbers);
  }

  void complete_columns(std::int64_t end, const Token& written) override {
    submit_on_host(
        workspace_.runtime, [](auto) {}, update(written));
    submit_formatting(end * whole_.rows.size(), written);
  }

  void commit() override {
    numbers_.share();
    if (ranks_.rank() > 0) {
      own_text_ = io::File::open_to_write(output_.temporary(), O_CREAT | O_EXCL, output_.path());
    }
    const Token written = make_token(workspace_.runtime);
    submit_and_wait(workspace_.runtime, [&] { submit_formatting(unformatted_.end, written); });

    const BusyClock::Interval busy(workspace_.writing);
    const auto sizes = ranks_.from_each(size_);
    if (own_text_)
      copy_own_text(std::accumulate(sizes.begin(), sizes.begin() + ranks_.rank(), std::int64_t{0}));
    workspace_.scratch_files.push_back(&numbers_);
    text_.commit_as(output_, workspace_);
  }

 private:
  struct Slot {
    Token token;
    std::vector<double> values;
    std::vector<float> singles;
    std::string plain;
    std::string compressed;
    std::string_view text;
  };

  void submit_formatting(std::int64_t end, const Token& written) {
    Runtime& runtime = workspace_.runtime;
    while (unformatted_.begin < end && !ranks_.has_failed()) {
      const IndexRange values =
          tile_of({unformatted_.begin, end}, 0, workspace_.piece_bytes() / usual_value_bytes);
      unformatted_.begin = values.end;
      if (pieces_ < workspace_.pieces()) slots_.push_back({.token = make_token(runtime)});
      Slot& slot = slots_[pieces_++ % workspace_.pieces()];
      const auto format_piece = [this, &slot, values](auto, auto) { format(values, slot); };
      const auto append_piece = [this, &slot](auto, auto) { append(slot.text); };
      submit_on_host(runtime, format_piece, triga::read(written), update(slot.token));
      submit_on_host(runtime, append_piece, triga::read(slot.token), update(in_order_));
    }
  }

  /// Singles are written as the doubles that they equal, which any reader then gets exactly.
  void format(IndexRange values, Slot& slot) const {
    const BusyClock::Interval busy(workspace_.writing);
    const std::int64_t offset = values.begin * bytes_of(precision_);
    if (precision_ == Precision::float32) {
      slot.singles.resize(values.size());
      numbers_.read(offset, bytes_in(std::span(slot.singles)));
      slot.values.assign(slot.singles.begin(), slot.singles.end());
    } else {
      slot.values.resize(values.size());
      numbers_.read(offset, bytes_in(std::span(slot.values)));
    }
    slot.text = formats::format_matrix_market_values(slot.values, slot.plain);
    if (is_gzipped_) slot.text = formats::gzip(slot.text, slot.compressed);
  }

  void append(std::string_view text) {
    const BusyClock::Interval busy(workspace_.writing);
    (own_text_ ? *own_text_ : text_.file()).write_at(size_, text);
    size_ += std::ssize(text);
    for (; !own_text_ && synced_ + bytes_per_sync <= size_; synced_ += bytes_per_sync) {
      text_.file().start_sync(synced_, bytes_per_sync);
    }
  }

  void copy_own_text(std::int64_t offset) const {
    std::vector<char> buffer(workspace_.piece_bytes());
    for (std::int64_t done = 0; done < size_; done += std::ssize(buffer)) {
      text_.file().write_at(offset + done, std::span(buffer).first(own_text_->read_at(done, buffer)));
    }
  }

  Workspace& workspace_;
  Ranks& ranks_;
  Block whole_;
  Precision precision_;
  bool is_gzipped_;
  io::OutputFile output_;
  WorkFile text_;
  WorkFile numbers_;
  /// A later rank learns where its text goes only when the earlier ones have formatted theirs.
  std::optional<io::File> own_text_;
  IndexRange unformatted_;
  Token in_order_;
  std::deque<Slot> slots_;
  std::int64_t pieces_ = 0;
  std::int64_t size_ = 0;
  std::int64_t synced_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_text_sink(Workspace& workspace, const Output& output, const Block& whole,
                                     Precision precision) {
  return std::make_unique<TextSink>(workspace, output, whole, precision);
}

}  // namespace triga::gemm
