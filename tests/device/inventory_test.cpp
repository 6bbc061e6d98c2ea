// Verdicts on hardware that need not be here, from the replies that CUDA would give.

#include "device/inventory.hpp"
#include "support/devices.hpp"

#include <set>

namespace cubrick::test {
namespace {

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

DeviceInfo gpu_of(int capability, int ordinal = 0, int processors = 80) {
  DeviceInfo gpu;
  gpu.device = Device::cuda(ordinal);
  gpu.compute_capability = capability;
  gpu.processors = processors;
  return gpu;
}

std::string objection(int driver, int runtime, int capability, const CompiledCode& code = {{50, 60, 86}, {90}}) {
  DeviceInfo gpu = gpu_of(capability);
  gpu.driver_version = driver;
  gpu.runtime_version = runtime;
  const Verdict verdict = fitness(gpu, code);
  EXPECT_EQ(verdict.ok, verdict.reason.empty());
  return verdict.reason;
}

/// CUDA 13 with these GPUs, of which the one with the ordinal `busy` does not start.
Inventory machine_with(std::vector<DeviceInfo> gpus, int busy = -1) {
  return Inventory({{}, 13000, 13000, {}, {{90}, {75}}, std::move(gpus), [busy](int ordinal) {
                      return CudaStatus{ordinal == busy ? CudaStatus::busy : CudaStatus::success, ""};
                    }});
}

Inventory machine_that_replies(int code, int driver, std::optional<std::string> visible = {}) {
  return Inventory({{code, "CUDA's own words"}, driver, 13000, std::move(visible), {}, {}, {}});
}

Device choose(const Inventory& machine, std::string_view request) {
  return machine.choose(DeviceRequest::parse(request));
}

TEST(Fitness, OnlyTheDriversMajorVersionCounts) {
  EXPECT_EQ(objection(12020, 12060, 86), "");
  EXPECT_EQ(objection(13000, 12060, 86), "");
  EXPECT_EQ(objection(12040, 13000, 90),
            "driver supports CUDA 12.4, this build needs 13: update to driver 580 or build with CUDA 12");
  EXPECT_EQ(objection(11080, 12060, 90), "driver supports CUDA 11.8, this build needs 12: update to driver 525");
}

TEST(Fitness, TheRuntimeMustSupportTheCapability) {
  EXPECT_EQ(objection(13000, 12060, 50), "");
  EXPECT_SAYS(objection(13000, 12060, 37), "3.7 is below 5.0");
  EXPECT_SAYS(objection(13000, 13000, 61), "6.1 is below 7.5");
  EXPECT_EQ(objection(13000, 13000, 75, {{75}, {}}), "");
}

TEST(Fitness, TheBinaryMustHoldCode) {
  EXPECT_EQ(objection(13000, 13000, 89), "");
  EXPECT_EQ(objection(13000, 13000, 120), "");
  EXPECT_SAYS(objection(13000, 13000, 80), "CUDA_ARCHS=80");
  EXPECT_SAYS(objection(13000, 13000, 90, {{86}, {}}), "no code");
}

TEST(Fitness, AnEmptyRecordIsUnfit) {
  EXPECT_FALSE(fitness(DeviceInfo{}).ok);
  EXPECT_FALSE(DeviceInfo{}.fit.ok);
  EXPECT_SAYS(objection(0, 0, 0), "incomplete");
  EXPECT_SAYS(objection(13000, 13000, 0), "incomplete");
  EXPECT_SAYS(objection(0, 0, 90), "incomplete");
}

TEST(Inventories, AFitGpuIsFoundBehindAnUnfitOne) {
  const Inventory machine = machine_with({gpu_of(61, 0, 200), gpu_of(86, 1), gpu_of(90, 2, 132)});
  EXPECT_TRUE(machine.status().ok);
  EXPECT_EQ(machine.first_available(), Device::cuda(1));
  EXPECT_EQ(choose(machine, "auto"), Device::cuda(2));
  EXPECT_EQ(choose(machine, "cuda:1"), Device::cuda(1));
  EXPECT_FAILS(DeviceError, choose(machine, "cuda:0"), "below 7.5");
  EXPECT_FAILS(DeviceError, choose(machine, "cuda:3"), "last visible GPU is cuda:2");
}

TEST(Inventories, ABusyOrProhibitedGpuIsPassedOver) {
  std::vector gpus{gpu_of(90, 0, 132), gpu_of(90, 1, 132), gpu_of(86, 2)};
  gpus[0].compute_mode = ComputeMode::exclusive;
  gpus[1].compute_mode = ComputeMode::prohibited;
  EXPECT_EQ(choose(machine_with(gpus), "auto"), Device::cuda(0));
  const Inventory machine = machine_with(gpus, 0);
  EXPECT_EQ(choose(machine, "auto"), Device::cuda(2));
  EXPECT_EQ(machine.first_available(), Device::cuda(2));
  EXPECT_FAILS(DeviceError, choose(machine, "cuda:0"), "busy");
  EXPECT_FAILS(DeviceError, machine.start(1), "prohibits");

  const Inventory only_busy = machine_with({gpus[0]}, 0);
  EXPECT_EQ(choose(only_busy, "auto"), Device::cpu());
  EXPECT_FAILS(DeviceError, choose(only_busy, "cuda"), "busy");
}

TEST(Inventories, EachReasonForNoGpuHasItsOwnMessage) {
  const std::vector<std::pair<Inventory, const char*>> cases{
      {machine_that_replies(CudaStatus::not_built, 0), "no CUDA support"},
      {machine_that_replies(CudaStatus::old_driver, 0), "no NVIDIA driver"},
      {machine_that_replies(CudaStatus::old_driver, 12040), "driver supports CUDA 12.4"},
      {machine_that_replies(CudaStatus::stub_library, 0), "stub"},
      {machine_that_replies(CudaStatus::driver_mismatch, 13000), "reboot"},
      {machine_that_replies(CudaStatus::not_initialised, 13000), "forked"},
      {machine_that_replies(CudaStatus::no_device, 13000), "finds no GPU"},
      {machine_that_replies(CudaStatus::no_device, 13000, ""), "CUDA_VISIBLE_DEVICES=''"},
      {machine_that_replies(CudaStatus::no_device, 13000, "-1"), "CUDA_VISIBLE_DEVICES='-1'"},
      {machine_that_replies(CudaStatus::invalid_device, 13000, "GPU-8f6e"), "CUDA_VISIBLE_DEVICES='GPU-8f6e'"},
      {machine_that_replies(999, 13000), "CUDA's own words"}};
  std::set<std::string> messages;
  for (const auto& [machine, cause] : cases) {
    const Inventory& without = machine;
    EXPECT_FALSE(without.status().ok);
    EXPECT_EQ(without.first_available(), std::nullopt);
    EXPECT_EQ(choose(without, "auto"), Device::cpu());
    EXPECT_FAILS(DeviceError, choose(without, "cuda"), cause);
    EXPECT_FAILS(DeviceError, choose(without, "cuda:0"), cause);
    messages.insert(without.status().reason);
  }
  EXPECT_EQ(messages.size(), cases.size());
}

TEST(AvailableMemory, IsFreeMemoryLess128MiBAndNeverWraps) {
  constexpr std::uint64_t mib = 1 << 20;
  const auto available = [](const DeviceInfo& info, std::uint64_t on_gpu) {
    return available_from(info, 500 * mib, [=] { return on_gpu; });
  };
  DeviceInfo gpu = gpu_of(90);
  EXPECT_EQ(available(gpu, 1128 * mib), 1000 * mib);
  EXPECT_EQ(safe_share_of(1000 * mib), 800 * mib);
  EXPECT_EQ(available(gpu, 128 * mib - 1), 0);
  EXPECT_EQ(available(gpu, 0), 0);
  EXPECT_EQ(available(DeviceInfo{}, 0), 372 * mib);
  gpu.integrated = true;
  EXPECT_EQ(available(gpu, 9000 * mib), 372 * mib);
}

} // namespace
} // namespace cubrick::test
