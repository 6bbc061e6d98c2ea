#include "harness.hpp"
#include "inputs.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace cubrick::bench {
namespace {

struct Measured {
  double seconds;
  double seconds_per_voxel;
  /// The time over that of moving the volume and the mesh once, at the device's copy rate.
  double over_floor;
  double scratch_per_voxel;
  std::size_t vertices;

  [[nodiscard]] std::string summary() const { return fmt::format("{:>8} vertices, ", vertices); }
};

/// From a volume on the device to a new, finished mesh on the device.
Measured measure(const Context& context, const VolumeView& volume, double level,
                 const IsosurfaceOptions& options = {}) {
  const double seconds =
      median_of([&] { return seconds_of([&] { std::ignore = isosurface(context, volume, level, options); }); });
  context.reset_peak();
  const Mesh mesh = isosurface(context, volume, level, options);
  const MemoryUse use = context.memory_use();
  const auto voxels = static_cast<double>(volume.info.voxels());
  const auto moved = static_cast<double>(volume.info.bytes() +
                                         12 * (mesh.vertices.size() + mesh.normals.size() + mesh.triangles.size()));
  return {seconds, seconds / voxels, seconds * copy_rate(context.device()) / moved,
          static_cast<double>(use.peak - use.current) / voxels, mesh.vertices.size()};
}

Measured measure_shape(Device device, Shape shape, const Index3& size, VoxelType type) {
  const Context context(device);
  return measure(context, generate(context, shape, size, type).view(), level_of(shape));
}

Result plain(const Measured& run) {
  return {run.seconds, fmt::format("{}{:.3g}x floor", run.summary(), run.over_floor)};
}

void add_cube(Device device, const std::string& prefix, Shape shape, std::int64_t n) {
  add_benchmark(fmt::format("{}/{}", prefix, n), [=] {
    const Measured run = measure_shape(device, shape, {n, n, n}, VoxelType::float32);
    if (!device.is_cuda() || (n < 512 && shape != Shape::sphere)) {
      return plain(run);
    }
    const std::string speed = n < 512 ? against_target(1e3 * run.seconds, " ms", 0.06)
                                      : against_target(run.over_floor, "x floor", shape == Shape::sphere ? 1.6 : 2.3);
    return Result{run.seconds,
                  run.summary() + speed + ", scratch " + against_target(run.scratch_per_voxel, " B/voxel", 1)};
  });
}

void add_variant(Device device, const std::string& name, Shape shape, const Index3& size, VoxelType type) {
  add_benchmark(name, [=] {
    const Measured usual = measure_shape(device, shape, {512, 512, 512}, VoxelType::float32);
    const Measured run = measure_shape(device, shape, size, type);
    return Result{run.seconds,
                  plain(run).notes + ", " +
                      against_target(run.seconds_per_voxel / usual.seconds_per_voxel, "x float32 a voxel", 1.15)};
  });
}

void add_shape(Device device, const std::string& prefix, Shape shape) {
  for (const std::int64_t n : {128, 512, 1024}) {
    add_cube(device, prefix, shape, n);
  }
  add_variant(device, prefix + "/512/uint8", shape, {512, 512, 512}, VoxelType::uint8);
  add_variant(device, prefix + "/512/int16", shape, {512, 512, 512}, VoxelType::int16);
  add_variant(device, prefix + "/509x515x497", shape, {509, 515, 497}, VoxelType::float32);
  add_variant(device, prefix + "/509x515x497/uint8", shape, {509, 515, 497}, VoxelType::uint8);

  const auto add_option = [&](const char* name, const IsosurfaceOptions& options, const Box& box) {
    add_benchmark(prefix + name, [=] {
      const Context context(device);
      const Volume volume = generate(context, shape, {512, 512, 512}, VoxelType::float32);
      return plain(measure(context, volume.view().cropped(box), level_of(shape), options));
    });
  };
  add_option("/512/normals", {.normals = true}, {{}, {512, 512, 512}});
  add_option("/512/closed", {.close = true}, {{}, {512, 512, 512}});
  add_option("/512/cropped", {}, {{1, 1, 1}, {510, 510, 510}});
}

void add_scans(Device device, const std::string& prefix) {
  const std::map<std::string, double> levels{
      {"abdomen_ct.nii.gz", 200.5}, {"bonsai_ct.nii.gz", 40.5},     {"brain_mri_thick.nrrd", 400.5},
      {"carotid_flow.mha", 200.5},  {"frogtissue.mhd", 0.5},        {"head_mri.nii.gz", 100},
      {"heptane_sim.nii.gz", 60.5}, {"motor_fmri_map.nii.gz", 3.1}, {"mouse_brain_microscopy.tif", 900.5},
      {"stent_ct.nrrd", 400.5}};
  for (const auto& scan : levels) {
    add_benchmark(prefix + scan.first.substr(0, scan.first.find('.')), [=] {
      const Context context(device);
      const std::optional<Volume> volume = read_scan(context, scan.first);
      return volume ? plain(measure(context, volume->view(), scan.second)) : Result{0, kNoScans};
    });
  }
}

} // namespace

void add_surface_benchmarks(Device device) {
  const std::string kind = device.is_cuda() ? "cuda" : "cpu";
  add_benchmark(kind + "/copy/1GiB", [=] {
    const double rate = copy_rate(device);
    return Result{0x1p31 / rate, fmt::format("{:.0f} GB/s read plus written", rate / 1e9)};
  });
  add_shape(device, kind + "/mesh/sphere", Shape::sphere);
  add_shape(device, kind + "/mesh/gyroid", Shape::gyroid);
  add_scans(device, kind + "/mesh/");
}

} // namespace cubrick::bench
