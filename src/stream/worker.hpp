#pragma once

#include "volume/copier.hpp"

#include <cubrick/timer.hpp>

#include <tbb/concurrent_queue.h>

#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <thread>

namespace cubrick::stream {

/// Why a job must stop: its first failure on any thread, or its caller's request.
class Halt {
public:
  explicit Halt(const Monitor& monitor) : monitor_(monitor) {}

  /// Throws that reason, if there is one.
  void check() const;
  /// Keeps the exception being handled, unless it is not the first.
  void note_failure();

private:
  const Monitor& monitor_;
  std::once_flag noted_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};

/// A thread that runs transfers in order, on a lane of its own. Failures go to the Halt, and end all tasks.
class Worker {
public:
  using Task = std::function<void(Copier&)>;

  /// Adds the time of its tasks to `seconds`.
  Worker(const Context& context, Halt& halt, double& seconds);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Waits for the tasks, and for what they queued on the device.
  ~Worker();

  std::future<void> submit(Task task);

private:
  Halt& halt_;
  double& seconds_;
  Copier copier_;
  tbb::concurrent_bounded_queue<std::packaged_task<void()>> tasks_;
  std::thread thread_;
};

} // namespace cubrick::stream
