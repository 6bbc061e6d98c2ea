#include "device/inventory.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

namespace cubrick {
namespace {

bool has_code_for(int capability, const CompiledCode& code) {
  const auto runs = [&](int built) { return built / 10 == capability / 10 && built <= capability; };
  const auto compiles = [&](int built) { return built <= capability; };
  return std::ranges::any_of(code.machine, runs) || std::ranges::any_of(code.portable, compiles);
}

/// The driver branches are those in the compatibility table of CUDA's release notes.
std::string explain_old_driver(int driver_version, int runtime_version) {
  const int supported = driver_version / 1000;
  const int needed = runtime_version / 1000;
  const char* after_12 = needed == 13 ? "to driver 580" : "the driver";
  return fmt::format("driver supports CUDA {}.{}, this build needs {}: update {}{}", supported,
                     driver_version % 1000 / 10, needed, needed == 12 ? "to driver 525" : after_12,
                     supported >= 12 && supported < needed ? fmt::format(" or build with CUDA {}", supported) : "");
}

Verdict refusal(std::string reason) { return {false, std::move(reason)}; }

void require(Device device, const Verdict& verdict) {
  if (!verdict.ok) {
    fail<DeviceError>("cannot use {}: {}", to_string(device), verdict.reason);
  }
}

} // namespace

Verdict fitness(const DeviceInfo& info, const CompiledCode& code) {
  if (!info.device.is_cuda()) {
    return info.processors > 0 ? Verdict{true, ""} : refusal("the record is empty: it describes no device");
  }
  const int runtime_major = info.runtime_version / 1000;
  const int capability = info.compute_capability;
  if (info.driver_version <= 0 || runtime_major <= 0 || capability <= 0) {
    return refusal("the record is incomplete: it needs a driver version, a runtime version and a compute capability");
  }
  if (info.driver_version / 1000 < runtime_major) {
    return refusal(explain_old_driver(info.driver_version, info.runtime_version));
  }
  if (const int oldest = runtime_major >= 13 ? 75 : 50; capability < oldest) {
    return refusal(fmt::format("compute capability {:.1f} is below {:.1f}, the oldest that CUDA {} supports: {}",
                               capability / 10.0, oldest / 10.0, runtime_major,
                               capability >= 50 ? fmt::format("build with CUDA 12 and CUDA_ARCHS={}", capability)
                                                : "use a newer GPU or the CPU"));
  }
  if (!has_code_for(capability, code)) {
    return refusal(fmt::format("this build has no code for compute capability {:.1f}: build with CUDA_ARCHS={}",
                               capability / 10.0, capability));
  }
  if (info.compute_mode == ComputeMode::prohibited) {
    return refusal("its compute mode prohibits all work: have it changed with nvidia-smi");
  }
  return {true, ""};
}

DeviceRequest DeviceRequest::parse(std::string_view text) {
  if (text == "auto" || text == "cpu" || text == "cuda") {
    return {text != "cuda", text != "cpu", std::nullopt};
  }
  constexpr std::string_view prefix = "cuda:";
  int ordinal = -1;
  if (!text.starts_with(prefix) ||
      std::from_chars(text.begin() + prefix.size(), text.end(), ordinal).ptr != text.end() || ordinal < 0) {
    fail<InvalidArgument>("'{}' names no device: use auto, cpu, cuda or cuda:N", text);
  }
  return {false, true, ordinal};
}

Inventory::Inventory(CudaReplies replies) : replies_(std::move(replies)) {
  for (DeviceInfo& gpu : replies_.gpus) {
    gpu.driver_version = replies_.driver_version;
    gpu.runtime_version = replies_.runtime_version;
    gpu.fit = fitness(gpu, replies_.code);
  }
}

std::string Inventory::why_none() const {
  const std::optional<std::string>& visible = replies_.visible_devices;
  switch (replies_.listing.code) {
  case CudaStatus::not_built: return "this build has no CUDA support: install the CUDA toolkit and build again";
  case CudaStatus::stub_library:
    return "the libcuda that was loaded is the toolkit's stub: take its stubs folder off LD_LIBRARY_PATH";
  case CudaStatus::old_driver:
    return replies_.driver_version == 0
               ? "no NVIDIA driver is installed: install one, or give the container access to the GPU"
               : explain_old_driver(replies_.driver_version, replies_.runtime_version);
  case CudaStatus::driver_mismatch: return "libcuda and the kernel's driver differ in version: reboot after an update";
  case CudaStatus::not_initialised:
    return "CUDA does not start in a process that was forked after using it: fork first, or spawn a new process";
  case CudaStatus::success:
  case CudaStatus::no_device:
  case CudaStatus::invalid_device:
    return visible ? fmt::format("CUDA_VISIBLE_DEVICES='{}' shows no GPU: change or unset it", *visible)
                   : "the NVIDIA driver finds no GPU: check with nvidia-smi";
  default: return fmt::format("CUDA does not start ({}): check the driver with nvidia-smi", replies_.listing.text);
  }
}

const DeviceInfo& Inventory::gpu(int ordinal) const {
  if (gpus().empty()) {
    require(Device::cuda(ordinal), refusal(why_none()));
  }
  if (ordinal < 0 || std::cmp_greater_equal(ordinal, gpus().size())) {
    require(Device::cuda(ordinal), refusal("the last visible GPU is " + to_string(gpus().back().device)));
  }
  return gpus()[ordinal];
}

std::vector<DeviceInfo> Inventory::best_first() const {
  std::vector<DeviceInfo> ranked = gpus();
  std::ranges::sort(ranked, std::greater{}, [](const DeviceInfo& gpu) {
    return std::tuple(gpu.fit.ok, gpu.processors, gpu.compute_capability, gpu.total_memory, -gpu.device.ordinal);
  });
  return ranked;
}

Verdict Inventory::status() const { return gpus().empty() ? refusal(why_none()) : best_first().front().fit; }

Verdict Inventory::try_start(const DeviceInfo& gpu) const {
  if (!gpu.fit.ok) {
    return gpu.fit;
  }
  switch (const CudaStatus reply = replies_.start(gpu.device.ordinal); reply.code) {
  case CudaStatus::success: return {true, ""};
  case CudaStatus::busy: return refusal("it is busy: another process has it to itself; wait, or use another device");
  case CudaStatus::out_of_memory: return refusal("its memory is full: end other work on it, or use another device");
  default: return refusal(fmt::format("it does not start ({}): check it with nvidia-smi", reply.text));
  }
}

Verdict Inventory::availability(const DeviceInfo& gpu) const {
  return gpu.compute_mode == ComputeMode::exclusive ? try_start(gpu) : gpu.fit;
}

void Inventory::start(int ordinal) const { require(Device::cuda(ordinal), try_start(gpu(ordinal))); }

std::optional<Device> Inventory::first_available() const {
  const auto found = std::ranges::find_if(gpus(), [&](const DeviceInfo& gpu) { return availability(gpu).ok; });
  return found != gpus().end() ? std::optional(found->device) : std::nullopt;
}

Device Inventory::choose(const DeviceRequest& request) const {
  if (request.ordinal) {
    const DeviceInfo& named = gpu(*request.ordinal);
    require(named.device, availability(named));
    return named.device;
  }
  std::string reason = gpus().empty() ? why_none() : "";
  for (const DeviceInfo& candidate : best_first()) {
    const Verdict verdict = availability(candidate);
    if (verdict.ok) {
      return candidate.device;
    }
    reason = reason.empty() ? verdict.reason : reason;
  }
  if (!request.allows_cpu) {
    fail<DeviceError>("cannot use CUDA: {}", reason);
  }
  return Device::cpu();
}

std::uint64_t available_from(const DeviceInfo& info, std::uint64_t free_on_host,
                             const std::function<std::uint64_t()>& free_on_gpu) {
  // On an integrated GPU, CUDA's own figure leaves out the page cache and ignores control groups.
  return less_or_zero(info.device.is_cuda() && !info.integrated ? free_on_gpu() : free_on_host, 128 * kMiB);
}

} // namespace cubrick
