#include "runtime/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace triga {
namespace {

constexpr int bar_width = 30;
constexpr double seconds_between_drawings = 0.1;
constexpr const char* erase_line = "\r\033[K";

std::string format_duration(double seconds) {
  const auto whole = static_cast<long>(std::ceil(std::min(seconds, 1e9)));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

Progress::~Progress() {
  if (drawn_) std::fputs(erase_line, stderr);
}

void Progress::update(double fraction) {
  if (!visible_) return;
  const double now = elapsed_.seconds();
  if (now < next_drawing_) return;
  next_drawing_ = now + seconds_between_drawings;
  drawn_ = true;

  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0.0;
  const std::string bar(static_cast<std::size_t>(done * bar_width), '#');
  const std::string left = done > 0 ? format_duration(now * (1 - done) / done) + " left" : "starting";
  const auto line =
      fmt::format("{}{} [{:<{}}] {:3.0f}%  {}", erase_line, label_, bar, bar_width, 100 * done, left);
  std::fputs(line.c_str(), stderr);
}

}  // namespace triga
