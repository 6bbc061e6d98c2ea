#pragma once

#include "render/shading.hpp"
#include "render/tones.hpp"

namespace cubrick::rendering {

/// Pixels are numbered tile by tile, so that the threads of a warp have neighbouring rays.
constexpr int kTileEdge = 8;

/// Follows the rays of as many pixels as there are lanes through a slab.
template <class AnyReader, class Lanes> struct RayCaster {
  using Float = Lanes::Float;
  using Int = Lanes::Int;
  using Mask = Lanes::Mask;
  using Gathering = BasicGathered<Float>;
  using CubeRange = BasicToneRange<Float>;

  Scene scene;
  Tones<AnyReader, Lanes> tones;
  Vec3<int> cubes;
  bool is_first;
  bool is_last;
  /// The slab's own part of the volume.
  Vec3f from;
  Vec3f to;
  /// Steps for each voxel along an axis, or infinity.
  Vec3f steps_per_voxel;
  const ToneRange* ranges;
  Gathered* earlier;
  Rgb* pixels;

  /// Less light than this changes no pixel.
  static constexpr float kDark = 1.0F / 512;

  RayCaster(const Scene& given, const RayJob& job, const AnyReader& reader)
      : scene(given), tones(job, reader), cubes(cubes_in(job.slab.info.size).as<int>()), is_first(job.owned.first == 0),
        is_last(job.owned.end() == given.size.z),
        from{-0.5F, -0.5F, is_first ? -0.5F : static_cast<float>(job.owned.first)},
        to(Index3{given.size.x, given.size.y, job.owned.end()}.as<float>() - Vec3f{0.5F, 0.5F, is_last ? 0.5F : 0}),
        steps_per_voxel(each_axis([&](int axis) {
          const float step = given.camera.step[axis];
          return std::abs(step) > 1e-12F ? 1 / step : std::numeric_limits<float>::infinity();
        })),
        ranges(job.cubes), earlier(job.earlier), pixels(job.pixels) {}

  /// How many times it is to be called.
  [[nodiscard]] std::int64_t calls() const {
    const Camera& camera = scene.camera;
    return std::int64_t{round_up(camera.width, kTileEdge)} * round_up(camera.height, kTileEdge) / Lanes::kCount;
  }

  struct Rays {
    Vec3<Float> start;
    Int first;
    Int end;
  };

  /// What the rays of a mask find at one step.
  struct Sample {
    Mask mask;
    Int number;
    const Tones<AnyReader, Lanes>::Cell& cell;
    Float tone;
  };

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
  [[nodiscard]] CUBRICK_INLINE Int samples_left(const Vec3<Float>& in_slab, const Vec3<Int>& cube) const {
    auto steps = spread<Float>(1e6F);
    CUBRICK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Float wall = Lanes::floated((cube[axis] + (steps_per_voxel[axis] > 0 ? 1 : 0)) * kCubeEdge);
      steps = lesser(steps, (wall - in_slab[axis]) * steps_per_voxel[axis]);
    }
    return 1 + Lanes::truncated(greater(steps - 0.02F, 0.0F));
  }

  [[nodiscard]] CUBRICK_INLINE CubeRange range_of(const Vec3<Int>& cube) const {
    const Int row = cube.z * cubes.y + cube.y;
    const auto at = [&](int lane) {
      return ranges[std::int64_t{in_lane(row, lane)} * cubes.x + in_lane(cube.x, lane)];
    };
    return {Lanes::of([&](int lane) { return at(lane).min; }), Lanes::of([&](int lane) { return at(lane).max; })};
  }

  /// Calls `visit(sample)` for the finite samples outside the cubes that `is_idle(range)` rules out. It returns the
  /// lanes that are to go on. Lanes sample together, once none has a cube to leap over.
  template <class IsIdle, class Visit> CUBRICK_INLINE void march(const Rays& rays, IsIdle is_idle, Visit visit) const {
    Int number = rays.first;
    for (Mask going = number < rays.end; Lanes::any(going); going = going && number < rays.end) {
      const Vec3<Float> in_slab = tones.within(rays.start + spread<Float>(scene.camera.step) * Lanes::floated(number));
      const Vec3<Int> cube = each_axis([&](int axis) { return Lanes::truncated(in_slab[axis]) >> kCubeBits; });
      if (const Mask leaps = going && is_idle(range_of(cube)); Lanes::any(leaps)) {
        number = leaps ? number + samples_left(in_slab, cube) : number;
        continue;
      }
      const auto cell = tones.around(in_slab);
      const Float tone = tones.tone_in(cell);
      if (const Mask mask = going && is_finite(tone); Lanes::any(mask)) {
        going = visit(Sample{mask, number, cell, tone}) && going;
      }
      number += 1;
    }
  }

  [[nodiscard]] CUBRICK_INLINE Gathering composite(const Rays& rays, const Gathering& before) const {
    // Fainter samples are not worth 24 more voxels.
    constexpr float least_smooth_depth = 0.03F;
    const Transfer& transfer = scene.transfer;
    const auto is_clear = [&](const CubeRange& range) {
      return range.max <= transfer.clear_up_to || range.min >= transfer.clear_from;
    };
    const bool lies_behind = scene.camera.step.z >= 0;
    Gathering own = lies_behind ? before : Gathering{};
    march(rays, is_clear, [&](const Sample& sample) {
      if (const Mask shows = sample.mask && !is_clear({sample.tone, sample.tone}); Lanes::any(shows)) {
        const auto [colour, depth] = transfer.look_of<Lanes>(sample.tone, shows);
        const Mask is_smooth = depth >= least_smooth_depth;
        Vec3<Float> gradient = Lanes::any(!is_smooth) ? tones.coarse_gradient(sample.cell) : Vec3<Float>{};
        if (Lanes::any(is_smooth)) {
          gradient = chosen(is_smooth, tones.smooth_gradient(sample.cell), gradient);
        }
        const Float passing = own.light * light_through(depth);
        // What is nearer is brighter, which tells depth where there is no perspective.
        const Float nearness = lesser(0.92F - Lanes::floated(sample.number) * scene.camera.step_share, 1.05F);
        const Vec3<Float> seen = lit<Lanes>(colour, scene.camera.gradient_to_view, gradient);
        own = {scaled_sum(seen, nearness * (own.light - passing), own.colour), passing};
      }
      return own.light > kDark;
    });
    return lies_behind ? own : Gathering{own.colour + before.colour * own.light, own.light * before.light};
  }

  [[nodiscard]] CUBRICK_INLINE Gathering find_maximum(const Rays& rays, const Gathering& before) const {
    // A tone that would round to the same grey is not worth looking for.
    constexpr float unseen = 1.0F / 512;
    Float most = before.colour.x;
    march(
        rays, [&](const CubeRange& range) { return range.max <= most + unseen; },
        [&](const Sample& sample) {
          most = sample.mask ? lesser(greater(most, sample.tone), 1.0F) : most;
          return most < 1;
        });
    return {{most, most, most}, 1 - most};
  }

  /// Calls `visit(lane, x, y)` for a call's pixels. Eight in a row of the numbering make a block of four by two.
  template <class Visit> CUBRICK_INLINE void for_each_pixel(std::int64_t call, Visit visit) const {
    const int first = static_cast<int>(call) * Lanes::kCount;
    const int tile = first / (kTileEdge * kTileEdge);
    const int row_tiles = divide_up(scene.camera.width, kTileEdge);
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      const int place = first + lane;
      const int x = tile % row_tiles * kTileEdge + (place & 3) + (place >> 1 & 4);
      const int y = tile / row_tiles * kTileEdge + (place >> 2 & 1) + (place >> 3 & 6);
      if (x < scene.camera.width && y < scene.camera.height) {
        visit(lane, x, y);
      }
    }
  }

  CUBRICK_INLINE void operator()(std::int64_t call) const {
    const Camera& camera = scene.camera;
    Rays rays{};
    Gathering before;
    for_each_pixel(call, [&](int lane, int x, int y) {
      // Rays start out of step, by the R2 sequence, which turns rings into a fine even grain.
      const auto phase = static_cast<std::uint16_t>(x * 49471 + y * 37345);
      const Vec3f start = camera.corner + camera.across * static_cast<float>(x) + camera.down * static_cast<float>(y) +
                          camera.step * (static_cast<float>(phase) * 0x1p-16F);
      const auto [first, end] = own_samples(start);
      set_lane(rays.start, lane, start);
      in_lane(rays.first, lane) = first;
      in_lane(rays.end, lane) = end;
      if (!is_first) {
        const Gathered own = earlier[y * camera.width + x];
        set_lane(before.colour, lane, own.colour);
        in_lane(before.light, lane) = own.light;
      }
    });
    const Gathering all = scene.mode == RenderMode::maximum ? find_maximum(rays, before) : composite(rays, before);
    for_each_pixel(call, [&](int lane, int x, int y) {
      const Gathered own{get_lane(all.colour, lane), in_lane(all.light, lane)};
      if (!is_last) {
        earlier[y * camera.width + x] = own;
        return;
      }
      const Vec3f colour = own.colour + scene.background * own.light;
      const auto level = [](float share) { return static_cast<std::uint8_t>(std::rint(std::min(share, 1.0F) * 255)); };
      pixels[y * camera.width + x] = {level(colour.x), level(colour.y), level(colour.z)};
    });
  }
};

} // namespace cubrick::rendering
