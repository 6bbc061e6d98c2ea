#pragma once

#include "core/vectors.hpp"

// Rays are written once for a GPU's thread, which has one, and for a CPU's, which has one in each lane of a vector.
// GCC's vectors take the operators of numbers, `?:` and `&&` among them, so only what is here tells the two apart.
namespace cubrick::rendering {

struct OneLane {
  static constexpr int kCount = 1;
  using Float = float;
  using Int = int;
  using Mask = bool;

  CUBRICK_INLINE static bool any(Mask mask) { return mask; }
  CUBRICK_INLINE static Int truncated(Float value) { return static_cast<Int>(value); }
  CUBRICK_INLINE static Float floated(Int value) { return static_cast<Float>(value); }
  /// What `in(lane)` gives for each.
  template <class In> CUBRICK_INLINE static auto of(In in) { return in(0); }
};

/// One lane of a number or a vector.
template <class Lanes> CUBRICK_INLINE auto& in_lane(Lanes& lanes, int lane) {
  if constexpr (std::is_arithmetic_v<Lanes>) {
    return lanes;
  } else {
    using Number = std::remove_cvref_t<decltype(lanes[0])>;
    return reinterpret_cast<std::conditional_t<std::is_const_v<Lanes>, const Number, Number>*>(&lanes)[lane];
  }
}

template <class Lanes> CUBRICK_INLINE auto get_lane(const Vec3<Lanes>& lanes, int lane) {
  return Vec3{in_lane(lanes.x, lane), in_lane(lanes.y, lane), in_lane(lanes.z, lane)};
}

template <class Lanes, class T> CUBRICK_INLINE void set_lane(Vec3<Lanes>& lanes, int lane, const Vec3<T>& value) {
  in_lane(lanes.x, lane) = value.x;
  in_lane(lanes.y, lane) = value.y;
  in_lane(lanes.z, lane) = value.z;
}

/// As std::min and std::max. One of the two may be a number for all lanes.
template <class A, class B> CUBRICK_INLINE auto lesser(A a, B b) { return b < a ? b : a; }
template <class A, class B> CUBRICK_INLINE auto greater(A a, B b) { return a < b ? b : a; }

template <class Mask, class Float>
CUBRICK_INLINE Vec3<Float> chosen(Mask mask, const Vec3<Float>& if_set, const Vec3<Float>& if_not) {
  return each_axis([&](int axis) { return mask ? if_set[axis] : if_not[axis]; });
}

/// The same value in all lanes.
template <class Float> CUBRICK_INLINE Float spread(float value) { return value - Float{}; }
template <class Float> CUBRICK_INLINE Vec3<Float> spread(const Vec3f& value) {
  return each_axis([&](int axis) { return spread<Float>(value[axis]); });
}

} // namespace cubrick::rendering
