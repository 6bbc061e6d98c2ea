#pragma once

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

  /// Calls `visit(sample, place, corners, tone)` for each finite sample outside the cubes that `is_idle(range)` rules
  /// out, until it returns false.
  template <class IsIdle, class Visit>
  CUBRICK_INLINE void march(const Vec3f& start, IsIdle is_idle, Visit visit) const {
    const auto [first, end] = own_samples(start);
    for (int sample = first; sample < end;) {
      const Vec3f place = start + scene.camera.step * static_cast<float>(sample);
      const Vec3f in_slab = tones.within(place);
      const Vec3<int> cube = (in_slab * (1.0F / kCubeEdge)).template as<int>();
      if (is_idle(ranges[(std::int64_t{cube.z} * cubes.y + cube.y) * cubes.x + cube.x])) {
        sample += samples_left(in_slab, cube);
        continue;
      }
      const auto corners = tones.around(in_slab);
      if (const float tone = tones.of(corners.value()); is_finite(tone) && !visit(sample, place, corners, tone)) {
        return;
      }
      ++sample;
    }
  }

  /// By central differences. Beyond the volume the tone is 0, so a cut face is lit as one.
  [[nodiscard]] CUBRICK_INLINE Vec3f smooth_gradient(const Vec3f& place) const {
    Vec3f gradient{};
    CUBRICK_ROLLED
    for (int side = 0; side < 6; ++side) {
      const int axis = side / 2;
      const float sign = side % 2 == 0 ? -1.0F : 1.0F;
      const Vec3f way = each_axis([&](int other) { return other == axis ? sign : 0.0F; });
      const Vec3f there = place + way;
      if (there[axis] >= -0.5F && there[axis] <= static_cast<float>(scene.size[axis]) - 0.5F) {
        const float tone = tones.of(tones.around(tones.within(there)).value());
        gradient = gradient + way * (is_finite(tone) ? 0.5F * tone : 0);
      }
    }
    return gradient;
  }

  /// With a lamp above and left of the eye. A surface is lit alike from both sides.
  [[nodiscard]] CUBRICK_INLINE Vec3f lit(const Vec3f& colour, const Vec3f& gradient) const {
    constexpr Vec3f to_lamp{-0.36F, -0.48F, -0.8F};
    constexpr Vec3f halfway{-0.19F, -0.253F, -0.9486F};
    const Vec3f seen = times(scene.camera.gradient_to_view, gradient);
    const float steepness = length(seen);
    if (!is_finite(steepness) || steepness < 1e-6F) {
      return colour * 0.7F;
    }
    const Vec3f normal = seen * ((seen.z > 0 ? -1.0F : 1.0F) / steepness);
    float gloss = std::max(dot(normal, halfway), 0.0F);
    CUBRICK_UNROLL
    for (int squaring = 0; squaring < 5; ++squaring) {
      gloss *= gloss;
    }
    const float brightness = 0.2F - 0.2F * normal.z + 0.65F * std::max(dot(normal, to_lamp), 0.0F);
    return colour * brightness + Vec3f{1, 1, 1} * (0.2F * gloss);
  }

  [[nodiscard]] CUBRICK_INLINE Gathered composite(const Vec3f& start, const Gathered& before) const {
    // Fainter samples are not worth six more.
    constexpr float least_smooth_depth = 0.03F;
    const Transfer& transfer = scene.transfer;
    const auto is_clear = [&](const ToneRange& range) {
      return range.max <= transfer.clear_up_to || range.min >= transfer.clear_from;
    };
    const bool lies_behind = scene.camera.step.z >= 0;
    Gathered own = lies_behind ? before : Gathered{};
    march(start, is_clear, [&](int sample, const Vec3f& place, const auto& corners, float tone) {
      if (!is_clear({tone, tone})) {
        const auto [colour, depth] = transfer.look_of(tone);
        const Vec3f gradient = depth >= least_smooth_depth ? smooth_gradient(place)
                                                           : (corners.gradient() * tones.scale).template as<float>();
        // A series for the exponential, since the host's and the GPU's own differ.
        const float passing = own.light / (1 + depth * (1 + depth * (0.5F + depth * (1.0F / 6))));
        // What is nearer is brighter, which tells depth where there is no perspective.
        const float nearness = std::min(0.92F - static_cast<float>(sample) * scene.camera.step_share, 1.05F);
        own = {own.colour + lit(colour, gradient) * (nearness * (own.light - passing)), passing};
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
        [&](int /*sample*/, const Vec3f& /*place*/, const auto& /*corners*/, float tone) {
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
