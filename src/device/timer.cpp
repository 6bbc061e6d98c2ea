#include <cubrick/error.hpp>
#include <cubrick/timer.hpp>

#include "device/backend.hpp"

#include <cmath>

namespace cubrick {

Timer::Timer(Context context) : context_(std::move(context)), start_(now()) {}
Timer::Timer() : start_(now()) {}

Timer::Moment Timer::now() const {
  return {std::chrono::steady_clock::now(), context_ ? context_->backend().mark_time() : nullptr};
}

void Timer::start() {
  stop_.reset();
  start_ = now();
}

void Timer::stop() { stop_ = now(); }

double Timer::seconds() const {
  const Moment end = stop_ ? *stop_ : now();
  return context_ && end.event ? context_->backend().seconds_between(start_.event, end.event)
                               : std::chrono::duration<double>(end.clock - start_.clock).count();
}

ScopedTimer::~ScopedTimer() {
  try {
    seconds_ += timer_.seconds();
  } catch (const Error&) {
    seconds_ = NAN;
  }
}

} // namespace cubrick
