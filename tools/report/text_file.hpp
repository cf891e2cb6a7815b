#pragma once

#include <fmt/format.h>

#include <iterator>
#include <nlohmann/json.hpp>

#include "runtime/io/file.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::report {

/// Writes a long text piece by piece. A failed write throws `Error`.
class TextFile {
 public:
  explicit TextFile(io::OutputFile& output)
      : output_(output), file_(io::File::create(output.temporary(), output.path().string())) {}

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    constexpr std::size_t piece = 1 << 20;
    fmt::format_to(std::back_inserter(pending_), format, std::forward<Args>(args)...);
    if (pending_.size() >= piece) flush();
  }

  /// Commits the file.
  void finish() {
    flush();
    output_.commit();
  }

 private:
  void flush() {
    file_.append(pending_);
    pending_.clear();
  }

  io::OutputFile& output_;
  io::File file_;
  fmt::memory_buffer pending_;
};

/// On one line. Bytes that are not UTF-8 are replaced.
inline std::string compact(const nlohmann::ordered_json& value) {
  return value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace triga::report
