#pragma once

#include <cubrick/device.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

struct CUstream_st;

namespace cubrick {

/// The same type as cudaStream_t, without CUDA's headers.
using Stream = CUstream_st*;

namespace detail {
class Backend;
}

/// Bytes that a context has handed out: buffers, volumes, meshes and scratch.
struct MemoryUse {
  std::uint64_t current = 0;
  std::uint64_t peak = 0;
};

/// The most bytes that a context may have handed out at once.
struct Budget {
  std::uint64_t bytes = 0;

  /// Reads a size such as "64MiB", "1.5 GiB", "500MB" or "4096". K, M, G and T alone are powers of 1024.
  /// Throws InvalidArgument for other text.
  [[nodiscard]] static Budget parse(std::string_view text);
};

/// Where work runs: a device, a stream on it, and an allocator with a budget. Copies share them all, and
/// whatever was allocated keeps them alive. Threads may share a context.
class Context {
public:
  /// The context's own stream is ordered after CUDA's default stream. The budget is by default the
  /// device's safe_memory_limit(). Throws DeviceError for an unfit GPU.
  explicit Context(Device device = choose_device(), std::optional<Budget> budget = {});
  /// Runs on the caller's stream, which must outlive the context and its allocations.
  Context(Device device, Stream stream, std::optional<Budget> budget = {});
  explicit Context(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

  [[nodiscard]] Device device() const;
  /// Null on the CPU.
  [[nodiscard]] Stream stream() const;
  /// Waits for the work queued on the stream.
  void synchronize() const;

  /// The context that accounts for this one's host memory, such as its pinned buffers. A CPU context is
  /// its own. An integrated GPU's shares its budget, and any other's has the host's safe limit.
  [[nodiscard]] Context host() const;

  [[nodiscard]] std::uint64_t budget() const;
  /// What is left of the budget.
  [[nodiscard]] std::uint64_t budget_left() const;
  [[nodiscard]] MemoryUse memory_use() const;
  /// Lowers the peak to the current use.
  void reset_peak() const;
  /// Freed memory is kept for reuse. This gives it back to the system.
  void release_cached_memory() const;
  /// From now on it keeps no more than this. A GPU's pool grows and shrinks in steps of 32 MiB, and what shares a step
  /// with memory in use stays.
  void limit_cached_memory(std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t cached_memory() const;

  [[nodiscard]] detail::Backend& backend() const { return *backend_; }

private:
  std::shared_ptr<detail::Backend> backend_;
};

} // namespace cubrick
