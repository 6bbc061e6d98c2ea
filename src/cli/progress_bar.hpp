#pragma once

#include <chrono>
#include <string_view>

namespace cubrick::cli {

/// Shows a job's progress on standard error, if that is a terminal and the job takes a while. It leaves
/// the line blank when it ends.
class ProgressBar {
public:
  explicit ProgressBar(std::string_view label) : label_(label) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void operator()(double done);

private:
  using Clock = std::chrono::steady_clock;

  std::string_view label_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::milliseconds(250);
  bool drawn_ = false;
};

} // namespace cubrick::cli
