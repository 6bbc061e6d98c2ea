#include "surface/threshold.hpp"

#include <bit>
#include <limits>
#include <numeric>

namespace cubrick::surface {
namespace {

/// Numbers the finite values of T in order. The bits of a float rise with its magnitude.
template <class T> struct Ranks {
  using Bits = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

  static std::int64_t last() {
    if constexpr (std::is_integral_v<T>) {
      return std::numeric_limits<T>::max();
    } else {
      return std::bit_cast<Bits>(std::numeric_limits<T>::max());
    }
  }

  static std::int64_t first() {
    if constexpr (std::is_integral_v<T>) {
      return std::numeric_limits<T>::min();
    } else {
      return -last();
    }
  }

  static double value(std::int64_t rank) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<double>(rank);
    } else {
      const T magnitude = std::bit_cast<T>(static_cast<Bits>(rank < 0 ? -rank : rank));
      return rank < 0 ? -magnitude : magnitude;
    }
  }
};

/// Scaling is monotonic even as rounded, so bisection finds where the answer changes.
template <class T, class IsInside> Threshold bisect(IsInside is_inside) {
  const auto inside_at = [&](std::int64_t rank) { return is_inside(Ranks<T>::value(rank)); };
  std::int64_t low = Ranks<T>::first();
  std::int64_t high = Ranks<T>::last();
  const bool low_is_inside = inside_at(low);
  if (inside_at(high) == low_is_inside) {
    return {Ranks<T>::value(low), !low_is_inside}; // Nothing is below the lowest value.
  }
  while (low + 1 < high) {
    const std::int64_t middle = std::midpoint(low, high);
    (inside_at(middle) == low_is_inside ? low : high) = middle;
  }
  return {Ranks<T>::value(high), low_is_inside};
}

} // namespace

Threshold Threshold::of(const VolumeInfo& info, double level, Inside inside) {
  const auto is_inside = [&](double stored) { return (info.value(stored) >= level) == (inside == Inside::above); };
  return with_voxel_type(info.type, [&]<class T>(T) { return bisect<T>(is_inside); });
}

} // namespace cubrick::surface
