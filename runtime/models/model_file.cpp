#include "runtime/models/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/error.hpp"
#include "runtime/io/file_lock.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/json_text.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

using nlohmann::json;

constexpr int format_version = 2;

std::string text_of(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// The library would cut any number down to an `int`.
void require_small_whole_numbers(const json& numbers) {
  for (const json& number : numbers) {
    const double value = number;
    if (std::abs(value) > 1e9 || value != std::floor(value))
      throw InputError(fmt::format("{} is not a small whole number", value));
  }
}

PerformanceModel::Samples samples_of(const json& entry) {
  for (const json& timing : entry.at("timings")) require_small_whole_numbers(timing.at(0));
  return entry.at("timings");
}

void require_possible(const std::string& codelet, const PerformanceModel::Samples& samples) {
  constexpr int largest_class = 63;
  for (const auto& [task_class, kept] : samples) {
    const auto [size, intensity] = task_class;
    const auto is_time = [](double sample) { return sample > 0 && std::isfinite(sample); };
    if (size < 0 || size > largest_class || intensity < 0 || intensity > size || kept.empty() ||
        !std::ranges::all_of(kept, is_time)) {
      throw InputError(fmt::format("{} has an impossible timing", text_of(codelet)));
    }
  }
}

}  // namespace

json encode(const DeviceModels& models) {
  json codelets = json::object();
  for (const auto& [name, timings] : models.codelets)
    codelets[name] = {{"version", timings.version}, {"timings", timings.samples}};
  return {{"format", format_version},
          {"device", models.device},
          {"checksum", fingerprint(text_of(codelets))},
          {"codelets", codelets}};
}

DeviceModels decode_models(const json& stored) {
  try {
    require_small_whole_numbers(stored.at("format"));
    const int format = stored.at("format");
    if (format != format_version)
      throw InputError(fmt::format("its format is {}; this version reads {}", format, format_version));
    if (stored.at("checksum") != fingerprint(text_of(stored.at("codelets"))))
      throw InputError("the timings do not match their checksum");
    DeviceModels models{stored.at("device")};
    for (const auto& [name, entry] : stored.at("codelets").items()) {
      models.codelets[name] = {entry.at("version"), samples_of(entry)};
      require_possible(name, models.codelets[name].samples);
    }
    return models;
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(std::string(cause.substr(cause.find(' ') + 1)));
  }
}

std::filesystem::path model_file_of(const std::filesystem::path& folder, const std::string& device) {
  return folder / (fingerprint(device) + ".json");
}

std::optional<DeviceModels> load_models(const std::filesystem::path& path) {
  if (std::error_code absent; !std::filesystem::exists(path, absent)) return std::nullopt;
  try {
    return decode_models(read_json(path));
  } catch (const InputError& error) {
    log::info("{}: damaged, so its models will be measured again: {}", path.string(), error.what());
    return std::nullopt;
  }
}

bool merge_models(const std::filesystem::path& folder, const DeviceModels& news) {
  const auto path = model_file_of(folder, news.device);
  // A job holds the lock for milliseconds, unless it is suspended or its host is down.
  constexpr double patience_seconds = 2;
  const std::string lock_path = path.string() + ".lock";
  std::optional<io::File> lock;
  try {
    lock = io::open_locked(lock_path, patience_seconds, lock_path);
  } catch (const Error&) {
    return false;
  }
  if (!lock) return false;
  DeviceModels merged = load_models(path).value_or(DeviceModels{});
  merged.device = news.device;
  for (const auto& [name, timings] : news.codelets) {
    DeviceModels::Timings& stored = merged.codelets[name];
    if (stored.version != timings.version) stored = {timings.version, {}};
    for (const auto& [task_class, kept] : timings.samples) stored.samples[task_class] = kept;
  }
  return replace_file(path, text_of(encode(merged)) + "\n");
}

}  // namespace triga::detail
