#include "harness.hpp"
#include "inputs.hpp"

#include <fmt/core.h>

#include <random>

namespace cubrick::bench {
namespace {

constexpr Index3 kDrawnSize{512, 512, 512};

/// From a volume on the device to a finished picture there.
void add_rendering(Device device, const std::string& name, Shape shape, VoxelType type, RenderOptions options) {
  options.width = 1920;
  options.height = 1080;
  add_benchmark(name, [=] {
    const Context context(device);
    const Volume volume = generate(context, shape, kDrawnSize, type);
    const double seconds =
        median_of([&] { return seconds_of([&] { std::ignore = render(context, volume.view(), options); }); });
    return Result{seconds, device.is_cuda() ? against_target(1e3 * seconds, " ms", 5) : ""};
  });
}

template <class Action> void add_reading(Device device, const std::string& name, Action action) {
  add_benchmark(name, [=] {
    const Context context(device);
    const Volume volume = generate(context, Shape::gyroid, kDrawnSize, VoxelType::float32);
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution<float> place(0, 511);
    std::vector<Vec3f> points(1'000'000);
    std::ranges::generate(points, [&] { return Vec3f{place(random), place(random), place(random)}; });
    const Buffer<Vec3f> on_device(context, points);
    return Result{median_of([&] { return seconds_of([&] { action(context, volume.view(), on_device); }); }), ""};
  });
}

} // namespace

void add_picture_benchmarks(Device device) {
  const std::string kind = device.is_cuda() ? "cuda" : "cpu";
  const Rgb white{255, 255, 255};
  const std::vector<TransferStop> ball{{-2, white, 1}, {0, white, 0}};
  const std::vector<TransferStop> fog{{-1.5, white, 0.01}, {1.5, white, 0.03}};
  add_rendering(device, kind + "/render/gyroid/shaded", Shape::gyroid, VoxelType::float32, {});
  add_rendering(device, kind + "/render/gyroid/shaded/uint8", Shape::gyroid, VoxelType::uint8, {});
  add_rendering(device, kind + "/render/gyroid/mip", Shape::gyroid, VoxelType::float32, {.mode = RenderMode::maximum});
  add_rendering(device, kind + "/render/sphere/shaded", Shape::sphere, VoxelType::float32, {.transfer = ball});
  add_rendering(device, kind + "/render/sphere/mip", Shape::sphere, VoxelType::float32, {.mode = RenderMode::maximum});
  if (device.is_cuda()) { // The worst case: nothing is skipped, and no ray ends early.
    add_rendering(device, kind + "/render/gyroid/fog", Shape::gyroid, VoxelType::float32, {.transfer = fog});
  }
  add_reading(device, kind + "/sample/million",
              [](const Context& context, const VolumeView& volume, const auto& points) {
                std::ignore = sample(context, volume, points);
              });
  add_reading(device, kind + "/sample/slice/x", [](const Context& context, const VolumeView& volume, const auto&) {
    std::ignore = slice(context, volume, Axis::x, 100);
  });
  add_reading(device, kind + "/sample/slice/oblique",
              [](const Context& context, const VolumeView& volume, const auto&) {
                std::ignore = slice(context, volume, Plane::through(volume.info, {256, 256, 256}, {1, 2, 3}));
              });
}

} // namespace cubrick::bench
