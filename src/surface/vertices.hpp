#pragma once

#include "surface/grid.hpp"
#include "volume/access.hpp"

#include <cmath>

// Places vertices and normals. Every operation is an IEEE one, fused only where written so, which
// makes both back ends agree to the bit.
namespace cubrick::surface {

/// A 3x3 matrix and an offset, in the precision of the mesh.
struct Transform {
  Vec3<Vec3f> rows;
  Vec3f offset;

  [[nodiscard]] CUBRICK_INLINE Vec3f apply(const Vec3f& v) const {
    return {along(rows.x, offset.x, v), along(rows.y, offset.y, v), along(rows.z, offset.z, v)};
  }

private:
  CUBRICK_INLINE static float along(const Vec3f& row, float start, const Vec3f& v) {
    return fmaf(row.x, v.x, fmaf(row.y, v.y, fmaf(row.z, v.z, start)));
  }
};

/// How crossings become vertices, whatever the voxel type.
struct Placement {
  /// The level as a stored value.
  double stored_level = 0;
  Transform position{};
  /// Turns a gradient of stored values into an outward direction.
  Transform normal{};
  /// Whether stored values rise toward the outside.
  bool inside_is_low = false;
  /// Whether `position` mirrors, which turns triangles inside out unless their order is swapped.
  bool mirrors = false;
  /// Where the voxels start, if they are a part of the volume.
  Vec3<std::int32_t> origin{};
};

/// A grid edge that the surface crosses: from `point` one step up `axis`.
struct GridEdge {
  Vec3<std::int32_t> point;
  /// VertexPlacer::offset of the point.
  std::int64_t offset;
  int axis;
};

template <class T> class VertexPlacer {
public:
  /// Holds every value of T exactly.
  using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

  VertexPlacer(const VolumeView& volume, const WordGrid& grid, const Placement& placement)
      : voxels_{volume.data, volume.strides}, size_{grid.voxels_along(0), grid.voxels_along(1), grid.voxels_along(2)},
        border_(grid.border), level_(static_cast<Real>(placement.stored_level)),
        level_rest_(static_cast<Real>(placement.stored_level - level_)), placement_(placement) {}

  /// Bytes from voxel (0, 0, 0) to a grid point.
  [[nodiscard]] CUBRICK_INLINE std::int64_t offset(const Vec3<std::int32_t>& point) const {
    return dot({point.x - border_, point.y - border_, point.z - border_}, voxels_.strides);
  }

  /// The edge at `bit` of a word, given the word's origin and its offset.
  [[nodiscard]] CUBRICK_INLINE GridEdge edge_at(const WordOrigin& at, std::int64_t word_offset, std::uint32_t bit,
                                                int axis) const {
    return {{at.x + static_cast<std::int32_t>(bit), at.y, at.z}, word_offset + bit * voxels_.strides.x, axis};
  }

  /// Writes `normal` only if kNormal.
  template <bool kNormal> CUBRICK_INLINE void place(const GridEdge& edge, Vec3f& position, Vec3f& normal) const {
    const int axis = edge.axis;
    const Vec3<std::int32_t> low{edge.point.x - border_, edge.point.y - border_, edge.point.z - border_};
    float fraction = 0.5F;
    Vec3f rise{};
    if (border_ != 0 && (low[axis] < 0 || low[axis] + 1 == size_[axis])) { // A cap's vertex.
      rise = with_component(rise, axis, (low[axis] < 0) == placement_.inside_is_low ? -1.0F : 1.0F);
    } else {
      const std::byte* voxel = voxels_.data + edge.offset;
      const Real from = value(voxel);
      const Real to = value(voxel + voxels_.strides[axis]);
      fraction = crossing_fraction(from, to);
      if constexpr (kNormal) {
        rise = gradient(voxel, low, axis, fraction, from, to);
      }
    }
    const Vec3f start = (low + placement_.origin).template as<float>();
    position = placement_.position.apply(with_component(start, axis, start[axis] + fraction));
    if constexpr (kNormal) {
      const Vec3f outward = placement_.normal.apply(rise);
      const float scale = 1 / sqrtf(dot(outward, outward));
      normal = {outward.x * scale, outward.y * scale, outward.z * scale};
    }
  }

private:
  template <class V> CUBRICK_INLINE static Vec3<V> with_component(const Vec3<V>& v, int axis, V component) {
    return {axis == 0 ? component : v.x, axis == 1 ? component : v.y, axis == 2 ? component : v.z};
  }

  CUBRICK_INLINE static Real value(const std::byte* voxel) { return static_cast<Real>(Voxels<T>::load(voxel)); }

  [[nodiscard]] CUBRICK_INLINE float crossing_fraction(Real from, Real to) const {
    Real climb = (level_ - from) + level_rest_;
    Real step = to - from;
    if (std::is_floating_point_v<T> && !is_finite(step)) { // The difference overflowed.
      climb = level_ / 2 - from / 2;
      step = to / 2 - from / 2;
    }
    const auto fraction = static_cast<float>(climb / step);
    const float positive = fraction > 0 ? fraction : 0;
    return positive < 1 ? positive : 1;
  }

  /// A quarter of the derivative along `axis`, which cannot overflow. It is central, or one-sided next
  /// to a border or a hole.
  [[nodiscard]] CUBRICK_INLINE Real slope(const std::byte* voxel, Real centre, std::int32_t index, int axis) const {
    const Real below = index > 0 ? value(voxel - voxels_.strides[axis]) : centre;
    const Real above = index + 1 < size_[axis] ? value(voxel + voxels_.strides[axis]) : centre;
    const bool has_below = index > 0 && is_finite(below);
    const bool has_above = index + 1 < size_[axis] && is_finite(above);
    const Real weight = has_below && has_above ? 0.125F : 0.25F;
    return (has_above ? above : centre) * weight - (has_below ? below : centre) * weight;
  }

  /// The direction in which stored values rise at a vertex, with a largest component of 1.
  [[nodiscard]] CUBRICK_INLINE Vec3f gradient(const std::byte* voxel, const Vec3<std::int32_t>& low, int axis,
                                              float fraction, Real from, Real to) const {
    Vec3<Real> rise{};
    Real largest = 0;
    CUBRICK_UNROLL
    for (int along = 0; along < 3; ++along) {
      const Real at_low = slope(voxel, from, low[along], along);
      const Real at_high = slope(voxel + voxels_.strides[axis], to, low[along] + (along == axis ? 1 : 0), along);
      Real component = at_low + (at_high - at_low) * fraction;
      // In noise or a thin sheet the central difference can contradict the crossing itself.
      if (along == axis && !(to > from ? component > 0 : component < 0)) {
        component = to / 4 - from / 4;
      }
      rise = with_component(rise, along, component);
      const Real magnitude = component < 0 ? -component : component;
      largest = magnitude > largest ? magnitude : largest;
    }
    if (largest == 0) { // The differences underflowed.
      return with_component(Vec3f{}, axis, to > from ? 1.0F : -1.0F);
    }
    return {static_cast<float>(rise.x / largest), static_cast<float>(rise.y / largest),
            static_cast<float>(rise.z / largest)};
  }

  Voxels<T> voxels_;
  Vec3<std::int32_t> size_;
  std::int32_t border_;
  /// The stored level in two parts, since rounding it would move vertices between close values.
  Real level_;
  Real level_rest_;
  Placement placement_;
};

} // namespace cubrick::surface
