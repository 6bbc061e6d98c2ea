#pragma once

#include "core/vectors.hpp"

#include <algorithm>

// Colours may differ in their last bits between the back ends, so here the GPU takes its quicker instructions.
// Nothing that decides which samples a ray takes may use these.
namespace cubrick::rendering {

/// `a * b + c`.
CUBRICK_INLINE float scaled_sum(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

CUBRICK_INLINE Vec3f scaled_sum(const Vec3f& a, float b, const Vec3f& c) {
  return {scaled_sum(a.x, b, c.x), scaled_sum(a.y, b, c.y), scaled_sum(a.z, b, c.z)};
}

CUBRICK_INLINE float quick_dot(const Vec3f& a, const Vec3f& b) {
  return scaled_sum(a.x, b.x, scaled_sum(a.y, b.y, a.z * b.z));
}

CUBRICK_INLINE float inverse_root(float value) {
#ifdef __CUDA_ARCH__
  return rsqrtf(value);
#else
  return 1 / std::sqrt(value);
#endif
}

/// The share of light that passes an optical depth.
CUBRICK_INLINE float light_through(float depth) {
#ifdef __CUDA_ARCH__
  return __expf(-depth);
#else
  return std::exp(-depth);
#endif
}

/// With a lamp above and left of the eye. A surface is lit alike from both sides.
CUBRICK_INLINE Vec3f lit(const Vec3f& colour, const Vec3<Vec3f>& gradient_to_view, const Vec3f& gradient) {
  constexpr Vec3f to_lamp{-0.36F, -0.48F, -0.8F};
  constexpr Vec3f halfway{-0.19F, -0.253F, -0.9486F};
  // Which side faces the eye, and whether there is a surface at all, must not hang on the last bits.
  const Vec3f seen{quick_dot(gradient_to_view.x, gradient), quick_dot(gradient_to_view.y, gradient),
                   dot(gradient_to_view.z, gradient)};
  if (const float steepness = dot(gradient, gradient); !is_finite(steepness) || steepness < 1e-12F) {
    return colour * 0.7F;
  }
  const Vec3f normal = seen * ((seen.z > 0 ? -1.0F : 1.0F) * inverse_root(quick_dot(seen, seen) + 1e-30F));
  float gloss = std::max(quick_dot(normal, halfway), 0.25F); // Less would end in slow subnormals.
  CUBRICK_UNROLL
  for (int squaring = 0; squaring < 5; ++squaring) {
    gloss *= gloss;
  }
  const float brightness =
      scaled_sum(0.65F, std::max(quick_dot(normal, to_lamp), 0.0F), scaled_sum(-0.2F, normal.z, 0.2F));
  return scaled_sum(colour, brightness, Vec3f{1, 1, 1} * (0.2F * gloss));
}

} // namespace cubrick::rendering
