#include "tools/report/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "tools/report/text_file.hpp"

namespace triga::report {
namespace {

constexpr std::array palette{"#4269d0", "#e08b00", "#3ca951", "#e5533d", "#a463f2", "#2a9d9a"};
constexpr const char* ink = "#1c2330";
constexpr const char* faint = "#d9dde4";

class Svg {
 public:
  void text(double x, double y, const std::string& words, const char* anchor = "start",
            const char* colour = ink) {
    body_ += fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' fill='{}'>", x, y, anchor, colour);
    // The detour through JSON replaces what is not UTF-8.
    for (const char letter : nlohmann::json::parse(compact(words)).get<std::string>()) {
      const bool is_markup = letter == '<' || letter == '>' || letter == '&';
      body_ += is_markup ? fmt::format("&#{};", int{letter})
                         : std::string(1, static_cast<unsigned char>(letter) < ' ' ? ' ' : letter);
    }
    body_ += "</text>\n";
  }

  void line(double x0, double y0, double x1, double y1, const char* colour, double width = 1) {
    body_ += fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{}'/>\n", x0, y0,
                         x1, y1, colour, width);
  }

  void dot(double x, double y, const char* colour) {
    body_ += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5' fill='{}'/>\n", x, y, colour);
  }

  [[nodiscard]] std::string finish(double width, double height) const {
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
        "font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' "
        "fill='#fff'/>\n{2}</svg>\n",
        width, height, body_);
  }

 private:
  std::string body_;
};

/// Whole powers of ten around some numbers.
struct Decades {
  int low = std::numeric_limits<int>::max();
  int high = std::numeric_limits<int>::min();

  void admit(double value) {
    low = std::min(low, static_cast<int>(std::floor(std::log10(value))));
    high = std::max(high, static_cast<int>(std::floor(std::log10(value))) + 1);
  }
  [[nodiscard]] double share(double power) const { return (power - low) / (high - low); }
  [[nodiscard]] int step() const { return (high - low + 3) / 4; }
};

using Curves = std::vector<const perfmodels::ModelCurve*>;

void draw_panel(Svg& svg, double left, double bottom, const Curves& curves,
                const std::map<std::string, const char*>& colours) {
  constexpr double width = 190;
  constexpr double height = 120;
  Decades efforts;
  Decades times;
  for (const auto* curve : curves) {
    for (const auto& point : curve->points) {
      efforts.admit(point.effort);
      times.admit(point.seconds);
    }
  }
  svg.text(left, bottom - height - 10, curves.front()->codelet);
  for (int power = efforts.low; power <= efforts.high; power += efforts.step()) {
    const double x = left + width * efforts.share(power);
    svg.line(x, bottom, x, bottom - height, faint);
    svg.text(x, bottom + 15, fmt::format("1e{}", power), "middle");
  }
  for (int power = times.low; power <= times.high; power += times.step()) {
    const double y = bottom - height * times.share(power);
    svg.line(left, y, left + width, y, faint);
    svg.text(left - 4, y + 4, format_seconds(std::pow(10, power)), "end");
  }
  const auto x_of = [&](const auto& point) { return left + width * efforts.share(std::log10(point.effort)); };
  const auto y_of = [&](const auto& point) {
    return bottom - height * times.share(std::log10(point.seconds));
  };
  for (const auto* curve : curves) {
    const auto* before = &curve->points.front();
    for (const auto& point : curve->points) {
      svg.line(x_of(*before), y_of(*before), x_of(point), y_of(point), colours.at(curve->device), 1.5);
      svg.dot(x_of(point), y_of(point), colours.at(curve->device));
      before = &point;
    }
  }
}

}  // namespace

std::string format_seconds(double seconds) {
  if (seconds >= 999.5) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995 || seconds == 0) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                              : fmt::format("{:.3g} us", seconds * 1e6);
}

std::string chart_times(const std::string& title, std::span<const TimeBar> bars) {
  constexpr double left = 230;
  constexpr double width = 520;
  constexpr double row = 28;
  double longest = 1e-9;
  for (const TimeBar& bar : bars) longest = std::max(longest, bar.most);
  const auto x_of = [&](double seconds) { return left + width * seconds / longest; };
  Svg svg;
  svg.text(12, 22, title);
  double y = 24;
  for (const TimeBar& bar : bars) {
    y += row;
    svg.text(left - 8, y + 4, bar.label, "end");
    if (!bar.failure.empty()) {
      svg.text(left, y + 4, "failed: " + bar.failure, "start", palette[3]);
      continue;
    }
    svg.line(left, y, x_of(bar.median), y, "#97bbf5", 18);
    svg.line(left, y, x_of(bar.lower_bound), y, palette[0], 18);
    svg.line(x_of(bar.least), y, x_of(bar.most), y, ink, 1.5);
    for (const double end : {bar.least, bar.most}) svg.line(x_of(end), y - 4, x_of(end), y + 4, ink);
    svg.text(x_of(bar.most) + 8, y + 4, format_seconds(bar.median));
  }
  svg.text(left, y + row + 4, "Bar: median time computing. Dark part: lower bound. Line: least to most.");
  return svg.finish(left + width + 80, y + row + 18);
}

std::string chart_models(std::span<const perfmodels::ModelCurve> curves) {
  constexpr int columns = 4;
  constexpr double panel_width = 270;
  constexpr double panel_height = 175;
  std::map<std::string, const char*> colours;
  std::map<std::string, Curves> by_codelet;
  for (const auto& curve : curves) {
    colours.emplace(curve.device, palette.at(colours.size() % palette.size()));
    by_codelet[curve.codelet].push_back(&curve);
  }
  Svg svg;
  double top = 22;
  svg.text(12, top,
           curves.empty() ? "There are no models yet."
                          : "A task's time against its effort: its bytes plus half its flops");
  for (const auto& [device, colour] : colours) svg.text(12, top += 17, device, "start", colour);
  int panel = 0;
  double bottom = top;
  for (const auto& [codelet, its_curves] : by_codelet) {
    if (panel % columns == 0) bottom += panel_height;
    draw_panel(svg, 62 + panel_width * (panel++ % columns), bottom, its_curves, colours);
  }
  return svg.finish(columns * panel_width + 10, bottom + 30);
}

}  // namespace triga::report
