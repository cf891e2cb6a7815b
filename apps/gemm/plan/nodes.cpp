#include <fmt/core.h>

#include <cmath>

#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/gemm/plan/plan.hpp"
#include "runtime/error.hpp"
#include "runtime/support/log.hpp"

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

Column column_named(std::string_view heading) {
  for (const auto& [name, column] : headings) {
    if (name == formats::to_lower(heading)) return column;
  }
  return Column::unknown;
}

bool are_headings(const std::vector<std::string_view>& cells) {
  return std::ranges::any_of(cells, [](auto cell) { return column_named(cell) == Column::memory; });
}

/// Removes the first cell of `line`. A space as the separator stands for any run of blanks.
std::string_view take_cell(std::string_view& line, char separator) {
  const auto is_separator = [&](char next) {
    return separator == ' ' ? formats::is_blank(next) : next == separator;
  };
  std::size_t end = 0;
  // A separator within quotes belongs to the cell.
  if (const std::size_t start = line.find_first_not_of(' '); start < line.size() && line[start] == '"') {
    for (end = start; end < line.size() && line[end] == '"';)
      end = std::min(line.find('"', end + 1), line.size() - 1) + 1;
  }
  while (end < line.size() && !is_separator(line[end])) ++end;
  std::string_view cell = formats::trim(line.substr(0, end));
  line.remove_prefix(std::min(end + 1, line.size()));
  if (separator == ' ') line = formats::trim(line);
  if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
    cell = cell.substr(1, cell.size() - 2);
  return formats::trim(cell);
}

std::vector<std::string_view> split(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  while (!line.empty()) cells.push_back(take_cell(line, separator));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// Tabs count only in a spreadsheet's headings, since people use several of them to align columns.
char separator_of(std::string_view first_line) {
  if (const std::size_t found = first_line.find_first_of(",;"); found != std::string_view::npos)
    return first_line[found];
  const auto count_known = [&](char separator) {
    return std::ranges::count_if(split(first_line, separator),
                                 [](auto cell) { return column_named(cell) != Column::unknown; });
  };
  const bool is_export =
      first_line.find("\t\t") == std::string_view::npos && are_headings(split(first_line, '\t'));
  return is_export && count_known('\t') >= count_known(' ') ? '\t' : ' ';
}

/// Spreadsheets write a decimal comma in much of the world, and then semicolons between the cells and perhaps
/// a point before the thousands. Elsewhere a comma stands there.
std::string with_decimal_point(const LineReader& lines, std::string_view cell) {
  std::string text(cell);
  const bool has_semicolons = lines.line().find(';') != std::string_view::npos;
  const std::size_t mark = text.find_first_of(has_semicolons ? ",." : ",");
  if (mark == std::string::npos) return text;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", mark + 1), text.size());
  if (end == mark + 4 && mark <= 3 && !text.starts_with('0'))
    lines.fail(formats::quote(cell) + " may have decimals or thousands; write it as in 1.2 or 1200");
  text[mark] = '.';
  return text;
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
  const std::string size = with_decimal_point(lines, cell);
  try {
    if (const std::int64_t bytes = parse_bytes(size); bytes >= least_memory) return bytes;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // The message below also gives the line.
  }
  lines.fail_expecting("a memory of at least 256M, with its unit as in 32G", cell);
}

/// Whether there is one cell for each column that a node needs, and none too many.
bool fills_columns(const std::vector<std::string_view>& cells, const std::vector<Column>& columns) {
  if (cells.size() > columns.size()) return false;
  int needed = 3;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const Column column = columns[index];
    if (column != Column::memory && column != Column::unknown && formats::count_words(cells[index]) > 1)
      return false;
    needed -= column <= Column::gflops && !cells[index].empty() ? 1 : 0;
  }
  return needed == 0;
}

Node read_node(const LineReader& lines, const std::vector<Column>& columns,
               const std::vector<std::string_view>& cells) {
  if (cells.size() > columns.size()) lines.expect_end(cells.back());
  Node node;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::string_view cell = cells[index];
    if (cell.empty()) continue;
    if (columns[index] == Column::name) node.name = read_name(lines, cell);
    if (columns[index] == Column::queue) node.queue = read_name(lines, cell);
    if (columns[index] == Column::memory) node.memory = read_memory(lines, cell);
    if (columns[index] == Column::gflops)
      node.gflops = lines.number(with_decimal_point(lines, cell), "a speed in GFLOPS");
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
    const std::string_view line = lines.line();
    const bool is_first = separator == 0;
    // Excel's hint at the separator.
    if (is_first && line.size() <= 5 && line.starts_with("sep=")) continue;
    if (is_first) separator = separator_of(line);
    auto cells = split(line, separator);
    // Under such headings, a row may still have been aligned by hand.
    if (separator == '\t' && !is_first && !fills_columns(cells, columns)) cells = split(line, ' ');
    if (cells.empty()) continue;
    if (!is_first || !are_headings(cells)) {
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
