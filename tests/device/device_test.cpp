#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <sstream>

namespace cubrick::test {
namespace {

/// A forked child lacks its parent's threads, so what they hold would look like leaks.
void expect_scenario(const char* name, const char* device) {
  const Process::Result result =
      Process::in_shell(R"(LSAN_OPTIONS=detect_leaks=0 exec "$@")", "cubrick-test-peer", {"--scenario", name, device})
          .finish();
  EXPECT_EQ(result.status, 0) << result.errors;
}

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

TEST(DeviceChoice, CountsAndListsAgree) {
  const std::vector<DeviceInfo> all = devices();
  ASSERT_EQ(gpu_count() + 1, std::ssize(all));
  for (const DeviceInfo& info : all) {
    EXPECT_EQ(device_info(info.device).name, info.name);
    EXPECT_EQ(fitness(info).ok, info.fit.ok);
    EXPECT_TRUE(summary(info).starts_with(to_string(info.device) + ' ' + info.name));
    EXPECT_EQ(summary(info).find('\n'), std::string::npos);
  }
  EXPECT_EQ(first_available_gpu().has_value(), cuda_status().ok);
  EXPECT_FAILS(DeviceError, device_info(Device::cuda(gpu_count())), "cannot use");
  EXPECT_FAILS(DeviceError, device_info(Device::cuda(-1)), "cannot use");
}

Process::Result list_devices_with(const std::string& variable) {
  return Process::in_shell(variable + R"( exec "$@")", "cubrick", {"devices"}).finish();
}

TEST(DeviceChoice, TheToolkitsStubIsNamed) {
  const std::filesystem::path stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (compiled_code().machine.empty() || !std::filesystem::exists(stub)) {
    GTEST_SKIP() << "there is no stub to load";
  }
  const TemporaryDirectory directory;
  std::filesystem::create_symlink(stub, directory / "libcuda.so.1");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "toolkit's stub",
                      list_devices_with("LD_LIBRARY_PATH='" + directory.path().string() + "'").output);
}

using RealDevice = OnEachDevice;

TEST_P(RealDevice, PrintsItsProperties) {
  const DeviceInfo info = device_info(device());
  const std::string text = (std::ostringstream() << info).str();
  EXPECT_TRUE(text.starts_with(to_string(device()) + ' ' + info.name));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, device().is_cuda() ? to_string(info.uuid) : info.vector_instructions, text);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, device().is_cuda() ? "largest grid" : "threads", text);
}

TEST_P(RealDevice, FinishingLeavesBuffersValid) {
  const std::vector<int> values{4, 5, 6};
  const Buffer<int> buffer(context(), values);
  finish(device());
  finish(device());
  EXPECT_TRUE(is_initialized(device()));
  EXPECT_EQ(buffer.to_host(), values);
}

TEST_P(RealDevice, AChildForkedBeforeItsUseCanUseIt) { expect_scenario("fork-before-use", GetParam()); }
TEST_P(RealDevice, AForkedChildLeavesLiveVolumesAlone) { expect_scenario("fork-after-use", GetParam()); }

ON_EACH_DEVICE(RealDevice);

using RealGpu = OnEachDevice;

TEST_P(RealGpu, StartsAndFinishesFromManyThreads) { expect_scenario("start-and-finish", GetParam()); }

TEST_P(RealGpu, CanBeHiddenOrNamedByUuid) {
  for (const std::string hiding : {"", "-1", "GPU-00000000-0000-0000-0000-000000000000"}) {
    const Process::Result result = list_devices_with("CUDA_VISIBLE_DEVICES=" + hiding);
    EXPECT_EQ(result.status, 0);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "CUDA_VISIBLE_DEVICES='" + hiding + "' shows no GPU", result.output);
  }
  const std::string listing = list_devices_with("CUDA_VISIBLE_DEVICES=" + to_string(device_info(device()).uuid)).output;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "CUDA is available", listing);
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "cuda:1", listing);
}

ON_DEVICES(RealGpu, "cuda");

} // namespace
} // namespace cubrick::test
