#include <cubrick/device.hpp>

#include "core/fail.hpp"
#include "device/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <tuple>

namespace cubrick {
namespace {

const CudaReport& judged_report() {
  static const CudaReport report = [] {
    CudaReport probed = cuda::probe();
    for (DeviceInfo& gpu : probed.gpus) {
      gpu.fit = judge_gpu(gpu, probed);
    }
    return probed;
  }();
  return report;
}

Device best_gpu() {
  const auto merit = [](const DeviceInfo& gpu) {
    return std::tuple(gpu.fit.ok, gpu.processors, gpu.compute_capability, gpu.total_memory);
  };
  return std::ranges::max(judged_report().gpus, {}, merit).device;
}

bool has_code_for(int capability, const CudaReport& report) {
  const auto runs = [&](int built) { return built / 10 == capability / 10 && built <= capability; };
  const auto compiles = [&](int built) { return built <= capability; };
  return std::ranges::any_of(report.machine_code, runs) || std::ranges::any_of(report.portable_code, compiles);
}

} // namespace

Verdict judge_gpu(const DeviceInfo& gpu, const CudaReport& report) {
  const int runtime_major = report.runtime_version / 1000;
  const int capability = gpu.compute_capability;
  if (report.driver_version / 1000 < runtime_major) {
    return {false, fmt::format("the driver supports CUDA {}.{} and this build needs {}: update the driver",
                               report.driver_version / 1000, report.driver_version % 1000 / 10, runtime_major)};
  }
  if (const int oldest = runtime_major >= 13 ? 75 : 50; capability < oldest) {
    return {false, fmt::format("compute capability {:.1f} is below {:.1f}, the oldest that CUDA {} supports",
                               capability / 10.0, oldest / 10.0, runtime_major)};
  }
  if (!has_code_for(capability, report)) {
    return {false, fmt::format("this build has no code for compute capability {:.1f}: build with CUDA_ARCHS={}",
                               capability / 10.0, capability)};
  }
  return {true, ""};
}

std::string to_string(Device device) { return device.is_cuda() ? fmt::format("cuda:{}", device.ordinal) : "cpu"; }

std::string to_string(const Uuid& uuid) {
  const auto hex = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(uuid).subspan(first, count), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6));
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all = judged_report().gpus;
  all.insert(all.begin(), cpu::probe());
  return all;
}

DeviceInfo device_info(Device device) {
  if (!device.is_cuda()) {
    return cpu::probe();
  }
  const std::vector<DeviceInfo>& gpus = judged_report().gpus;
  if (gpus.empty()) {
    fail<DeviceError>("cannot use {}: {}", to_string(device), judged_report().failure);
  }
  if (device.ordinal < 0 || std::cmp_greater_equal(device.ordinal, gpus.size())) {
    fail<DeviceError>("cannot use {}: the last visible GPU is {}", to_string(device), to_string(gpus.back().device));
  }
  return gpus[device.ordinal];
}

Verdict cuda_status() {
  const CudaReport& report = judged_report();
  return report.gpus.empty() ? Verdict{false, report.failure} : device_info(best_gpu()).fit;
}

std::uint64_t available_memory(Device device) {
  constexpr std::uint64_t reserve = std::uint64_t{128} << 20;
  const std::uint64_t free =
      device.is_cuda() ? cuda::free_memory(device_info(device).device.ordinal) : cpu::free_memory();
  return free - std::min(free, reserve);
}

Device choose_device(std::string_view request) {
  if (request == "cpu") {
    return Device::cpu();
  }
  if (request == "auto" || request == "cuda") {
    const Verdict status = cuda_status();
    if (!status.ok && request == "cuda") {
      fail<DeviceError>("cannot use CUDA: {}", status.reason);
    }
    return status.ok ? best_gpu() : Device::cpu();
  }
  constexpr std::string_view prefix = "cuda:";
  int ordinal = -1;
  if (!request.starts_with(prefix) ||
      std::from_chars(request.begin() + prefix.size(), request.end(), ordinal).ptr != request.end() || ordinal < 0) {
    fail<InvalidArgument>("'{}' names no device: use auto, cpu, cuda or cuda:N", request);
  }
  const DeviceInfo gpu = device_info(Device::cuda(ordinal));
  if (!gpu.fit.ok) {
    fail<DeviceError>("cannot use {}: {}", request, gpu.fit.reason);
  }
  return gpu.device;
}

} // namespace cubrick
