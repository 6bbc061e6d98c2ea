#include <cubrick/device.hpp>

#include "device/inventory.hpp"

namespace cubrick {
namespace {

const Inventory& inventory() {
  if (cuda::started_before_fork()) {
    static const Inventory none([] {
      CudaReplies replies;
      replies.listing.code = CudaStatus::not_initialised;
      return replies;
    }());
    return none;
  }
  static const Inventory probed(cuda::probe());
  return probed;
}

} // namespace

CompiledCode compiled_code() { return cuda::compiled_code(); }

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all = inventory().gpus();
  all.insert(all.begin(), cpu::probe());
  return all;
}

int gpu_count() { return static_cast<int>(inventory().gpus().size()); }

DeviceInfo device_info(Device device) { return device.is_cuda() ? inventory().gpu(device.ordinal) : cpu::probe(); }

Verdict cuda_status() { return inventory().status(); }

std::optional<Device> first_available_gpu() { return inventory().first_available(); }

Device choose_device(std::string_view request) {
  const DeviceRequest parsed = DeviceRequest::parse(request);
  return parsed.allows_gpu ? inventory().choose(parsed) : Device::cpu();
}

void initialize(Device device) {
  if (device.is_cuda()) {
    inventory().start(device.ordinal);
  }
}

bool is_initialized(Device device) { return !device.is_cuda() || cuda::is_initialized(device.ordinal); }

void finish(Device device) {
  if (device.is_cuda()) {
    cuda::finish(device.ordinal);
  }
}

std::uint64_t available_memory(Device device) {
  initialize(device);
  return available_from(device.is_cuda() ? device_info(device) : DeviceInfo{}, cpu::host_memory().free,
                        [&] { return cuda::free_memory(device.ordinal); });
}

std::uint64_t safe_memory_limit(Device device) { return safe_share_of(available_memory(device)); }

} // namespace cubrick
