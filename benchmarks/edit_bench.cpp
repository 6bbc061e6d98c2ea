#include "harness.hpp"
#include "inputs.hpp"

#include <fmt/core.h>

namespace cubrick::bench {
namespace {

using Change = std::function<void(const Context&, const EditTarget&, int run)>;

/// The limit is the time to move the box's bytes `passes` times at the device's copy rate.
void add_edit(Device device, const std::string& name, VoxelType type, bool is_whole, int passes, const Change& change) {
  const std::int64_t n = device.is_cuda() ? 1024 : 512;
  const std::string kind = device.is_cuda() ? "cuda" : "cpu";
  add_benchmark(fmt::format("{}/edit/{}/{}/{}{}", kind, name, to_string(type), n, is_whole ? "" : "/box"), [=] {
    const Context context(device);
    Volume volume(context, VolumeInfo{{n, n, n}, type});
    fill(context, volume, 7);
    const Box box = is_whole ? Box{{}, {n, n, n}} : Box{{3, 5, 7}, {n - 14, n - 9, n - 10}};
    int run = 0; // Each must change the voxels.
    const double seconds = median_of([&] { return seconds_of([&] { change(context, {volume, box}, ++run); }); });
    const double ratio = seconds * copy_rate(device) / static_cast<double>(passes * volume.info().cropped(box).bytes());
    return Result{seconds,
                  device.is_cuda() ? against_target(ratio, "x limit", 1.25) : fmt::format("{:.3g}x limit", ratio)};
  });
}

} // namespace

void add_edit_benchmarks(Device device) {
  for (const VoxelType type : {VoxelType::uint8, VoxelType::int16, VoxelType::float32}) {
    for (const bool is_whole : {true, false}) {
      add_edit(device, "fill", type, is_whole, 1,
               [](const Context& context, const EditTarget& target, int run) { fill(context, target, run % 2); });
      add_edit(device, "add", type, is_whole, 2, [](const Context& context, const EditTarget& target, int run) {
        add(context, target, run % 2 * 2 - 1);
      });
    }
  }
  for (const double radius : {10.0, 200.0}) {
    add_benchmark(fmt::format("{}/edit/brush/{}", device.is_cuda() ? "cuda" : "cpu", radius), [=] {
      const Context context(device);
      Volume volume(context, VolumeInfo{{512, 512, 512}, VoxelType::float32});
      fill(context, volume, 0);
      return Result{
          median_of([&] { return seconds_of([&] { brush(context, volume, {{250.3, 256, 260}, radius}, 1); }); }),
          "a sphere of that radius in 512^3 float32"};
    });
  }
}

} // namespace cubrick::bench
