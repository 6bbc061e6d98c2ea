#pragma once

#include "render/lanes.hpp"

// Colours may differ in their last bits between the back ends, so here the GPU takes its quicker instructions.
// Nothing that decides which samples a ray takes may use these.
namespace cubrick::rendering {

/// `a * b + c`.
template <class A, class B, class C> CUBRICK_INLINE auto scaled_sum(A a, B b, C c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

template <class A, class B, class C> CUBRICK_INLINE auto scaled_sum(const Vec3<A>& a, B b, const Vec3<C>& c) {
  return each_axis([&](int axis) { return scaled_sum(a[axis], b, c[axis]); });
}

template <class A, class B> CUBRICK_INLINE auto quick_dot(const Vec3<A>& a, const Vec3<B>& b) {
  return scaled_sum(a.x, b.x, scaled_sum(a.y, b.y, a.z * b.z));
}

template <class Lanes, class Float> CUBRICK_INLINE Float inverse_root(Float value) {
#ifdef __CUDA_ARCH__
  return rsqrtf(value);
#else
  return 1 / Lanes::of([&](int lane) { return std::sqrt(in_lane(value, lane)); });
#endif
}

/// The share of light that passes an optical depth of up to 8.
template <class Float> CUBRICK_INLINE Float light_through(Float depth) {
#ifdef __CUDA_ARCH__
  return __expf(-depth);
#else
  // What a 32nd of it takes, by its series, and then what twice as much does.
  const Float thin = depth * (1.0F / 32);
  Float taken = thin * (1 - thin * (0.5F - thin * (1.0F / 6)));
  CUBRICK_UNROLL
  for (int doubling = 0; doubling < 5; ++doubling) {
    taken *= 2 - taken;
  }
  return 1 - taken;
#endif
}

/// With a lamp above and left of the eye. A surface is lit alike from both sides.
template <class Lanes, class Float>
CUBRICK_INLINE Vec3<Float> lit(const Vec3<Float>& colour, const Vec3<Vec3f>& gradient_to_view,
                               const Vec3<Float>& gradient) {
  constexpr Vec3f to_lamp{-0.36F, -0.48F, -0.8F};
  constexpr Vec3f halfway{-0.19F, -0.253F, -0.9486F};
  // Which side faces the eye, and whether there is a surface at all, must not hang on the last bits.
  const Vec3<Float> seen{quick_dot(gradient_to_view.x, gradient), quick_dot(gradient_to_view.y, gradient),
                         dot(spread<Float>(gradient_to_view.z), gradient)};
  const Float steepness = dot(gradient, gradient);
  const Float shrinking = inverse_root<Lanes>(quick_dot(seen, seen) + 1e-30F);
  const Vec3<Float> normal = seen * (seen.z > 0 ? -shrinking : shrinking);
  Float gloss = greater(quick_dot(normal, halfway), 0.25F); // Less would end in slow subnormals.
  CUBRICK_UNROLL
  for (int squaring = 0; squaring < 5; ++squaring) {
    gloss *= gloss;
  }
  const Float brightness =
      scaled_sum(0.65F, greater(quick_dot(normal, to_lamp), 0.0F), scaled_sum(-0.2F, normal.z, 0.2F));
  const auto is_surface = is_finite(steepness) && steepness >= 1e-12F;
  const Float white = is_surface ? 0.2F * gloss : 0;
  return scaled_sum(colour, is_surface ? brightness : 0.7F, Vec3<Float>{white, white, white});
}

} // namespace cubrick::rendering
