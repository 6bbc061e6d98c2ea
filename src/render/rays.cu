#include "render/rays.hpp"

#include "render/ray.hpp"

#include <cubrick/for_each.hpp>

namespace cubrick::rendering {
namespace {

/// Finds the ToneRange of one cube of a slab.
template <class T> struct CubeSurvey {
  Voxels<T> voxels;
  Vec3<int> size;
  Reader<T> reader;
  bool tones_rise;
  Vec3<int> cubes;
  ToneRange* ranges;

  CUBRICK_INLINE void operator()(std::int64_t cube) const {
    const std::int64_t row = cube / cubes.x;
    const Index3 first = Index3{cube % cubes.x, row % cubes.y, row / cubes.y} * kCubeEdge;
    const Vec3<int> last =
        each_axis([&](int axis) { return std::min(int{kCubeEdge}, size[axis] - 1 - static_cast<int>(first[axis])); });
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
          const std::byte* start = voxels.address(first + Index3{0, y, z});
          CUBRICK_UNROLL
          for (int x = 0; x <= kCubeEdge; ++x) {
            const T value = Voxels<T>::load(start + voxel_of(x)); // NaN changes neither.
            least[x] = value < least[x] ? value : least[x];
            most[x] = value > most[x] ? value : most[x];
          }
        }
      }
    };
    if (last.x == kCubeEdge && voxels.strides.x == sizeof(T)) {
      add_rows([](int x) { return x * sizeof(T); });
    } else {
      add_rows([&](int x) { return std::min(x, last.x) * voxels.strides.x; });
    }
    CUBRICK_UNROLL
    for (int x = 1; x <= kCubeEdge; ++x) {
      least[0] = std::min(least[0], least[x]);
      most[0] = std::max(most[0], most[x]);
    }
    const auto tone_of = [&](T stored) {
      return (reader.template values<OneLane>([&](int /*lane*/) { return stored; }) - reader.offset) * reader.scale;
    };
    ranges[cube] = {tone_of(tones_rise ? least[0] : most[0]), tone_of(tones_rise ? most[0] : least[0])};
  }
};

} // namespace

void cast_rays(const Context& context, const Scene& scene, const RayJob& job) {
  const Index3 cubes = cubes_in(job.slab.info.size);
  with_voxel_type(job.slab.info.type, [&]<class T>(T) {
    const Reader<T> reader(scene.transfer);
    for_each(context, product(cubes),
             CubeSurvey<T>{{job.slab.data, job.slab.strides},
                           job.slab.info.size.as<int>(),
                           reader,
                           scene.transfer.scale > 0,
                           cubes.as<int>(),
                           job.cubes});
#ifdef __CUDACC__
    if (context.device().is_cuda()) {
      const RayCaster<Reader<T>, OneLane> caster(scene, job, reader);
      for_each(context, caster.calls(), caster);
      return;
    }
#endif
    cast_rays_in_lanes(scene, job);
  });
}

} // namespace cubrick::rendering
