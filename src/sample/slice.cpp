#include "sample/sampler.hpp"

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "stream/pipeline.hpp"
#include "volume/access.hpp"

#include <algorithm>

namespace cubrick {

std::array<Vec3d, 8> corners_of(const VolumeInfo& volume) {
  std::array<Vec3d, 8> corners{};
  for (unsigned corner = 0; corner < corners.size(); ++corner) {
    corners.at(corner) = volume.index_to_world.apply(
        each_axis([&](int axis) { return static_cast<double>((corner >> axis) % 2 * volume.size[axis]) - 0.5; }));
  }
  return corners;
}

std::vector<double> values_of(const Context& context, const VolumeView& view) {
  return with_voxel_type(view.info.type, [&]<class T>(T) {
    std::vector<T> stored(view.info.voxels());
    copy(context, view, {view.info, reinterpret_cast<std::byte*>(stored.data()), view.info.dense_strides(), {}});
    std::vector<double> values(stored.size());
    std::ranges::transform(stored, values.begin(), [&](T voxel) { return view.info.value(voxel); });
    return values;
  });
}

int flat_axis_of(const VolumeView& slice) {
  validate(slice);
  const Index3& size = slice.info.size;
  for (const int axis : {2, 1, 0}) {
    if (size[axis] == 1) {
      return axis;
    }
  }
  fail<InvalidArgument>("{}x{}x{} voxels are no slice: take one with slice() first", size.x, size.y, size.z);
}

Volume slice(const Context& context, const VolumeSource& source, Axis axis, std::int64_t index,
             const Monitor& monitor) {
  validate(source);
  const VolumeInfo& info = source.info();
  const int cut = static_cast<int>(axis);
  if (index < 0 || index >= info.size[cut]) {
    fail<InvalidArgument>("cannot slice at index {}: along {} they run from 0 to {}", index,
                          std::string_view("xyz").at(cut), info.size[cut] - 1);
  }
  const Box box{each_axis([&](int other) { return other == cut ? index : 0; }),
                each_axis([&](int other) { return other == cut ? 1 : info.size[other]; })};
  if (source.memory() != nullptr) {
    return {context, source.memory()->cropped(box), monitor};
  }
  // A file is read on the host, and to its end, where damage shows.
  Volume result(context, info.cropped(box));
  const MutableVolumeView target = result.modify();
  const auto take_part = [&](const stream::Slab& slab, stream::Outbox&) {
    const Index3 start{0, 0, slab.layers.first};
    if (const std::optional<Box> part = intersection(box, {start, slab.view.info.size})) {
      copy(context, slab.view.cropped({part->origin - start, part->size}),
           target.cropped({part->origin - box.origin, part->size}));
    }
  };
  const Context host = context.host();
  stream::Pipeline(host, source, {}).run(take_part, monitor);
  return result;
}

Plane Plane::through(const VolumeInfo& volume, const Vec3d& point, const Vec3d& normal) {
  volume.validate();
  const Vec3d unit = normalized(normal);
  if (!is_finite(point) || !is_finite(unit) || length(unit) == 0) {
    fail<InvalidArgument>("cannot make a plane: its point and normal must be finite, and the normal not zero");
  }
  // The grid follows the two axes that lie flattest in the plane, as an axis slice does.
  const Affine& matrix = volume.index_to_world;
  const int steepest = dominant_axis(each_axis([&](int axis) { return dot(normalized(matrix.column(axis)), unit); }));
  const Vec3d first = matrix.column(steepest == 0 ? 1 : 0);
  const Vec3d across = normalized(first - unit * dot(first, unit));
  const Vec3d side = cross(unit, across);
  const Vec3d down = dot(side, matrix.column(steepest == 2 ? 1 : 2)) < 0 ? side * -1 : side;

  const std::array<Vec3d, 8> corners = corners_of(volume);
  std::vector<double> xs;
  std::vector<double> ys;
  for (unsigned corner = 0; corner < corners.size(); ++corner) {
    for (const unsigned bit : {1U, 2U, 4U}) {
      const Vec3d from = corners.at(corner) - point;
      const Vec3d to = corners.at(corner ^ bit) - point;
      if (const double below = dot(from, unit), above = dot(to, unit); below <= 0 && above >= 0 && below < above) {
        const Vec3d crossing = from + (to - from) * (below / (below - above));
        xs.push_back(dot(crossing, across));
        ys.push_back(dot(crossing, down));
      }
    }
  }
  if (xs.empty()) {
    fail<InvalidArgument>("the plane through ({}, {}, {}) misses the volume: the point is in world units", point.x,
                          point.y, point.z);
  }
  const Vec3d spacing = matrix.spacing();
  const double pitch = std::min({spacing.x, spacing.y, spacing.z});
  const auto steps_within = [&](const std::vector<double>& places) {
    const auto [least, most] = std::ranges::minmax(places);
    const double start = std::ceil(least / pitch);
    return std::pair(start, static_cast<std::int64_t>(std::clamp(std::floor(most / pitch) - start + 1, 1.0, 0x1p62)));
  };
  const auto [left, width] = steps_within(xs);
  const auto [top, height] = steps_within(ys);
  return {point + across * (left * pitch) + down * (top * pitch), across * pitch, down * pitch, width, height};
}

Volume slice(const Context& context, const VolumeSource& source, const Plane& plane, Interpolation interpolation,
             const Monitor& monitor) {
  Affine matrix;
  matrix.set_column(0, plane.across);
  matrix.set_column(1, plane.down);
  matrix.set_column(2,
                    normalized(cross(plane.across, plane.down)) * std::min(length(plane.across), length(plane.down)));
  matrix.set_column(3, plane.origin);
  if (!matrix.invertible()) {
    fail<InvalidArgument>("cannot slice along this plane: its steps must be finite, and neither zero nor parallel");
  }
  return resample(context, source, {plane.width, plane.height, 1}, matrix, interpolation, monitor);
}

} // namespace cubrick
