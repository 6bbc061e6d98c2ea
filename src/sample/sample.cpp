#include "sample/sampler.hpp"

#include "core/fail.hpp"
#include "core/vectors.hpp"
#include "stream/pipeline.hpp"
#include "volume/access.hpp"

namespace cubrick {
namespace {

template <class Real>
Buffer<Real> sample_points(const Context& context, const VolumeSource& source, const Buffer<Vec3<Real>>& points,
                           Interpolation interpolation, const Monitor& monitor) {
  validate(source);
  if (!points.empty()) {
    if (points.device() != context.device()) {
      fail<InvalidArgument>("cannot sample on {} at points on {}: make their buffer with the same context",
                            to_string(context.device()), to_string(points.device()));
    }
    points.context().synchronize();
  }
  Buffer<Real> values(context, points.size());
  Probes probes{.count = static_cast<std::int64_t>(points.size())};
  if constexpr (std::is_same_v<Real, float>) {
    probes.narrow_points = points.data();
    probes.narrow_values = values.data();
  } else {
    probes.wide_points = points.data();
    probes.wide_values = values.data();
  }
  run_probes(context, Patch(source), probes, interpolation, monitor);
  return values;
}

} // namespace

void run_probes(const Context& context, const Patch& patch, const Probes& probes, Interpolation interpolation,
                const Monitor& monitor) {
  const auto probe_slab = [&](const stream::Slab& slab, stream::Outbox&) {
    if (const Range own = patch.own_among(slab.owned); own.count > 0) {
      Box owned = patch.owned;
      owned.origin.z = patch.origin.z + own.first;
      owned.size.z = own.count;
      sample_slab(context, patch.whole, slab.view, patch.origin + Index3{0, 0, slab.layers.first}, owned, probes,
                  interpolation);
    }
  };
  stream::Pipeline(context, patch.source, probing_stage(context, patch.source)).run(probe_slab, monitor);
}

Probes probes_for(const MutableVolumeView& values) {
  const Affine& to_world = values.info.index_to_world;
  return {.count = values.info.voxels(),
          .lattice = values.info.size,
          .origin = to_world.column(3),
          .steps = {to_world.column(0), to_world.column(1), to_world.column(2)},
          .wide_values = reinterpret_cast<double*>(values.data)};
}

stream::Stage probing_stage(const Context& context, const VolumeSource& source) {
  const bool resident = is_resident(source, context.device());
  return {.overlap = 1, .most_layers = resident ? source.info().size.z : 0, .in_place = resident};
}

Buffer<float> sample(const Context& context, const VolumeSource& source, const Buffer<Vec3f>& points,
                     Interpolation interpolation, const Monitor& monitor) {
  return sample_points(context, source, points, interpolation, monitor);
}

Buffer<double> sample(const Context& context, const VolumeSource& source, const Buffer<Vec3d>& points,
                      Interpolation interpolation, const Monitor& monitor) {
  return sample_points(context, source, points, interpolation, monitor);
}

Volume resample(const Context& context, const VolumeSource& source, const Index3& size, const Affine& index_to_world,
                Interpolation interpolation, const Monitor& monitor) {
  validate(source);
  Volume values(context, derived_from(source.info(), size, VoxelType::float64, index_to_world));
  run_probes(context, Patch(source), probes_for(values.modify()), interpolation, monitor);
  return values;
}

} // namespace cubrick
