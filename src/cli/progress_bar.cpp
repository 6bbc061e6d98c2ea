#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace cubrick::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

} // namespace

ProgressBar::~ProgressBar() { std::cerr << (drawn_ ? kClearLine : ""); }

void ProgressBar::operator()(double done) {
  const Clock::time_point now = Clock::now();
  winsize terminal{};
  if (now < next_drawing_ || ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) {
    return;
  }
  next_drawing_ = now + std::chrono::milliseconds(100);
  drawn_ = true;
  constexpr std::size_t width = 30;
  const auto left = static_cast<long>(std::chrono::duration<double>(now - start_).count() * (1 - done) / done);
  const std::string line =
      fmt::format("{} [{:<{}}] {:3}%  {}:{:02} left", label_, std::string(static_cast<std::size_t>(done * width), '#'),
                  width, static_cast<int>(100 * done), left / 60, left % 60);
  std::cerr << std::string(kClearLine) + line.substr(0, terminal.ws_col > 0 ? terminal.ws_col - 1 : line.size());
}

} // namespace cubrick::cli
