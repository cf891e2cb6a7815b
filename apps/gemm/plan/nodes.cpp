#include <fmt/core.h>

#include <cmath>

#include "apps/formats/line_reader.hpp"
#include "apps/formats/text.hpp"
#include "apps/gemm/plan/plan.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace triga::gemm {
namespace {

using formats::LineReader;

enum class Column { name, memory, gflops, cores, queue, unknown };

constexpr std::array<std::pair<std::string_view, Column>, 10> headings{{{"name", Column::name},
                                                                        {"node", Column::name},
                                                                        {"host", Column::name},
                                                                        {"memory", Column::memory},
                                                                        {"gflops", Column::gflops},
                                                                        {"speed", Column::gflops},
                                                                        {"cores", Column::cores},
                                                                        {"cpus", Column::cores},
                                                                        {"queue", Column::queue},
                                                                        {"partition", Column::queue}}};
constexpr std::int64_t least_memory = std::int64_t{256} << 20;

/// A space as the separator stands for any run of blanks.
std::vector<std::string_view> split(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  while (!line.empty()) {
    std::string_view cell =
        separator == ' ' ? formats::take_word(line) : formats::take_until(line, separator);
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = cell.substr(1, cell.size() - 2);
    cells.push_back(formats::trim(cell));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

Column column_named(std::string_view heading) {
  for (const auto& [name, column] : headings) {
    if (name == formats::to_lower(heading)) return column;
  }
  return Column::unknown;
}

/// Names go into the batch system's directives, where nothing can be quoted.
std::string read_name(const LineReader& lines, std::string_view cell) {
  if (formats::to_lower(cell).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") !=
      std::string::npos) {
    lines.fail_expecting("a name of letters, digits, dots, hyphens and underscores", cell);
  }
  return std::string(cell);
}

std::int64_t read_memory(const LineReader& lines, std::string_view cell) {
  try {
    if (const std::int64_t bytes = parse_bytes(cell); bytes >= least_memory) return bytes;
  } catch (const InputError&) {
    // The message below also gives the line.
  }
  lines.fail_expecting("a memory of at least 256M, with its unit as in 32G", cell);
}

Node read_node(const LineReader& lines, const std::vector<Column>& columns,
               const std::vector<std::string_view>& cells) {
  if (cells.size() > columns.size()) lines.expect_end(cells[columns.size()]);
  Node node;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::string_view cell = cells[index];
    if (cell.empty()) continue;
    if (columns[index] == Column::name) node.name = read_name(lines, cell);
    if (columns[index] == Column::queue) node.queue = read_name(lines, cell);
    if (columns[index] == Column::memory) node.memory = read_memory(lines, cell);
    if (columns[index] == Column::gflops) node.gflops = lines.number(cell, "a speed in GFLOPS");
    if (columns[index] == Column::cores) node.cores = lines.count(cell, "a number of cores");
  }
  if (node.name.empty() || node.memory == 0 || !(node.gflops >= 1e-3 && node.gflops <= 1e9)) {
    lines.fail("a node needs a name, a memory and a speed above 0 in GFLOPS, as in 'n01 32G 400'");
  }
  if (node.cores == 0) lines.fail("a node needs at least one core");
  return node;
}

}  // namespace

std::vector<Node> read_nodes(const std::filesystem::path& path) {
  LineReader lines(path);
  std::vector<Column> columns{Column::name, Column::memory, Column::gflops, Column::cores, Column::queue};
  std::vector<Node> nodes;
  char separator = 0;
  while (lines.next_without_comment('#')) {
    const bool is_first = separator == 0;
    if (is_first) {
      const std::size_t found = lines.line().find_first_of(",;");
      separator = found == std::string_view::npos ? ' ' : lines.line()[found];
    }
    const auto cells = split(lines.line(), separator);
    if (cells.empty()) continue;
    if (!is_first ||
        std::ranges::none_of(cells, [](auto cell) { return column_named(cell) == Column::memory; })) {
      nodes.push_back(read_node(lines, columns, cells));
      continue;
    }
    columns.clear();
    for (const std::string_view cell : cells) {
      const Column column = column_named(cell);
      if (column == Column::unknown) {
        log::warning("{}: the column {} is ignored", path.string(), formats::quote(cell));
      } else if (std::ranges::count(columns, column) > 0) {
        lines.fail("the column " + formats::quote(cell) + " repeats an earlier one");
      }
      columns.push_back(column);
    }
  }
  if (nodes.empty()) lines.fail("there is no node; give a line such as 'n01 32G 400' for each");
  return nodes;
}

}  // namespace triga::gemm
