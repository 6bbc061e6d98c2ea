#pragma once

#include <cubrick/buffer.hpp>

namespace cubrick {

/// A standard allocator on a context's cache, budget and stream. For bytes, as Thrust's policies want, T is char.
/// For a thrust::device_vector, `Pointer` is thrust::device_ptr.
template <class T, template <class> class Pointer = std::add_pointer_t> class Allocator {
  static_assert(alignof(T) <= 64);

public:
  // NOLINTBEGIN(readability-identifier-naming): the standard's names
  using value_type = T;
  using pointer = Pointer<T>;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  template <class U> struct rebind {
    using other = Allocator<U, Pointer>;
  };
  // NOLINTEND(readability-identifier-naming)

  explicit Allocator(Context context) : context_(std::move(context)) {}
  template <class U> Allocator(const Allocator<U, Pointer>& other) : context_(other.context()) {}
  /// There is no move, since a container goes on using an allocator that it has moved from.
  Allocator(const Allocator&) = default;
  Allocator& operator=(const Allocator&) = default;

  /// Uninitialised, and usable in the order of the context's stream. Throws OutOfMemory.
  [[nodiscard]] pointer allocate(std::size_t count) const {
    return pointer(static_cast<T*>(detail::allocate(context_, count, sizeof(T))));
  }
  void deallocate(pointer memory, std::size_t count) const noexcept {
    if constexpr (std::is_pointer_v<pointer>) {
      detail::deallocate(context_, memory, count * sizeof(T));
    } else {
      detail::deallocate(context_, memory.get(), count * sizeof(T));
    }
  }

  [[nodiscard]] const Context& context() const { return context_; }
  friend bool operator==(const Allocator& a, const Allocator& b) {
    return &a.context_.backend() == &b.context_.backend();
  }

private:
  Context context_;
};

} // namespace cubrick
