#include "device/probe.hpp"
#include "support/devices.hpp"

#include <numeric>

namespace cubrick::test {
namespace {

TEST(DeviceChoice, TheCpuIsAlwaysThere) {
  const DeviceInfo cpu = devices().front();
  EXPECT_EQ(cpu.device, choose_device("cpu"));
  EXPECT_TRUE(cpu.fit.ok);
  EXPECT_GT(cpu.processors, 0);
  EXPECT_GT(available_memory(cpu.device), 0);
  EXPECT_LT(available_memory(cpu.device), cpu.total_memory);
}

TEST(DeviceChoice, AutoTakesAGpuOnlyIfOneIsFit) {
  const Verdict status = cuda_status();
  EXPECT_EQ(choose_device("auto").is_cuda(), status.ok);
  if (!status.ok) {
    EXPECT_FALSE(status.reason.empty());
    EXPECT_FAILS(DeviceError, choose_device("cuda"), status.reason);
  }
  EXPECT_FAILS(DeviceError, choose_device("cuda:999"), "cuda:999");
  EXPECT_FAILS(DeviceError, Context(Device::cuda(999)), "cuda:999");
}

TEST(DeviceChoice, OtherTextIsRefused) {
  for (const char* text : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_FAILS(InvalidArgument, choose_device(text), "names no device") << text;
  }
}

TEST(Fitness, NeedsADriverARuntimeAndCode) {
  const auto judge = [](int driver, int runtime, int capability) {
    DeviceInfo gpu;
    gpu.compute_capability = capability;
    const Verdict verdict = judge_gpu(gpu, {"", driver, runtime, {60, 86}, {90}, {}});
    EXPECT_EQ(verdict.ok, verdict.reason.empty());
    return verdict.reason;
  };
  EXPECT_EQ(judge(12020, 12060, 61), "");
  EXPECT_EQ(judge(13000, 13000, 89), "");
  EXPECT_EQ(judge(13000, 13000, 120), "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "driver supports CUDA 12.4", judge(12040, 13000, 90));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "6.1 is below 7.5", judge(13000, 13000, 61));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "CUDA_ARCHS=80", judge(13000, 13000, 80));
  EXPECT_NE(judge(13000, 13000, 0), "");
}

using Buffers = OnEachDevice;

TEST_P(Buffers, HoldTheirValuesAndAreAccountedFor) {
  std::vector<std::uint32_t> values(1'000'003);
  std::iota(values.begin(), values.end(), 7);
  {
    Buffer<std::uint32_t> first(context(), values);
    const Buffer<std::uint32_t> second = std::move(first);
    EXPECT_EQ(second.device(), device());
    EXPECT_EQ(second.to_host(), values);
    EXPECT_EQ(context().memory_use().current, 4 * values.size());
  }
  context().release_cached_memory();
  EXPECT_EQ(context().memory_use().current, 0);
  EXPECT_EQ(context().memory_use().peak, 4 * values.size());
}

TEST_P(Buffers, OutliveTheirContext) {
  const std::vector<int> values{1, 2, 3};
  const Buffer<int> buffer(Context(device()), values);
  EXPECT_EQ(buffer.to_host(), values);
}

TEST_P(Buffers, TooLargeIsAnErrorThatLeavesTheContextUsable) {
  EXPECT_FAILS(OutOfMemory, Buffer<double>(context(), SIZE_MAX / 4), "cannot allocate");
  if (device().is_cuda()) {
    EXPECT_FAILS(OutOfMemory, Buffer<char>(context(), 2 * device_info(device()).total_memory), "out of memory");
  }
  EXPECT_EQ(Buffer<int>(context(), std::vector{5}).to_host(), std::vector{5});
  EXPECT_EQ(context().memory_use().current, 0);
}

ON_EACH_DEVICE(Buffers);

} // namespace
} // namespace cubrick::test
