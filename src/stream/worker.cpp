#include "stream/worker.hpp"

#include "device/backend.hpp"
#include "volume/monitor.hpp"

namespace cubrick::stream {

void Halt::check() const {
  if (failed_) {
    std::rethrow_exception(failure_);
  }
  throw_if_stopped(monitor_);
}

void Halt::note_failure() {
  std::call_once(noted_, [&] {
    failure_ = std::current_exception();
    failed_ = true;
  });
}

Worker::Worker(const Context& context, Halt& halt, double& seconds)
    : halt_(halt), seconds_(seconds), copier_(Context(context.backend().borrow_lane()), [&halt] { halt.check(); }),
      thread_([this] {
        std::packaged_task<void()> task;
        for (tasks_.pop(task); task.valid(); tasks_.pop(task)) {
          task();
        }
      }) {}

Worker::~Worker() {
  tasks_.emplace();
  thread_.join();
  settle(copier_.context());
}

std::future<void> Worker::submit(Task task) {
  std::packaged_task<void()> guarded([this, task = std::move(task)] {
    try {
      const ScopedTimer timer(seconds_);
      halt_.check();
      task(copier_);
    } catch (...) {
      halt_.note_failure();
    }
  });
  std::future<void> done = guarded.get_future();
  tasks_.push(std::move(guarded));
  return done;
}

} // namespace cubrick::stream
