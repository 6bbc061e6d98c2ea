#pragma once

#include "device/probe.hpp"

namespace cubrick {

/// "auto", "cpu", "cuda" or "cuda:N", taken apart.
struct DeviceRequest {
  bool allows_cpu = true;
  bool allows_gpu = true;
  std::optional<int> ordinal;

  /// Throws InvalidArgument for other text.
  static DeviceRequest parse(std::string_view text);
};

/// Every decision about the GPUs, made from CUDA's replies alone.
class Inventory {
public:
  explicit Inventory(CudaReplies replies);

  /// Each with its verdict.
  [[nodiscard]] const std::vector<DeviceInfo>& gpus() const { return replies_.gpus; }
  /// Throws DeviceError if there is none such.
  [[nodiscard]] const DeviceInfo& gpu(int ordinal) const;
  [[nodiscard]] Verdict status() const;
  /// Initialises a GPU, or throws DeviceError.
  void start(int ordinal) const;
  [[nodiscard]] std::optional<Device> first_available() const;
  [[nodiscard]] Device choose(const DeviceRequest& request) const;

private:
  [[nodiscard]] Verdict try_start(const DeviceInfo& gpu) const;
  /// Only starting a GPU in exclusive mode shows whether it is taken.
  [[nodiscard]] Verdict availability(const DeviceInfo& gpu) const;
  [[nodiscard]] std::vector<DeviceInfo> best_first() const;
  [[nodiscard]] std::string why_none() const;

  CudaReplies replies_;
};

/// What is left of a device's free memory for jobs. `free_on_gpu` is asked only if the GPU has its own.
std::uint64_t available_from(const DeviceInfo& info, std::uint64_t free_on_host,
                             const std::function<std::uint64_t()>& free_on_gpu);

constexpr std::uint64_t safe_share_of(std::uint64_t available) { return available / 5 * 4; }

} // namespace cubrick
