#pragma once

#include <cubrick/geometry.hpp>

#include <bit>
#include <cstdint>
#include <type_traits>

// Hot logic must be inlined to take on the instruction set of the CPU loop that calls it.
#define CUBRICK_INLINE CUBRICK_HOST_DEVICE inline __attribute__((always_inline))

#ifdef __CUDA_ARCH__
#define CUBRICK_UNROLL _Pragma("unroll")
#else
#ifdef __NVCC__
#pragma nv_diag_suppress 1675 // It does not know this pragma, but hands it on to the host compiler.
#endif
#define CUBRICK_UNROLL _Pragma("GCC unroll 16")
#endif

namespace cubrick {

template <class T> CUBRICK_HOST_DEVICE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T> CUBRICK_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// For a vector of floats it gives a mask.
template <class T> CUBRICK_INLINE auto is_finite(T value) {
  if constexpr (std::is_integral_v<T>) {
    return true;
  } else {
    return value - value == 0; // NOLINT(misc-redundant-expression): NaN for NaN and the infinities
  }
}

CUBRICK_INLINE std::uint32_t count_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// Clears the lowest set bit and returns its position. Only the GPU takes a zero, and gives 32.
CUBRICK_INLINE std::uint32_t take_lowest_bit(std::uint32_t& word) {
#ifdef __CUDA_ARCH__
  const std::uint32_t position = __popc((word - 1) & ~word); // __ffs takes two slow instructions.
#else
  const std::uint32_t position = __builtin_ctz(word);
#endif
  word &= word - 1;
  return position;
}

/// The lowest `count` bits set, for a count from 0 to 32.
CUBRICK_INLINE std::uint32_t low_bits(std::uint32_t count) {
#ifdef __CUDA_ARCH__
  return __funnelshift_lc(~0U, 0, count);
#else
  return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
#endif
}

/// The 32 bits that start at bit `shift` (below 32) of the pair `high:low`.
CUBRICK_INLINE std::uint32_t bits_from(std::uint32_t low, std::uint32_t high, std::uint32_t shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return static_cast<std::uint32_t>(((std::uint64_t{high} << 32) | low) >> shift);
#endif
}

/// Shifts by the lowest five bits of `count`.
CUBRICK_INLINE std::uint32_t shift_left_wrapping(std::uint32_t word, std::uint32_t count) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(0, word, count);
#else
  return word << (count % 32);
#endif
}

/// Division of numbers below 2^31 by a fixed divisor, as a multiplication and a shift
/// (Granlund and Montgomery, "Division by invariant integers using multiplication", 1994).
class Divisor {
public:
  Divisor() = default;
  explicit Divisor(std::uint32_t divisor)
      : shift_(31 + static_cast<std::uint32_t>(std::bit_width(divisor - 1))),
        multiplier_(static_cast<std::uint32_t>(divide_up<std::uint64_t>(std::uint64_t{1} << shift_, divisor))) {}

  [[nodiscard]] CUBRICK_INLINE std::uint32_t divide(std::uint32_t number) const {
    return static_cast<std::uint32_t>((std::uint64_t{number} * multiplier_) >> shift_);
  }

private:
  std::uint32_t shift_ = 0;
  std::uint32_t multiplier_ = 1;
};

} // namespace cubrick
