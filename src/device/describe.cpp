// Devices as text.

#include <cubrick/device.hpp>

#include "core/byte_size.hpp"

#include <fmt/format.h>

#include <ostream>
#include <span>

namespace cubrick {
namespace {

std::string cuda_version(int version) { return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }
std::string capability(const DeviceInfo& gpu) { return fmt::format("{:.1f}", gpu.compute_capability / 10.0); }
std::string extent(const Index3& size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); }
const char* yes_or_no(bool answer) { return answer ? "yes" : "no"; }

template <class Value> void print_row(std::ostream& out, std::string_view label, const Value& value) {
  out << fmt::format("\n  {:<27}{}", label, value);
}

void print_gpu(std::ostream& out, const DeviceInfo& gpu) {
  constexpr std::array modes{"shared", "exclusive", "prohibited"};
  const GpuLimits& limits = gpu.limits;
  print_row(out, "UUID", to_string(gpu.uuid));
  print_row(out, "multiprocessors", gpu.processors);
  print_row(out, "compute capability", capability(gpu));
  print_row(out, "driver", cuda_version(gpu.driver_version));
  print_row(out, "runtime", cuda_version(gpu.runtime_version));
  print_row(out, "compute mode", modes.at(static_cast<std::size_t>(gpu.compute_mode)));
  print_row(out, "integrated", yes_or_no(gpu.integrated));
  print_row(out, "TCC mode", yes_or_no(gpu.tcc));
  print_row(out, "IPC", yes_or_no(gpu.ipc));
  print_row(out, "warp size", limits.warp_size);
  print_row(out, "largest grid", extent(limits.grid));
  print_row(out, "largest block", extent(limits.block));
  print_row(out, "threads a block", limits.threads_per_block);
  print_row(out, "threads a multiprocessor", limits.threads_per_processor);
  print_row(out, "shared memory a block", readable_size(limits.shared_memory_per_block));
  print_row(out, "largest pitch", exact_size(limits.pitch));
  print_row(
      out, "largest textures",
      fmt::format("{}; {}; {}", limits.texture_1d, fmt::join(limits.texture_2d, " x "), extent(limits.texture_3d)));
}

} // namespace

std::string to_string(Device device) { return device.is_cuda() ? fmt::format("cuda:{}", device.ordinal) : "cpu"; }

std::string to_string(const Uuid& uuid) {
  const auto hex = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(uuid).subspan(first, count), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6));
}

std::string summary(const DeviceInfo& info) {
  return fmt::format("{} {}, {}, {} {}", to_string(info.device), info.name, readable_size(info.total_memory),
                     info.processors,
                     info.device.is_cuda() ? "multiprocessors, compute capability " + capability(info)
                                           : "threads, " + info.vector_instructions);
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

std::ostream& operator<<(std::ostream& out, const DeviceInfo& info) {
  out << info.device << ' ' << info.name;
  print_row(out, "fit", info.fit.ok ? "yes" : "no: " + info.fit.reason);
  print_row(out, "memory", readable_size(info.total_memory));
  if (info.device.is_cuda()) {
    print_gpu(out, info);
  } else {
    print_row(out, "threads", info.processors);
    print_row(out, "vector instructions", info.vector_instructions);
  }
  for (std::size_t level = 1; level <= info.caches.size(); ++level) {
    if (info.caches[level - 1] > 0) {
      print_row(out, fmt::format("level {} cache", level), readable_size(info.caches[level - 1]));
    }
  }
  return out;
}

} // namespace cubrick
