#include "runtime/checkpoint/manifests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <set>
#include <sstream>

#include "runtime/interruption.hpp"
#include "runtime/support/log.hpp"

namespace triga {
namespace {

namespace fs = std::filesystem;

std::string stem_of(std::int64_t number, std::uint32_t token) {
  return fmt::format("checkpoint-{:06}-{:08x}", number, token);
}

struct OwnFile {
  std::int64_t number = 0;
  std::string stem;
  std::string name;
};

/// Nothing unless a checkpoint's file, finished or not, would have exactly this name.
std::optional<OwnFile> recognise(const std::string& name) {
  std::string_view rest = finished_name(name);
  std::int64_t number = 0;
  std::uint32_t token = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out an overflow
  if (std::sscanf(std::string(rest).c_str(), "checkpoint-%15" SCNd64 "-%8" SCNx32, &number, &token) != 2)
    return std::nullopt;
  const std::string stem = stem_of(number, token);
  const std::size_t digits = rest.size() - (rest.find_last_not_of("0123456789") + 1);
  rest.remove_suffix(digits);
  const bool fits =
      digits > 0 ? rest == stem + ".state-" || rest == stem + ".history-" : rest == stem + ".manifest";
  return fits ? std::optional(OwnFile{number, stem, name}) : std::nullopt;
}

/// The newest first.
std::vector<OwnFile> own_files(const CheckpointDirectory& directory) {
  std::vector<OwnFile> files;
  for (const std::string& name : directory.names()) {
    if (auto file = recognise(name)) files.push_back(std::move(*file));
  }
  std::ranges::sort(files, std::greater{}, &OwnFile::number);
  return files;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace

namespace detail {

Manifests::Manifests(fs::path path, const CheckpointedRun& run, Ranks& ranks)
    : run_(run), ranks_(ranks), directory_(std::move(path), ranks) {}

std::optional<Manifest> Manifests::read_manifest(const std::string& stem, std::string& damage) const {
  try {
    const SealedReader file(path() / (stem + ".manifest"), {"checkpoint", 1});
    Manifest manifest{stem, file.value<std::int64_t>("position"), lines_of(file.text("state")),
                      lines_of(file.text("history"))};
    const std::string workload = file.text("workload");
    const auto version = file.value<std::int32_t>("version");
    const Fingerprint stored(file.text("problem"));
    auto difference = run_.problem.difference_of(stored);
    if (difference && run_.earlier && workload == run_.workload) {
      try {
        if (const auto change = run_.earlier(stored)) {
          manifest.earlier_problem = stored;
          manifest.change = *change;
          difference.reset();
        }
      } catch (const InputError& cause) {
        difference = cause.what();
      }
    }
    if (version != run_.version) difference = fmt::format("its format is {}, not {}", version, run_.version);
    if (workload != run_.workload) difference = fmt::format("it is of {}, not {}", workload, run_.workload);
    if (!difference && manifest.position > run_.last_position) {
      difference = fmt::format("it is at {} {}, and this run ends at {}", run_.unit, manifest.position,
                               run_.last_position);
    }
    if (!difference) return manifest;
    refuse_other_problem(path(), *difference);
  } catch (const DamagedFile& error) {
    damage = error.what();
    return std::nullopt;
  }
}

std::optional<Manifests::Found> Manifests::find() {
  const std::vector<std::string> stems = directory_.agree_on([&] {
    std::vector<std::string> published;
    for (const OwnFile& file : own_files(directory_)) {
      last_number_ = std::max(last_number_, file.number);
      if (file.name == file.stem + ".manifest") published.push_back(file.stem);
    }
    return published;
  });
  last_number_ = ranks_.from_each(last_number_).front();

  std::optional<Found> found;
  std::vector<std::string> faults;
  for (std::size_t next = 0; next < stems.size() && !found; ++next) {
    std::string damage;
    std::optional<Manifest> manifest;
    ranks_.together([&] { manifest = read_manifest(stems[next], damage); });
    damage = std::ranges::max(ranks_.text_from_each(damage));
    if (damage.empty()) {
      std::vector<fs::path> parts;
      for (const auto* names : {&manifest->state_parts, &manifest->history_parts}) {
        for (const std::string& name : *names) parts.push_back(path() / name);
      }
      PartReader reader(std::move(parts), ranks_);
      damage = reader.damage();
      if (damage.empty()) found.emplace(Found{std::move(*manifest), std::move(reader)});
    }
    if (!found) faults.push_back(damage);
  }
  if (found) newest_stem_ = found->manifest.stem;

  ranks_.together([&] {
    if (ranks_.rank() != 0) return;
    for (const std::string& fault : faults) {
      log::warning(
          "{}; {}", fault,
          found ? fmt::format("falling back to the checkpoint at {} {}", run_.unit, found->manifest.position)
                : "no checkpoint is sound, so starting from the beginning");
    }
    // What a killed run has left goes now. What is damaged stays until there is something better.
    if (faults.empty())
      prune(found ? found->manifest : Manifest{}, stems.size() > 1 ? stems[1] : "", last_number_);
  });
  return found;
}

std::string Manifests::next_stem() {
  return stem_of(++last_number_, directory_.token());
}

void Manifests::publish(const Manifest& manifest) {
  SealedWriter file(path() / (manifest.stem + ".manifest"), {"checkpoint", 1});
  const auto add_text = [&](const char* section, const std::string& text) {
    file.append(section, std::span(text));
  };
  const auto add_lines = [&](const char* section, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    add_text(section, text);
  };
  add_text("workload", run_.workload);
  file.append_value("version", std::int32_t{run_.version});
  add_text("problem", run_.problem.text());
  file.append_value("position", manifest.position);
  add_lines("state", manifest.state_parts);
  add_lines("history", manifest.history_parts);
  file.commit();
  prune(manifest, std::exchange(newest_stem_, manifest.stem), recognise(manifest.stem + ".manifest")->number);
}

void Manifests::prune(const Manifest& newest, const std::string& other, std::int64_t last) const {
  const std::set history(newest.history_parts.begin(), newest.history_parts.end());
  std::vector<OwnFile> files = own_files(directory_);
  // Manifests go first, so that a kill in between leaves none without its parts.
  std::ranges::partition(files, [](const OwnFile& file) { return file.name.ends_with(".manifest"); });
  for (const OwnFile& file : files) {
    if (file.number > last || file.stem == newest.stem || file.stem == other || history.contains(file.name))
      continue;
    // A manifest gets its name only when it is whole, so one that is no sealed file is not Triga's.
    if (!file.name.ends_with(".manifest") || sealed_kind_of(path() / file.name)) directory_.remove(file.name);
  }
}

}  // namespace detail
}  // namespace triga
