#pragma once

#include "volume/access.hpp"

#include <limits>

namespace cubrick {

/// The extremes of the finite values seen so far. Empty while min > max.
template <class T> struct Extremes {
  T min = std::numeric_limits<T>::max();
  T max = std::numeric_limits<T>::lowest();

  CUBRICK_INLINE void add(T value) {
    min = is_finite(value) && value < min ? value : min;
    max = is_finite(value) && value > max ? value : max;
  }

  template <class U> [[nodiscard]] CUBRICK_INLINE Extremes merged(const Extremes<U>& other) const {
    Extremes both = *this;
    if (other.min <= other.max) {
      both.add(other.min);
      both.add(other.max);
    }
    return both;
  }
};

/// Of the stored values of a resident view.
Extremes<double> find_extremes(const Context& context, const VolumeView& volume);

namespace cuda {
constexpr std::size_t kExtremesScratchBytes = 1024 * sizeof(Extremes<double>);
Extremes<double> find_extremes(const Context& context, const VolumeView& volume);
} // namespace cuda

} // namespace cubrick
