#pragma once

#include <cubrick/source.hpp>

namespace cubrick {

inline void throw_if_stopped(const Monitor& monitor) {
  if (monitor.stop.stop_requested()) {
    throw Cancelled("the job was cancelled");
  }
}

inline void report_progress(const Monitor& monitor, std::int64_t done, std::int64_t total) {
  if (monitor.progress) {
    monitor.progress(static_cast<double>(done) / static_cast<double>(total));
  }
}

/// For a step of a job that reports 1 itself. `monitor` must outlive it.
inline Monitor short_of_the_end(const Monitor& monitor) {
  return {[&](double done) { monitor.progress&& done < 1 ? monitor.progress(done) : void(); }, monitor.stop};
}

} // namespace cubrick
