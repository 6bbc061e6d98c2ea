#include "harness.hpp"

#include <cubrick/launch.cuh>

namespace cubrick::bench {
namespace {

constexpr int kFaces = 18;

/// One thread for each point, in single precision, with early exits.
__global__ void locate_plainly(const float4* faces, int regions, const double* points, int count, int* found) {
  const auto at = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (at >= count) {
    return;
  }
  const Vec3f point = reinterpret_cast<const Vec3d*>(points)[at].as<float>();
  for (int region = 0; region < regions; ++region) {
    int face = 0;
    for (; face < kFaces; ++face) {
      const float4 plane = faces[region * kFaces + face];
      if (fmaf(plane.x, point.x, fmaf(plane.y, point.y, plane.z * point.z)) > plane.w) {
        break;
      }
    }
    if (face == kFaces) {
      found[at] = region;
      return;
    }
  }
  found[at] = -1;
}

} // namespace

double time_plain_locate(const Context& gpu, std::span<const Region> regions, const Buffer<double>& points) {
  std::vector<float> numbers;
  for (const Region& region : regions) {
    numbers.insert(numbers.end(), region.faces.begin(), region.faces.end());
  }
  const Buffer<float> faces(gpu, numbers);
  Buffer<int> found(gpu, points.size() / 3);
  return median_of([&] {
    return seconds_of([&] {
      launch(gpu, locate_plainly, {static_cast<unsigned>(found.size() + 255) / 256, 256},
             reinterpret_cast<const float4*>(faces.data()), static_cast<int>(regions.size()), points.data(),
             static_cast<int>(found.size()), found.data());
      gpu.synchronize();
    });
  });
}

} // namespace cubrick::bench
