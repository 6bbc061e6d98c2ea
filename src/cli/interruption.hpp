#pragma once

#include <stop_token>
#include <thread>

namespace cubrick::cli {

/// While it lives, the first SIGINT, SIGTERM or SIGHUP asks for a stop and does not end the process.
/// Only one exists at a time.
class Interruption {
public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }
  /// Returns once a signal has come.
  void wait() { watcher_.join(); }
  /// Dies of the signal that came, so that a calling script sees an interruption and stops too.
  static void end_process();

private:
  std::stop_source stop_;
  std::jthread watcher_;
};

} // namespace cubrick::cli
