#include "sample/sampler.hpp"

#include "core/boxes.hpp"
#include "core/byte_size.hpp"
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

Box slice_box(const VolumeInfo& volume, Axis axis, std::int64_t index) {
  const int cut = std::to_underlying(axis);
  if (index < 0 || index >= volume.size[cut]) {
    fail<InvalidArgument>("cannot slice at index {}: along {} they run from 0 to {}", index,
                          std::string_view("xyz").at(cut), volume.size[cut] - 1);
  }
  return {each_axis([&](int other) { return other == cut ? index : 0; }),
          each_axis([&](int other) { return other == cut ? 1 : volume.size[other]; })};
}

VolumeInfo slice_info(const VolumeInfo& volume, const Plane& plane) {
  Affine matrix;
  matrix.set_column(0, plane.across);
  matrix.set_column(1, plane.down);
  matrix.set_column(2,
                    normalized(cross(plane.across, plane.down)) * std::min(length(plane.across), length(plane.down)));
  matrix.set_column(3, plane.origin);
  if (!matrix.invertible()) {
    fail<InvalidArgument>("cannot slice along this plane: its steps must be finite, and neither zero nor parallel");
  }
  const VolumeInfo info = derived_from(volume, {plane.width, plane.height, 1}, VoxelType::float64, matrix);
  info.validate();
  return info;
}

void require_room_to_slice(const Context& context, const VolumeSource& source, const VolumeInfo& result, Cut cut,
                           std::uint64_t afterwards) {
  const bool is_read_on_device = source.memory() == nullptr && !context.device().is_cuda();
  const stream::Pipeline pipeline(context, source,
                                  cut == Cut::oblique ? probing_stage(context, source)
                                                      : stream::Stage{.in_place = !is_read_on_device});
  const stream::Needs& needs = pipeline.needs();
  stream::require_budget(context, needs, result.bytes() + less_or_zero(afterwards, needs.bytes(needs.thinnest())),
                         "a result");
}

Volume slice(const Context& context, const VolumeSource& source, Axis axis, std::int64_t index,
             const Monitor& monitor) {
  validate(source);
  const VolumeInfo& info = source.info();
  const Box box = slice_box(info, axis, index);
  require_room_to_slice(context, source, info.cropped(box), Cut::along_axis);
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
  const double longest = std::abs(normal[dominant_axis(normal)]); // Its square may be out of range.
  const Vec3d unit = normalized(each_axis([&](int axis) { return normal[axis] / longest; }));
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
  const auto span_of = [](const std::vector<double>& places) {
    return std::ranges::max(places) - std::ranges::min(places);
  };
  const auto most_steps =
      static_cast<double>(4 * std::max<std::int64_t>({512, volume.size.x, volume.size.y, volume.size.z}));
  const double pitch =
      std::max({std::min({spacing.x, spacing.y, spacing.z}), span_of(xs) / most_steps, span_of(ys) / most_steps});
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
  validate(source);
  const VolumeInfo grid = slice_info(source.info(), plane);
  require_room_to_slice(context, source, grid, Cut::oblique);
  return resample(context, source, grid.size, grid.index_to_world, interpolation, monitor);
}

} // namespace cubrick
