#include "apps/advect/readers/units.hpp"

#include <udunits2.h>

#include <cmath>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "apps/formats/text/text.hpp"
#include "runtime/support/shared_library.hpp"

namespace triga::advect {
namespace {

/// No unit is longer, and a text that is would only cost time.
constexpr std::size_t longest_unit = 100;

const SharedLibrary& udunits() {
  static const SharedLibrary library({TRIGA_UDUNITS_FILES}, "UDUNITS-2");
  return library;
}

#define TRIGA_UT(function) TRIGA_FIND(udunits(), function)

const ut_system* known_units() {
  static const ut_system* const system = [] {
    TRIGA_UT(ut_set_error_message_handler)(TRIGA_UT(ut_ignore));
    const ut_system* read = TRIGA_UT(ut_read_xml)(nullptr);
    if (read == nullptr)
      throw Error("UDUNITS-2 cannot read its list of units; set UDUNITS2_XML_PATH to its file udunits2.xml");
    return read;
  }();
  return system;
}

using Unit = std::unique_ptr<ut_unit, void (*)(ut_unit*)>;

Unit own(ut_unit* unit) {
  return {unit, TRIGA_UT(ut_free)};
}

Unit parse(std::string_view text) {
  // Its scanner copies a line break to the standard output.
  std::string line(formats::trim(text));
  for (char& letter : line) letter = formats::is_blank(letter) ? ' ' : letter;
  // It knows neither TeX's braces nor a raised minus.
  std::erase_if(line, [](char letter) { return letter == '{' || letter == '}'; });
  for (const auto& [raised, plain] : {std::pair("⁻¹", "-1"), std::pair("⁻²", "-2"), std::pair("⁻³", "-3")}) {
    for (std::size_t at = line.find(raised); at != std::string::npos; at = line.find(raised))
      line.replace(at, std::string_view(raised).size(), plain);
  }
  return own(TRIGA_UT(ut_parse)(known_units(), line.c_str(), UT_UTF8));
}

/// A length and a duration that were run together, as in "ms-1", which UDUNITS-2 takes for milliseconds.
std::optional<double> speed_without_blanks(std::string_view text) {
  const bool has_exponent = text.ends_with("-1");
  if (has_exponent) text.remove_suffix(2);
  for (std::size_t split = text.size(); split-- > 1;) {
    std::string_view duration = text.substr(split);
    if (!has_exponent) {
      if (!duration.starts_with('/') && !duration.starts_with("per")) continue;
      duration.remove_prefix(duration.starts_with('/') ? 1 : 3);
    }
    const auto metres = size_in(text.substr(0, split), "m");
    const auto seconds = duration_unit(duration);
    if (metres && seconds) return *metres / *seconds;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> size_in(std::string_view units, std::string_view base) {
  if (units.empty() || units.size() > longest_unit) return std::nullopt;
  // Its parser has global state.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  // It would also convert a unit to its reciprocal, so the test is on their ratio.
  const Unit ratio = own(TRIGA_UT(ut_divide)(parse(units).get(), parse(base).get()));
  if (!ratio || TRIGA_UT(ut_is_dimensionless)(ratio.get()) == 0) return std::nullopt;
  const std::unique_ptr<cv_converter, void (*)(cv_converter*)> converter(
      TRIGA_UT(ut_get_converter)(ratio.get(), parse("1").get()), TRIGA_UT(cv_free));
  const double size = converter ? TRIGA_UT(cv_convert_double)(converter.get(), 1) : 0;
  return std::isnormal(size) && size > 0 ? std::optional(size) : std::nullopt;
}

std::optional<double> length_unit(std::string_view units) {
  const auto metres = size_in(units, "m");
  return metres ? metres : size_in(formats::to_lower(units), "m");
}

std::optional<double> duration_unit(std::string_view units) {
  const std::string word = formats::to_lower(units);
  // UDUNITS-2 has no plural of "hr" and "min".
  return size_in(word == "hrs" || word == "mins" ? word.substr(0, word.size() - 1) : word, "s");
}

std::optional<double> speed_unit(std::string_view units) {
  if (units.size() > longest_unit) return std::nullopt;
  std::string plain = formats::to_lower(units);
  std::erase_if(plain, [](char letter) {
    return std::string_view(" _.*^{}()").find(letter) != std::string_view::npos;
  });
  if (plain.empty()) return 1;
  if (plain == "kn" || plain == "kt" || plain == "kts") return size_in("knot", "m/s");
  if (const auto size = size_in(units, "m/s")) return size;
  // Without its point, a factor would be another number.
  return formats::is_digit(plain.front()) ? std::nullopt : speed_without_blanks(plain);
}

}  // namespace triga::advect
