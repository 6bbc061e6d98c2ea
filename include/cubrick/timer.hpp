#pragma once

#include <cubrick/context.hpp>

#include <chrono>

namespace cubrick {

/// Times a context's work: by events in its stream on a GPU, and by the clock on the CPU.
class Timer {
public:
  /// Starts it.
  explicit Timer(Context context);
  /// Times the host.
  Timer();

  /// Neither waits.
  void start();
  void stop();
  /// From the last start to the last stop, or to now if it still runs. Waits for the work between them.
  [[nodiscard]] double seconds() const;

private:
  struct Moment {
    std::chrono::steady_clock::time_point clock;
    std::shared_ptr<void> event;
  };

  [[nodiscard]] Moment now() const;

  std::optional<Context> context_;
  Moment start_;
  std::optional<Moment> stop_;
};

/// Adds to `seconds` the time that a context's work takes while it lives, or without one, the host's time.
/// It waits for that work when it ends. If the device has failed, the total becomes NaN.
class ScopedTimer {
public:
  ScopedTimer(const Context& context, double& seconds) : timer_(context), seconds_(seconds) {}
  explicit ScopedTimer(double& seconds) : seconds_(seconds) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer();

private:
  Timer timer_;
  double& seconds_;
};

} // namespace cubrick
