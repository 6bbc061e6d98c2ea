#pragma once

#include <cubrick/context.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

namespace cubrick {
namespace detail {

/// Within the budget, and null for no elements. Throws OutOfMemory.
[[nodiscard]] void* allocate(const Context& context, std::size_t count, std::size_t element_bytes);
void deallocate(const Context& context, void* memory, std::size_t bytes) noexcept;

/// The untyped part of Buffer.
class Allocation {
public:
  Allocation() = default;
  Allocation(const Context& context, std::size_t count, std::size_t element_bytes);
  Allocation(Allocation&& other) noexcept;
  Allocation& operator=(Allocation&& other) noexcept;
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] void* data() const { return memory_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] Device device() const { return context_ ? context_->device() : Device::cpu(); }
  [[nodiscard]] const Context& context() const;
  void upload(const void* source);
  void download(void* target) const;

private:
  std::optional<Context> context_;
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
};

} // namespace detail

/// Owns an array on a context's device. It is allocated and freed in the order of the context's stream.
template <class T> class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  Buffer() = default;
  /// Leaves the elements uninitialised. Throws OutOfMemory.
  Buffer(const Context& context, std::size_t count) : allocation_(context, count, sizeof(T)) {}
  /// Copies the elements from the host, and waits for that.
  Buffer(const Context& context, std::span<const T> host) : Buffer(context, host.size()) {
    allocation_.upload(host.data());
  }

  [[nodiscard]] T* data() { return static_cast<T*>(allocation_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(allocation_.data()); }
  [[nodiscard]] std::size_t size() const { return allocation_.bytes() / sizeof(T); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Device device() const { return allocation_.device(); }
  /// Throws InvalidArgument for a buffer that was made without one.
  [[nodiscard]] const Context& context() const { return allocation_.context(); }

  /// Waits for the context's stream and copies the elements to the host.
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host(size());
    allocation_.download(host.data());
    return host;
  }

private:
  detail::Allocation allocation_;
};

} // namespace cubrick
