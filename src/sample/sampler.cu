#include "sample/sampler.hpp"

#include "core/vectors.hpp"
#include "sample/trilinear.hpp"

#include <cubrick/for_each.hpp>

#include <algorithm>
#include <limits>

namespace cubrick {
namespace {

template <class T> struct Sampler {
  Voxels<T> voxels;
  Index3 first_voxel;
  Box owned;
  Probes probes;
  Interpolation interpolation;
  Vec3<Vec3d> to_index;
  Vec3d origin;
  /// The greatest index on each axis.
  Vec3d last;
  double slope;
  double intercept;

  [[nodiscard]] CUBRICK_INLINE Vec3d point(std::int64_t index) const {
    if (probes.narrow_points != nullptr) {
      return probes.narrow_points[index].template as<double>();
    }
    if (probes.wide_points != nullptr) {
      return probes.wide_points[index];
    }
    const std::int64_t row = index / probes.lattice.x;
    const Vec3d at = Index3{index % probes.lattice.x, row % probes.lattice.y, row / probes.lattice.y}.as<double>();
    return probes.origin + probes.steps.x * at.x + probes.steps.y * at.y + probes.steps.z * at.z;
  }

  CUBRICK_INLINE void store(std::int64_t index, double value) const {
    if (probes.narrow_values != nullptr) {
      probes.narrow_values[index] = static_cast<float>(value);
    } else {
      probes.wide_values[index] = value;
    }
  }

  CUBRICK_INLINE void operator()(std::int64_t index) const {
    const Vec3d exact = times(to_index, point(index) - origin);
    const auto inside = [&](int axis) { return exact[axis] >= -0.5 && exact[axis] <= last[axis] + 0.5; };
    if (!inside(0) || !inside(1) || !inside(2)) {
      if (owned.origin.x == 0 && owned.origin.y == 0 && owned.origin.z == 0) {
        store(index, std::numeric_limits<double>::quiet_NaN());
      }
      return;
    }
    const bool nearest = interpolation == Interpolation::nearest;
    const Vec3d at =
        each_axis([&](int axis) { return std::min(std::max(exact[axis] + (nearest ? 0.5 : 0), 0.0), last[axis]); });
    const Index3 lower = at.as<std::int64_t>();
    const auto is_owned = [&](int axis) {
      return lower[axis] >= owned.origin[axis] && lower[axis] < owned.end()[axis];
    };
    if (is_owned(0) && is_owned(1) && is_owned(2)) {
      const Index3 in_slab = lower - first_voxel;
      const Vec3d weights = at - lower.as<double>();
      const Index3 step = each_axis([&](int axis) { return weights[axis] > 0 ? voxels.strides[axis] : 0; });
      const double stored = nearest ? static_cast<double>(voxels.at(in_slab))
                                    : Corners<double>::load<T>(voxels.address(in_slab), step, weights).value();
      store(index, slope * stored + intercept);
    }
  }
};

} // namespace

void sample_slab(const Context& context, const VolumeInfo& volume, const VolumeView& slab, const Index3& origin,
                 const Box& owned, const Probes& probes, Interpolation interpolation) {
  with_voxel_type(volume.type, [&]<class T>(T) {
    for_each(context, probes.count,
             Sampler<T>{{slab.data, slab.strides},
                        origin,
                        owned,
                        probes,
                        interpolation,
                        linear_rows(volume.index_to_world.inverse()),
                        volume.index_to_world.column(3),
                        (volume.size - Index3{1, 1, 1}).as<double>(),
                        volume.slope,
                        volume.intercept});
  });
}

} // namespace cubrick
