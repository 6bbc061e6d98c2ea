#pragma once

#include "render/scene.hpp"

#include <cubrick/chunks.hpp>

namespace cubrick::rendering {

/// What a ray has met.
template <class Float> struct BasicGathered {
  Vec3<Float> colour{};
  /// The share that passes through all of it.
  Float light = spread<Float>(1);
};
using Gathered = BasicGathered<float>;

/// The least and greatest tone that a sample in a cube of cells can have.
template <class Float> struct alignas(2 * sizeof(Float)) BasicToneRange {
  Float min;
  Float max;
};
using ToneRange = BasicToneRange<float>;

/// Rays leap over cubes of this many cells a side in which they would find nothing.
constexpr int kCubeBits = 3;
constexpr int kCubeEdge = 1 << kCubeBits;

inline Index3 cubes_in(const Index3& size) {
  return each_axis([&](int axis) { return divide_up<std::int64_t>(size[axis], kCubeEdge); });
}

/// A resident slab, and the memory to cast rays through it.
struct RayJob {
  VolumeView slab;
  std::int64_t first_layer = 0;
  /// Rays sample from these layers towards the next. Gradients need one more layer before and two after.
  Range owned;
  ToneRange* cubes = nullptr;
  /// What each ray met in the slabs before. Null if there is only one.
  Gathered* earlier = nullptr;
  /// Written with the last slab.
  Rgb* pixels = nullptr;
};

/// Queues the work. Slabs come in order of z.
void cast_rays(const Context& context, const Scene& scene, const RayJob& job);
/// Its second pass on the CPU.
void cast_rays_in_lanes(const Scene& scene, const RayJob& job);

} // namespace cubrick::rendering
