#pragma once

#include <cubrick/context.hpp>

#include <cstddef>
#include <mutex>
#include <optional>

namespace cubrick {

/// What a Context needs from its device, and the account of the memory in use.
class detail::Backend {
public:
  explicit Backend(Device device) : device_(device) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] virtual Stream stream() const { return nullptr; }
  virtual void synchronize() {}

  /// Uninitialised memory, aligned to at least 64 bytes, usable in stream order.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory, std::size_t bytes) noexcept = 0;
  virtual void release_cached_memory() = 0;
  /// Copies between this device and the host, in either direction, or within one. Waits until done.
  virtual void copy_bytes(void* target, const void* source, std::size_t bytes) = 0;

  void charge(std::size_t bytes);
  void refund(std::size_t bytes) noexcept;
  [[nodiscard]] MemoryUse memory_use() const;
  void reset_peak();

private:
  Device device_;
  mutable std::mutex account_mutex_;
  MemoryUse use_;
};

namespace cpu {
std::shared_ptr<detail::Backend> make_backend();
}

namespace cuda {
std::shared_ptr<detail::Backend> make_backend(int ordinal, std::optional<Stream> borrowed_stream);
}

} // namespace cubrick
