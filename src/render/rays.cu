#include "render/rays.hpp"

#include "render/ray.hpp"

#include <cubrick/for_each.hpp>

namespace cubrick::rendering {

void cast_rays(const Context& context, const Scene& scene, const RayJob& job) {
  const Index3 cubes = cubes_in(job.slab.info.size);
  const bool is_first = job.owned.first == 0;
  const bool is_last = job.owned.end() == scene.size.z;
  const Vec3f end = scene.size.as<float>() - Vec3f{0.5F, 0.5F, 0.5F};
  const Vec3f from{-0.5F, -0.5F, is_first ? -0.5F : static_cast<float>(job.owned.first)};
  const Vec3f to{end.x, end.y, is_last ? end.z : static_cast<float>(job.owned.end())};
  const Vec3f steps_per_voxel = each_axis([&](int axis) {
    const float step = scene.camera.step[axis];
    return std::abs(step) > 1e-12F ? 1 / step : std::numeric_limits<float>::infinity();
  });
  with_voxel_type(job.slab.info.type, [&]<class T>(T) {
    const Tones<T> tones(job, scene.transfer);
    for_each(context, product(cubes), CubeSurvey<T>{tones, cubes.as<int>(), job.cubes});
    for_each(context, std::int64_t{round_up(scene.camera.width, kTileEdge)} * round_up(scene.camera.height, kTileEdge),
             RayCaster<T>{scene, tones, cubes.as<int>(), from, to, steps_per_voxel, is_first, is_last, job.cubes,
                          job.earlier, job.pixels});
  });
}

} // namespace cubrick::rendering
