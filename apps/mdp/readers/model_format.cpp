#include "apps/mdp/readers/model_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/companion_files.hpp"
#include "apps/mdp/readers/petsc/petsc_file.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

using formats::FileKind;
using formats::is_any_of;
using formats::LineReader;
using std::filesystem::path;

constexpr std::string_view known_formats =
    "Triga reads PRISM and Storm .tra, Storm .drn, Cassandra .mdp and .POMDP, PETSc binary and NumPy .npz";
constexpr std::string_view export_advice =
    "export it with 'prism MODEL -exportmodel model.tra,lab,srew,trew' or 'storm --exportbuild model.drn'";

[[noreturn]] void refuse(const path& file, std::string_view kind, std::string_view advice) {
  throw InputError(fmt::format("{}: is {}; {}", file.string(), kind, advice));
}

std::optional<ModelFormat> detect_binary(const path& file) {
  const std::string start = formats::read_start(file, formats::magic_bytes);
  if (start.empty()) throw InputError(file.string() + ": the file is empty");
  const FileKind kind = formats::kind_of(start);
  if (kind == FileKind::zip) return ModelFormat::npz;
  if (starts_like_petsc(start)) return ModelFormat::petsc;
  if (kind == FileKind::npy) {
    refuse(file, "a single .npy array", "save the model with numpy.savez('model.npz', P=P, R=R)");
  }
  if (kind == FileKind::matlab || kind == FileKind::hdf5) {
    refuse(file, "a MATLAB or HDF5 file", known_formats);
  }
  if (kind == FileKind::tar) refuse(file, "a UMB model or another tar archive", export_advice);
  return std::nullopt;
}

bool next_content(LineReader& lines) {
  while (lines.next_without_comment('#')) {
    if (!lines.line().starts_with("//")) return true;
  }
  return false;
}

std::optional<ModelFormat> detect_text(LineReader& lines) {
  const std::string_view line = lines.line();
  const std::string word = formats::to_lower(line.substr(0, line.find_first_of(" \t:")));
  if (line.starts_with('@')) return ModelFormat::drn;
  if (line.find(':') != std::string_view::npos &&
      is_any_of(word, {"discount", "values", "states", "actions", "observations", "start"})) {
    return ModelFormat::cassandra;
  }
  if (line.starts_with('{')) refuse(lines.path(), "JANI or other JSON", export_advice);
  if (line.starts_with('<')) refuse(lines.path(), "POMDPX or other XML", known_formats);
  if (line.starts_with("%%")) refuse(lines.path(), "a Matrix Market file", known_formats);

  // Storm's .tra and the PRISM language open with the same words.
  const bool names_model_type = is_any_of(word, {"mdp", "dtmc", "ctmc", "ma", "pomdp", "pta", "smg"});
  if (names_model_type && (!next_content(lines) || formats::parse_number(lines.line().substr(0, 1)) ||
                           lines.line().starts_with('-'))) {
    return ModelFormat::explicit_lines;
  }
  if (names_model_type ||
      is_any_of(word, {"module", "const", "formula", "global", "nondeterministic", "probabilistic"})) {
    refuse(lines.path(), "in the PRISM language", export_advice);
  }
  if (std::ranges::count(line, ',') >= 2) refuse(lines.path(), "a CSV table", known_formats);
  if (formats::parse_count(word)) return ModelFormat::explicit_lines;
  return std::nullopt;
}

}  // namespace

ModelFormat detect_format(const path& file) {
  if (const auto format = detect_binary(file)) return *format;

  const std::string extension = plain_extension(file);
  if (extension == ".pexp") refuse(file, "PRISM's combined .pexp export", export_advice);
  if (extension == ".umb") refuse(file, "a UMB model", export_advice);
  if (is_any_of(extension, {".lab", ".sta", ".srew", ".trew", ".rew"})) {
    refuse(file, "a model's label, state or reward file", "name the .tra file beside it");
  }

  LineReader lines(file);
  if (!next_content(lines)) lines.fail("the file is empty but for blanks and comments");
  if (const auto format = detect_text(lines)) return *format;

  // The format's own reader says best what is wrong.
  if (extension == ".tra") return ModelFormat::explicit_lines;
  if (extension == ".drn") return ModelFormat::drn;
  if (extension == ".mdp" || extension == ".pomdp") return ModelFormat::cassandra;
  if (extension == ".npz") return ModelFormat::npz;
  lines.fail(
      fmt::format("no known model format starts with {}; {}", formats::quote(lines.line()), known_formats));
}

}  // namespace triga::mdp
