#pragma once

#include "render/rays.hpp"
#include "sample/trilinear.hpp"

#include <algorithm>
#include <limits>

namespace cubrick::rendering {

/// A slab's voxels as tones, at the indices of the whole volume.
template <class T> struct Tones {
  /// Float would merge neighbouring values of the wider types.
  using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

  Voxels<T> voxels;
  Vec3<int> size;
  int first_layer;
  Vec3f low;
  Vec3f high;
  Real offset;
  Real scale;

  Tones(const RayJob& job, const Transfer& transfer)
      : voxels{job.slab.data, job.slab.strides}, size(job.slab.info.size.as<int>()),
        first_layer(static_cast<int>(job.first_layer)), low{0, 0, static_cast<float>(first_layer)},
        high(low + (size - Vec3<int>{1, 1, 1}).as<float>()), offset(static_cast<Real>(transfer.offset)),
        scale(static_cast<Real>(transfer.scale)) {}

  [[nodiscard]] CUBRICK_INLINE float of(Real stored) const { return static_cast<float>((stored - offset) * scale); }

  /// The nearest place in the slab, counted from its first voxel.
  [[nodiscard]] CUBRICK_INLINE Vec3f within(const Vec3f& place) const {
    return each_axis([&](int axis) { return std::min(std::max(place[axis], low[axis]), high[axis]); }) - low;
  }

  /// The voxels around a place in the slab.
  struct Cell {
    Vec3<int> lower;
    const std::byte* first;
    Index3 step;
    Corners<Real> corners;
  };

  [[nodiscard]] CUBRICK_INLINE Cell around(const Vec3f& in_slab, const Vec3<int>& lower) const {
    const std::byte* first = voxels.address(lower.as<std::uint32_t>().template as<std::int64_t>());
    const Index3 step = each_axis([&](int axis) { return lower[axis] + 1 < size[axis] ? voxels.strides[axis] : 0; });
    return {lower, first, step,
            Corners<Real>::template load<T>(first, step, (in_slab - lower.as<float>()).template as<Real>())};
  }

  /// The central differences at a cell's corners, interpolated, in tones a voxel. What is beyond the slab or not
  /// finite has tone 0, so a cut face is lit as one.
  [[nodiscard]] CUBRICK_INLINE Vec3f smooth_gradient(const Cell& cell) const {
    return {slope_along<0>(cell), slope_along<1>(cell), slope_along<2>(cell)};
  }

private:
  template <int kAxis> [[nodiscard]] CUBRICK_INLINE float slope_along(const Cell& cell) const {
    const int index = cell.lower[kAxis];
    const auto beside = [&](int corner, int steps) {
      if (index + steps < 0 || index + steps >= size[kAxis]) {
        return offset;
      }
      const Real value = load_as<Real, T>(corner_of(cell.first + steps * voxels.strides[kAxis], cell.step, corner));
      return std::is_integral_v<T> || is_finite(value) ? value : offset;
    };
    Corners<Real> differences = cell.corners;
    CUBRICK_UNROLL
    for (int near = 0; near < 8; ++near) {
      if (const int far = near | 1 << kAxis; far != near) {
        differences.values[near] = (index + 1 < size[kAxis] ? cell.corners.values[far] : offset) - beside(near, -1);
        differences.values[far] = beside(near, 2) - cell.corners.values[near];
      }
    }
    return static_cast<float>(differences.value() * scale / 2);
  }
};

/// Finds the ToneRange of one cube of a slab.
template <class T> struct CubeSurvey {
  Tones<T> tones;
  Vec3<int> cubes;
  ToneRange* ranges;

  CUBRICK_INLINE void operator()(std::int64_t cube) const {
    using Real = Tones<T>::Real;
    const std::int64_t row = cube / cubes.x;
    const Index3 first = Index3{cube % cubes.x, row % cubes.y, row / cubes.y} * kCubeEdge;
    const Vec3<int> last = each_axis(
        [&](int axis) { return std::min(int{kCubeEdge}, tones.size[axis] - 1 - static_cast<int>(first[axis])); });
    // A pair of extremes for each x, so that the CPU takes a row at once.
    T least[kCubeEdge + 1];
    T most[kCubeEdge + 1];
    CUBRICK_UNROLL
    for (int x = 0; x <= kCubeEdge; ++x) {
      least[x] = std::numeric_limits<T>::max();
      most[x] = std::numeric_limits<T>::lowest();
    }
    const auto add_rows = [&](auto voxel_of) {
      for (int z = 0; z <= last.z; ++z) {
        for (int y = 0; y <= last.y; ++y) {
          const std::byte* start = tones.voxels.address(first + Index3{0, y, z});
          CUBRICK_UNROLL
          for (int x = 0; x <= kCubeEdge; ++x) {
            const T value = Voxels<T>::load(start + voxel_of(x)); // NaN changes neither.
            least[x] = value < least[x] ? value : least[x];
            most[x] = value > most[x] ? value : most[x];
          }
        }
      }
    };
    if (last.x == kCubeEdge && tones.voxels.strides.x == sizeof(T)) {
      add_rows([](int x) { return x * sizeof(T); });
    } else {
      add_rows([&](int x) { return std::min(x, last.x) * tones.voxels.strides.x; });
    }
    CUBRICK_UNROLL
    for (int x = 1; x <= kCubeEdge; ++x) {
      least[0] = std::min(least[0], least[x]);
      most[0] = std::max(most[0], most[x]);
    }
    const float a = tones.of(static_cast<Real>(least[0]));
    const float b = tones.of(static_cast<Real>(most[0]));
    ranges[cube] = tones.scale > 0 ? ToneRange{a, b} : ToneRange{b, a};
  }
};

} // namespace cubrick::rendering
