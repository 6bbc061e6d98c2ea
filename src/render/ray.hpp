#pragma once

#include "render/shading.hpp"
#include "render/tones.hpp"

namespace cubrick::rendering {

/// Pixels are numbered tile by tile, so that the threads of a warp have neighbouring rays.
constexpr int kTileEdge = 8;

/// Follows one pixel's ray through a slab.
template <class T> struct RayCaster {
  Scene scene;
  Tones<T> tones;
  Vec3<int> cubes;
  /// The slab's own part of the volume.
  Vec3f from;
  Vec3f to;
  /// Steps for each voxel along an axis, or infinity.
  Vec3f steps_per_voxel;
  bool is_first;
  bool is_last;
  const ToneRange* ranges;
  Gathered* earlier;
  Rgb* pixels;

  /// Less light than this changes no pixel.
  static constexpr float kDark = 1.0F / 512;

  /// Sample n of a ray is at `start + n * step`. Two slabs compute the same number for the border between them.
  [[nodiscard]] CUBRICK_INLINE std::pair<int, int> own_samples(const Vec3f& start) const {
    float first = -1e9F;
    float end = 1e9F;
    CUBRICK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (is_finite(steps_per_voxel[axis])) {
        const float a = (from[axis] - start[axis]) * steps_per_voxel[axis];
        const float b = (to[axis] - start[axis]) * steps_per_voxel[axis];
        first = std::max(first, std::min(a, b));
        end = std::min(end, std::max(a, b));
      } else if (start[axis] < from[axis] || start[axis] >= to[axis]) {
        return {0, 0};
      }
    }
    if (first >= end) {
      return {0, 0};
    }
    return {static_cast<int>(std::ceil(first)), static_cast<int>(std::ceil(end))};
  }

  /// How many samples, from this one on, surely lie in its cube.
  [[nodiscard]] CUBRICK_INLINE int samples_left(const Vec3f& in_slab, const Vec3<int>& cube) const {
    float steps = 1e6F;
    CUBRICK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto wall = static_cast<float>((cube[axis] + (steps_per_voxel[axis] > 0 ? 1 : 0)) * kCubeEdge);
      const float to_wall = (wall - in_slab[axis]) * steps_per_voxel[axis];
      steps = to_wall < steps ? to_wall : steps;
    }
    return 1 + static_cast<int>(std::max(steps - 0.02F, 0.0F));
  }

  /// Calls `visit(sample, cell, tone)` for each finite sample outside the cubes that `is_idle(range)` rules
  /// out, until it returns false.
  template <class IsIdle, class Visit>
  CUBRICK_INLINE void march(const Vec3f& start, IsIdle is_idle, Visit visit) const {
    const auto [first, end] = own_samples(start);
    for (int sample = first; sample < end;) {
      const Vec3f in_slab = tones.within(start + scene.camera.step * static_cast<float>(sample));
      const Vec3<int> lower = in_slab.as<int>();
      const Vec3<int> cube =
          each_axis([&](int axis) { return static_cast<int>(static_cast<unsigned>(lower[axis]) / kCubeEdge); });
      if (is_idle(ranges[(std::int64_t{cube.z} * cubes.y + cube.y) * cubes.x + cube.x])) {
        sample += samples_left(in_slab, cube);
        continue;
      }
      const auto cell = tones.around(in_slab, lower);
      if (const float tone = tones.of(cell.corners.value()); is_finite(tone) && !visit(sample, cell, tone)) {
        return;
      }
      ++sample;
    }
  }

  [[nodiscard]] CUBRICK_INLINE Gathered composite(const Vec3f& start, const Gathered& before) const {
    // Fainter samples are not worth 24 more voxels.
    constexpr float least_smooth_depth = 0.03F;
    const Transfer& transfer = scene.transfer;
    const auto is_clear = [&](const ToneRange& range) {
      return range.max <= transfer.clear_up_to || range.min >= transfer.clear_from;
    };
    const bool lies_behind = scene.camera.step.z >= 0;
    Gathered own = lies_behind ? before : Gathered{};
    march(start, is_clear, [&](int sample, const auto& cell, float tone) {
      if (!is_clear({tone, tone})) {
        const auto [colour, depth] = transfer.look_of(tone);
        const Vec3f gradient = depth >= least_smooth_depth
                                   ? tones.smooth_gradient(cell)
                                   : (cell.corners.gradient() * tones.scale).template as<float>();
        const float passing = own.light * light_through(depth);
        // What is nearer is brighter, which tells depth where there is no perspective.
        const float nearness = std::min(0.92F - static_cast<float>(sample) * scene.camera.step_share, 1.05F);
        const Vec3f seen = lit(colour, scene.camera.gradient_to_view, gradient);
        own = {scaled_sum(seen, nearness * (own.light - passing), own.colour), passing};
      }
      return own.light > kDark;
    });
    return lies_behind ? own : Gathered{own.colour + before.colour * own.light, own.light * before.light};
  }

  [[nodiscard]] CUBRICK_INLINE Gathered find_maximum(const Vec3f& start, const Gathered& before) const {
    // A tone that would round to the same grey is not worth looking for.
    constexpr float unseen = 1.0F / 512;
    float most = before.colour.x;
    march(
        start, [&](const ToneRange& range) { return range.max <= most + unseen; },
        [&](int /*sample*/, const auto& /*cell*/, float tone) {
          most = std::min(std::max(most, tone), 1.0F);
          return most < 1;
        });
    return {{most, most, most}, 1 - most};
  }

  CUBRICK_INLINE void operator()(std::int64_t index) const {
    const Camera& camera = scene.camera;
    const int tile = static_cast<int>(index) / (kTileEdge * kTileEdge);
    const int in_tile = static_cast<int>(index) % (kTileEdge * kTileEdge);
    const int row_tiles = divide_up(camera.width, kTileEdge);
    const int x = tile % row_tiles * kTileEdge + in_tile % kTileEdge;
    const int y = tile / row_tiles * kTileEdge + in_tile / kTileEdge;
    if (x >= camera.width || y >= camera.height) {
      return;
    }
    // Rays start out of step, by the R2 sequence, which turns rings into a fine even grain.
    const auto phase = static_cast<std::uint16_t>(x * 49471 + y * 37345);
    const Vec3f start = camera.corner + camera.across * static_cast<float>(x) + camera.down * static_cast<float>(y) +
                        camera.step * (static_cast<float>(phase) * 0x1p-16F);
    const int pixel = y * camera.width + x;
    const Gathered before = is_first ? Gathered{} : earlier[pixel];
    const Gathered all = scene.mode == RenderMode::maximum ? find_maximum(start, before) : composite(start, before);
    if (!is_last) {
      earlier[pixel] = all;
      return;
    }
    const Vec3f colour = all.colour + scene.background * all.light;
    const auto level = [](float share) { return static_cast<std::uint8_t>(std::rint(std::min(share, 1.0F) * 255)); };
    pixels[pixel] = {level(colour.x), level(colour.y), level(colour.z)};
  }
};

} // namespace cubrick::rendering
