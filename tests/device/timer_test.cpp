#include "support/devices.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/timer.hpp>

#include <thread>

namespace cubrick::test {
namespace {

class Timers : public OnEachDevice {};
ON_EACH_DEVICE(Timers);

TEST_P(Timers, MeasureFromStartToStop) {
  const auto pause = [&] {
    context().synchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  };
  double total = 1;
  Timer timer(context());
  {
    const ScopedTimer scope(context(), total);
    pause();
  }
  const double running = timer.seconds();
  timer.stop();
  const double stopped = timer.seconds();
  pause();
  EXPECT_GE(total, 1.009);
  EXPECT_GE(running, 0.009);
  EXPECT_GE(stopped, running);
  EXPECT_EQ(timer.seconds(), stopped);
}

class HostCompiler : public OnEachDevice {};
ON_DEVICES(HostCompiler, "cuda");

TEST_P(HostCompiler, CannotRunAFunctionOnAGpu) {
  EXPECT_FAILS(InvalidArgument, for_each(context(), 1, [](std::int64_t) {}), "move the call to a .cu file");
}

} // namespace
} // namespace cubrick::test
