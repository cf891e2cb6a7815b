#include "tests/fuzz/targets.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "apps/advect/readers/calendar.hpp"
#include "apps/advect/readers/units.hpp"
#include "apps/formats/netcdf/netcdf_reader.hpp"
#include "apps/formats/numpy/npz_reader.hpp"
#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/formats/text/text_pieces.hpp"
#include "apps/gemm/files/tiles_manifest.hpp"
#include "apps/gemm/plan/plan.hpp"
#include "apps/hydro/read_problem.hpp"
#include "apps/mdp/readers/read_model.hpp"
#include "apps/solve/matrix_files.hpp"
#include "apps/solve/poisson/formula.hpp"
#include "apps/solve/poisson/mesh.hpp"
#include "apps/sparse/options.hpp"
#include "perfmodels/platform.hpp"
#include "runtime/checksum.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/json_text.hpp"
#include "runtime/models/model_file.hpp"
#include "runtime/sealed_file.hpp"
#include "runtime/support/log.hpp"
#include "tools/cli/values.hpp"

namespace triga::fuzz {
namespace {

using Path = std::filesystem::path;
using Text = std::string_view;

/// A few bytes may rightly describe a huge problem. This much of it shows what the parser makes of them.
constexpr std::int64_t enough = 2000;
struct ReadEnough {};

void require(bool holds, int line = __builtin_LINE()) {
  if (!holds) throw std::logic_error(fmt::format("the check in line {} of targets.cpp failed", line));
}

/// An empty folder for one input's files.
class Folder {
 public:
  [[nodiscard]] const Path& path() const { return folder_.path(); }

  [[nodiscard]] Path write(Text content, Text name = "input") const {
    std::ofstream(path() / name, std::ios::binary) << content;
    return path() / name;
  }

 private:
  detail::TemporaryFolder folder_{std::filesystem::temp_directory_path()};
};

/// An input stands for several files by having a line of `====` between them. An empty part is left out.
std::map<Text, Text> parts_of(Text input, std::initializer_list<Text> names) {
  constexpr Text separator = "====\n";
  std::map<Text, Text> parts;
  for (const Text name : names) {
    const Text part = input.substr(0, input.find(separator));
    if (!part.empty()) parts[name] = part;
    input.remove_prefix(std::min(input.size(), part.size() + separator.size()));
  }
  return parts;
}

void write_parts(const Folder& folder, Text input, std::initializer_list<Text> names) {
  for (const auto& [name, part] : parts_of(input, names)) require(exists(folder.write(part, name)));
}

/// Holds a reader to the contract of `ModelSink`, as the first or the second of two ranks.
class CheckingSink final : public mdp::ModelSink {
 public:
  explicit CheckingSink(bool is_second) : is_second_(is_second) {}

  IndexRange begin(const mdp::ModelShape& shape) override {
    require(shape.states >= 1 && shape.states <= mdp::max_states && shape.transitions >= 0);
    if (shape.states > enough) throw ReadEnough();
    states_ = shape.states;
    kept_ = {is_second_ ? states_ / 2 : 0, states_};
    last_state_ = kept_.begin - 1;
    return kept_;
  }

  void add_choice(std::int64_t state, const mdp::Choice& choice) override {
    require(kept_.contains(state) && (state == last_state_ || state == last_state_ + 1));
    last_state_ = state;
    require(choice.successors.size() == choice.probabilities.size() && !std::isnan(choice.reward));
    for (const std::int32_t successor : choice.successors) require(successor >= 0 && successor < states_);
    for (const double probability : choice.probabilities) require(probability > 0);
    const double sum = std::accumulate(choice.probabilities.begin(), choice.probabilities.end(), 0.0);
    require(choice.successors.empty() || std::abs(sum - 1) < 2 * mdp::row_sum_tolerance);
    last_name_ = std::max(last_name_, choice.name);
    seen_ += 1 + std::ssize(choice.successors);
    if (seen_ > enough) throw ReadEnough();
  }

  void add_block(const mdp::DenseBlock& block) override {
    for (const double probability : block.probabilities) require(probability >= 0 && probability < 1.001);
  }

  void set_rewards(std::span<const double> rewards) override {
    for (const double reward : rewards) require(!std::isnan(reward));
    last_state_ = kept_.end - 1;
  }

  void finish(const mdp::ModelInfo& info) const {
    require(last_state_ == kept_.end - 1 && last_name_ < std::ssize(info.action_names));
    require(info.state_names.empty() || std::ssize(info.state_names) == states_);
    for (const auto& [state, probability] : info.initial) require(state >= 0 && state < states_);
    for (const std::int32_t state : info.labelled) require(state >= 0 && state < states_);
  }

 private:
  bool is_second_;
  std::int64_t states_ = 0;
  IndexRange kept_;
  std::int64_t last_state_ = 0;
  std::int32_t last_name_ = mdp::unnamed;
  std::int64_t seen_ = 0;
};

void read_model(const Path& path, std::optional<std::string> reward = {}) {
  mdp::ReadOptions options{.path = path, .reward = std::move(reward), .needs_names = true};
  CheckingSink first(false);
  first.finish(mdp::read_model(options, first));
  options.label = "goal";
  CheckingSink second(true);
  second.finish(mdp::read_model(options, second));
}

void prism(Text input, const Folder& folder) {
  write_parts(folder, input, {"m.tra", "m.lab", "m.srew", "m.trew", "m.sta"});
  read_model(folder.path() / "m.tra");
}

void storm(Text input, const Folder& folder) {
  write_parts(folder, input, {"m.tra", "m.lab", "m.state.rew", "m.trans.rew"});
  read_model(folder.path() / "m.tra");
}

void petsc(Text input, const Folder& folder) {
  write_parts(folder, input, {"m.bin", "g.bin", "m.lab"});
  read_model(folder.path() / "m.bin", folder.path() / "g.bin");
}

/// The archive is made here, since its checksums would stop nearly every changed array.
void mdp_arrays(Text input, const Folder& folder) {
  const Path path = folder.path() / "m.npz";
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, part] :
       parts_of(input, {"P", "R", "label_goal", "indptr", "indices", "data", "shape", "format"})) {
    const zip_int64_t index = zip_file_add(archive, std::string(name).c_str(),
                                           zip_source_buffer(archive, part.data(), part.size(), 0), 0);
    zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  require(zip_close(archive) == 0);
  read_model(path);
}

void read_numbers(formats::NumberArray array) {
  std::vector<double> values(std::min(array.size(), enough));
  array.read(array.size() - std::ssize(values), values);
  std::vector<std::int32_t> indices(values.size());
  array.read(0, indices);
}

void npz(Text input, const Folder& folder) {
  const formats::NpzReader archive(folder.write(input));
  for (const std::string& name : archive.names()) {
    require(archive.word(name).size() <= 256);
    read_numbers(archive.array(name));
  }
}

/// Both ways to cut text, which may be compressed or in UTF-16, must find the same words.
void text(Text input, const Folder& folder) {
  const Path path = folder.write(input);
  const auto count_digits = [](Text part) { return std::ranges::count_if(part, formats::is_digit); };
  std::int64_t digits = 0;
  for (formats::LineReader lines(path); lines.next();) {
    digits += count_digits(lines.line());
    require(formats::quote(lines.line()).size() < 250);
    if (lines.line_number() > enough) throw ReadEnough();
  }
  formats::TextPieces pieces(path, 0);
  std::string buffer;
  for (Text piece; !(piece = pieces.next(buffer, 64)).empty();) digits -= count_digits(piece);
  require(digits == 0);
}

/// gemm's tasks, which each parse a range of bytes, must find the values of the reader that goes in order.
void matrix_market(Text input, const Folder& folder) {
  const auto header = formats::read_matrix_market_header(folder.write(input));
  std::vector<double> in_order;
  formats::read_matrix_market(header, [&](std::span<const formats::MatrixEntry> entries) {
    for (const auto& [row, column, value] : entries) {
      require(row >= 0 && row < header.rows && column >= 0 && column < header.columns);
      in_order.push_back(value);
    }
  });
  const auto file = io::File::open(header.path);
  const std::int64_t start = formats::start_of_plain_text(file);
  if (start < 0) return;
  constexpr std::int64_t step = 23;
  std::string buffer;
  std::vector<double> values;
  std::vector<formats::MatrixEntry> entries;
  for (auto at = start + formats::TextPieces(header.path, header.size_line).skipped_bytes(); at < file.size();
       at += step) {
    formats::EntryParser parser(header);
    const Text piece = formats::read_lines_in(file, {at, std::min(at + step, file.size())}, buffer);
    try {
      header.is_coordinate ? parser.parse(piece, entries) : parser.parse(piece, values);
    } catch (const InputError&) {
      require(false);
    }
  }
  for (const auto& entry : entries) values.push_back(entry.value);
  require(std::ranges::equal(values, in_order,
                             [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
}

void linear_system(Text input, const Folder& folder) {
  write_parts(folder, input, {"a", "b"});
  const solve::SparseMatrix matrix = solve::read_sparse_matrix(folder.path() / "a");
  const std::vector<double> sides = solve::read_vectors(folder.path() / "b", matrix.size);
  require(matrix.size == 0 || sides.size() % matrix.size == 0);
}

void tiles(Text input, const Folder& folder) {
  const auto manifest =
      gemm::TilesManifest::read(folder.write(input, gemm::TilesManifest::file_name).parent_path());
  std::int64_t covered = 0;
  for (const auto& slice : manifest.slices) {
    covered += slice.block.size();
    for (const auto& other : manifest.slices)
      require(&other == &slice || other.block.overlap(slice.block).empty());
  }
  require(covered == manifest.whole.size());
}

void gmsh(Text input, const Folder& folder) {
  const solve::poisson::Mesh mesh = solve::poisson::read_mesh(folder.write(input));
  for (const formats::MeshGroup& group : mesh.groups) {
    for (const std::int32_t element : group.elements) {
      for (const std::int32_t node : mesh.element(group.dimension, element))
        require(node >= 0 && node < mesh.node_count());
    }
  }
}

/// NetCDF-4 is left out, since HDF5 parses all of it.
void netcdf(Text input, const Folder& folder) {
  if (!input.starts_with("CDF")) throw InputError("not classic NetCDF");
  const formats::NetcdfReader file(folder.write(input));
  for (const auto& variable : file.variables()) {
    std::int64_t size = 1;
    for (const std::int64_t length : variable.shape) size = std::min(size * std::min(length, enough), enough);
    if (size == 0 || size == enough) continue;
    std::vector<double> values(size);
    file.read(variable, std::vector<std::int64_t>(variable.shape.size()), variable.shape, values);
    for (const double value : values) require(!std::isinf(value));
  }
}

void units(Text input, const Folder& /*folder*/) {
  const Text unit = formats::take_until(input, '\n');
  const advect::TimeUnit clock = advect::time_unit(unit, input);
  const double speed = advect::speed_unit(unit).value_or(0);
  require(std::isfinite(clock.origin + clock.seconds + speed));
  if (clock.seconds == 0 && speed == 0) throw InputError("no unit");
}

void formula(Text input, const Folder& /*folder*/) {
  // A command line cannot hold a null character.
  const solve::poisson::Formula parsed(std::string(input.substr(0, input.find('\0'))));
  require(std::isfinite(parsed({0.25, 0.5, 0.75})));
}

/// The first letter picks the kind of value.
void flag_value(Text input, const Folder& /*folder*/) {
  const Text kind = input.substr(0, 1);
  const std::string value(input.substr(kind.size()));
  std::int32_t whole = 0;
  std::uint64_t seed = 0;
  double real = 0;
  if (kind == "s") require(parse_bytes(value) >= 1);
  if (kind == "d") require(parse_devices(value).size() <= device_kinds.size());
  if (kind == "r") require(cli::parse_range(value).begin >= 0);
  if (kind == "l") require(cli::parse_counted_ranges(value).back().first >= 1);
  if (kind == "w") cli::parse_into(whole, value);
  if (kind == "u") cli::parse_into(seed, value);
  if (kind == "x") cli::parse_into(real, value);
  require(std::isfinite(real));
}

/// The container of checkpoints and factors. It is sealed here, or no changed table would be parsed.
void sealed(Text input, const Folder& folder) {
  auto parts = parts_of(input, {"data", "table"});
  const Text table = parts["table"];
  const std::array<std::uint64_t, 2> seal{table.size(), checksum(std::span(table))};
  const Text ending(reinterpret_cast<const char*>(seal.data()), sizeof seal);
  const SealedReader file(folder.write(fmt::format("triga sealed 1\r\n{}{}{}", parts["data"], table, ending)),
                          {"test"});
  for (const std::string& section : file.sections()) {
    if (file.bytes(section) >= 4) require(file.value<char>(section) == file.all<char>(section).front());
    require(std::ssize(file.text(section)) == file.bytes(section));
  }
}

using Target = void (*)(Text, const Folder&);

const std::map<Text, Target> targets{
    {"cassandra", [](Text input, const Folder& folder) { read_model(folder.write(input, "m.mdp")); }},
    {"drn", [](Text input, const Folder& folder) { read_model(folder.write(input, "m.drn"), "1"); }},
    {"flag-value", flag_value},
    {"formula", formula},
    {"gmsh", gmsh},
    {"hydro", [](Text input, const Folder& /*folder*/) { hydro::parse_problem(input, "input", {}); }},
    {"linear-system", linear_system},
    {"matrix-market", matrix_market},
    {"mdp-arrays", mdp_arrays},
    {"netcdf", netcdf},
    {"nodes",
     [](Text input, const Folder& folder) {
       require(gemm::read_nodes(folder.write(input)).back().budget() > 0);
     }},
    {"npy",
     [](Text input, const Folder& folder) {
       read_numbers(formats::open_npy(formats::open_npy_file(folder.write(input))));
     }},
    {"npz", npz},
    {"petsc", petsc},
    {"platform", [](Text input, const Folder& folder) { perfmodels::find_platform(folder.write(input)); }},
    {"prism", prism},
    {"sealed", sealed},
    {"storm", storm},
    {"text", text},
    {"tiles", tiles},
    {"timings",
     [](Text input, const Folder& folder) { detail::decode_models(detail::read_json(folder.write(input))); }},
    {"units", units}};

}  // namespace

bool accepts(std::string_view target, std::string_view input) {
  if (!targets.contains(target)) throw std::logic_error(fmt::format("there is no target '{}'", target));
  log::set_level(log::Level::error);
  try {
    targets.at(target)(input, Folder());
  } catch (const ReadEnough&) {
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const sparse::SingularMatrix&) {
    return false;
  }
  return true;
}

}  // namespace triga::fuzz
