#pragma once

#include <cubrick/device.hpp>

#include <cstdint>
#include <memory>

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

/// Where work runs: a device, a stream on it, and an allocator. Copies share all three, and whatever
/// was allocated keeps them alive. Threads may share a context.
class Context {
public:
  /// The context's own stream is ordered after CUDA's default stream. Throws DeviceError for an unfit GPU.
  explicit Context(Device device = choose_device());
  /// Runs on the caller's stream, which must outlive the context and its allocations.
  Context(Device device, Stream stream);

  [[nodiscard]] Device device() const;
  /// Null on the CPU.
  [[nodiscard]] Stream stream() const;
  /// Waits for the work queued on the stream.
  void synchronize() const;

  [[nodiscard]] MemoryUse memory_use() const;
  /// Lowers the peak to the current use.
  void reset_peak() const;
  /// Freed memory is kept for reuse. This gives it back to the system.
  void release_cached_memory() const;

  [[nodiscard]] detail::Backend& backend() const { return *backend_; }

private:
  std::shared_ptr<detail::Backend> backend_;
};

} // namespace cubrick
