#include "tools/cli/named_files.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "runtime/error.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/support/environment.hpp"

namespace triga::cli {
namespace {

constexpr const char* comparison_variable = "TRIGA_COMPARISON_OUTPUTS";

/// Of `--flag=value` and `-fvalue`. Any other word is its own value.
std::string value_in(const std::string& word) {
  if (word.starts_with("--")) return word.substr(word.find('=') + 1);
  return word.starts_with('-') && word.size() > 2 ? word.substr(2) : word;
}

}  // namespace

void require_named_once(const std::filesystem::path& output, const std::vector<std::string>& words) {
  const auto names_it = [&](const std::string& word) { return io::is_same_file(output, value_in(word)); };
  if (std::ranges::count_if(words, names_it) < 2) return;
  throw InputError(output.string() +
                   ": would replace a file that another argument names; results need a file of their own");
}

std::string comparison_setting(const std::vector<std::string>& outputs) {
  std::ostringstream setting;
  setting << comparison_variable << "= ";
  for (const std::string& output : outputs) setting << std::quoted(output) << ' ';
  return setting.str();
}

void note_comparison() {
  const auto setting = detail::variable(comparison_variable);
  if (!setting) return;
  io::note_repetition();
  std::istringstream outputs(*setting);
  for (std::string output; outputs >> std::quoted(output);) io::note_replacement(output, output);
}

}  // namespace triga::cli
