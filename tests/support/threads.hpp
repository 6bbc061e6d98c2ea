#pragma once

#include <latch>
#include <thread>
#include <vector>

namespace cubrick::test {

/// Runs `work(index)` on threads that start together, and waits for them.
template <class Work> void on_threads(int count, Work work) {
  std::latch ready(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      ready.arrive_and_wait();
      work(index);
    });
  }
}

} // namespace cubrick::test
