#pragma once

#include <cubrick/buffer.hpp>

#include <algorithm>
#include <initializer_list>
#include <iterator>

/// Templates that launch kernels differ between nvcc and the host compiler, so each has its own names.
#ifdef __CUDACC__
#define CUBRICK_COMPILED_FOR any_device
#else
#define CUBRICK_COMPILED_FOR cpu_only
#endif

namespace cubrick {

/// The elements of a Buffer, a std::span, a std::vector or another array. It owns nothing.
template <class T> class Items {
public:
  Items() = default;
  Items(T* data, std::size_t size) : data_(data), size_(size) {}
  template <class Array>
    requires(!std::is_same_v<std::remove_cvref_t<Array>, Items>) &&
                requires(Array& array) { std::span<T>(std::data(array), std::size(array)); }
  Items(Array&& array)
      : data_(std::data(array)), size_(std::size(array)) { // NOLINT(bugprone-forwarding-reference-overload)
    if constexpr (requires { array.device(); }) {
      device_ = array.device();
    }
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Known only if the elements came from a Buffer.
  [[nodiscard]] std::optional<Device> device() const { return device_; }

  /// At most `count` elements, from `first` on.
  [[nodiscard]] Items part(std::size_t first, std::size_t count) const {
    Items items = *this;
    items.data_ += std::min(first, size_);
    items.size_ = std::min(count, size_ - std::min(first, size_));
    return items;
  }

private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::optional<Device> device_;
};

/// The element type of an array, without const.
template <class Array> using ItemOf = std::remove_cvref_t<decltype(*std::data(std::declval<Array&>()))>;

namespace detail {

/// An array that a call takes, without its type.
struct Operand {
  template <class T>
  Operand(const char* role, const Items<T>& items)
      : name(role), data(items.data()), count(items.size()), element_bytes(sizeof(T)), device(items.device()),
        written(!std::is_const_v<T>) {}

  const char* name;
  const void* data;
  std::size_t count;
  std::size_t element_bytes;
  std::optional<Device> device;
  bool written;
};

/// Whether an output may be the very same array as an input.
enum class InPlace : std::uint8_t { refused, allowed };

/// Throws InvalidArgument unless all are on the context's device, the inputs are as long as the first operand, and
/// the outputs are no shorter and overlap nothing.
void require_operands(const Context& context, const char* action, std::initializer_list<Operand> operands,
                      InPlace in_place = InPlace::refused);

/// Throws InvalidArgument for a GPU context, in code that nvcc did not compile.
void require_cpu(const Context& context, const char* action);

} // namespace detail
} // namespace cubrick
