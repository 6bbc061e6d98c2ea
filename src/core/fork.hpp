#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace cubrick {

/// How many forks lie between this process and the one that first asked.
inline std::uint64_t fork_generation() {
  static std::atomic<std::uint64_t> generation = 0;
  [[maybe_unused]] static const int counting = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation;
}

} // namespace cubrick
