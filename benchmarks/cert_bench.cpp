#include "harness.hpp"
#include "inputs.hpp"

#include "cert/regions.hpp"

#include <fmt/core.h>

namespace cubrick::bench {
namespace {

using test::RandomGeometry;

constexpr std::size_t kQueries = 1'000'000;
constexpr QueryOptions kIndexed{.search = Search::index};

double inradius_of(std::size_t count) { return 0.5 / std::cbrt(count); }

/// Each has 18 faces, which touch its ball from random sides.
std::vector<Region> random_regions(std::size_t count) {
  return RandomGeometry(1).regions(count, 3, inradius_of(count), 18);
}

/// Targets are for GPUs.
double on_gpu(Device device, double target) { return device.is_cuda() ? target : 0; }

double time_locate(const Context& context, std::span<const Region> regions, const Buffer<double>& points) {
  const CertSet set(context, regions);
  Buffer<Location> results(context, points.size() / set.dimension());
  return median_of([&] { return seconds_of([&] { set.locate(points, results, kIndexed); }); });
}

Result locate(Device device, std::size_t count) {
  const Context context(device);
  const std::vector<Region> regions = random_regions(count);
  const Buffer<double> points(context, RandomGeometry(2).numbers(3 * kQueries, 0, 1));
  const double seconds = time_locate(context, regions, points);
  std::string notes;
#ifdef CUBRICK_HAS_CUDA
  if (device.is_cuda()) {
    const double plain = time_plain_locate(context, regions, points);
    notes = baseline("plain kernel", plain) + against_least(plain / seconds, "x", count == 10'000 ? 100 : 0) + "; ";
  }
#endif
  if (count > 10'000) {
    notes += against_target(seconds / time_locate(context, random_regions(10'000), points), "x 10,000 regions",
                            on_gpu(device, 2));
  }
  return {seconds, notes};
}

Result locate_in_7d(Device device) {
  const Context context(device);
  const Buffer<double> points(context, RandomGeometry(2).numbers(7 * kQueries / 10, 0, 1));
  return {time_locate(context, RandomGeometry(1).regions(1000, 7, 0.16, 60), points), "100,000 points, 60 faces"};
}

/// From faces on the host to a set that is ready for queries.
Result index(Device device, std::size_t count) {
  const std::vector<Region> regions = random_regions(count);
  CertSet set{Context(device)};
  const double seconds = median_after(
      [&] {
        set.clear();
        set.insert(regions);
      },
      [&] { set.build_index(); });
  return {seconds, against_target(1e3 * seconds, " ms", on_gpu(device, count == 100'000 ? 20 : 0))};
}

std::string share_certified(const Buffer<CertVerdict>& verdicts) {
  const auto certified = std::ranges::count(verdicts.to_host(), true, &CertVerdict::certified);
  return fmt::format("{}% certified; ", 100 * certified / std::ssize(verdicts));
}

Result cover(Device device) {
  const Context context(device);
  const CertSet set(context, random_regions(10'000));
  RandomGeometry random(3);
  std::vector<double> ends;
  for (std::size_t index = 0; index < kQueries; ++index) {
    const Motion motion = random.motion(random.point(0, 1), 2 * inradius_of(10'000), 0);
    for (const Vec3d& end : {motion.from.position, motion.to.position}) {
      ends.append_range(std::array{end.x, end.y, end.z});
    }
  }
  const Buffer<double> segments(context, ends);
  Buffer<CertVerdict> verdicts(context, kQueries);
  const double seconds = median_of([&] { return seconds_of([&] { set.cover(segments, verdicts, kIndexed); }); });
  return {seconds, share_certified(verdicts)};
}

/// Lengths are in inradii of the regions. The body has 64 vertices, and a radius of a quarter.
struct Mix {
  /// Otherwise motions start anywhere in the cube.
  bool starts_in_region;
  double longest;
  double widest_angle;
};

Result certify(Device device, const Mix& mix) {
  constexpr std::size_t regions = 10'000;
  const double inradius = inradius_of(regions);
  const Context context(device);
  RandomGeometry random(3);
  CertSet set(context);
  std::vector<Vec3d> centres(regions);
  for (Vec3d& centre : centres) {
    centre = random.point(0, 1);
    set.insert(random.region(std::array{centre.x, centre.y, centre.z}, inradius, 18));
  }
  const Body body(random.part({}, inradius / 4, 64));
  std::vector<Motion> on_host(device.is_cuda() ? kQueries : kQueries / 10);
  for (Motion& motion : on_host) {
    const Vec3d start =
        mix.starts_in_region ? centres[random.below(regions)] + random.point(-0.4, 0.4) * inradius : random.point(0, 1);
    motion = random.motion(start, mix.longest * inradius, mix.widest_angle);
  }
  const Buffer<Motion> motions(context, on_host);
  Buffer<CertVerdict> verdicts(context, motions.size());
  const auto time = [&](std::size_t count, Search search) {
    const auto run = [&] {
      set.certify(body, Items<const Motion>(motions).part(0, count), verdicts, {.search = search});
    };
    return median_of([&] { return seconds_of(run); }) / static_cast<double>(count);
  };
  const double brute = time(motions.size() / (device.is_cuda() ? 4 : 100), Search::brute_force);
  const double each = time(motions.size(), Search::index);
  return {each * kQueries, share_certified(verdicts) + against_least(1e-6 / each, " M/s", on_gpu(device, 200)) + "; " +
                               against_least(brute / each, "x brute force", on_gpu(device, 20))};
}

/// From voxels on the device to regions on the host, sampling included.
Result grow(const Context& context, const VolumeView& volume, const Occupied& occupied) {
  Growth growth;
  const double seconds =
      median_of([&] { return seconds_of([&] { growth = Obstacles(context, volume, occupied).grow(1000); }); });
  const CertSet set(context, growth.regions);
  RandomGeometry random(4);
  std::vector<double> points;
  for (int index = 0; index < 100'000; ++index) {
    const Vec3d point = volume.info.index_to_world.apply(random.point(-0.5, 255.5));
    points.append_range(std::array{point.x, point.y, point.z});
  }
  return {seconds, fmt::format("{} faces each, {}% of the volume covered; ", set.counts().faces / 1000,
                               100 - std::ranges::count(set.locate(points), -1, &Location::region) / 1000) +
                       against_target(1e3 * seconds, " ms", on_gpu(context.device(), 50))};
}

} // namespace

void add_cert_benchmarks(Device device) {
  const std::string prefix = device.is_cuda() ? "cuda/certs/" : "cpu/certs/";
  for (const std::size_t count : {100, 10'000, 100'000}) {
    add_benchmark(prefix + "locate/" + std::to_string(count), [=] { return locate(device, count); });
    add_benchmark(prefix + "index/" + std::to_string(count), [=] { return index(device, count); });
  }
  add_benchmark(prefix + "locate-7d/1000", [=] { return locate_in_7d(device); });
  add_benchmark(prefix + "cover/10000", [=] { return cover(device); });
  constexpr double pi = std::numbers::pi;
  add_benchmark(prefix + "certify/anywhere", [=] { return certify(device, {false, 0.25, pi / 6}); });
  add_benchmark(prefix + "certify/from-regions", [=] { return certify(device, {true, 2.5, pi / 6}); });
  add_benchmark(prefix + "certify/wide-turns", [=] { return certify(device, {true, 2.5, pi}); });
  add_benchmark(prefix + "grow/gyroid", [=] {
    const Context context(device);
    return grow(context, generate(context, Shape::gyroid, {256, 256, 256}, VoxelType::float32).view(),
                {level_of(Shape::gyroid)});
  });
  add_benchmark(prefix + "grow/bonsai", [=] {
    const Context context(device);
    const std::optional<Volume> scan = read_scan(context, "bonsai_ct.nii.gz");
    return scan ? grow(context, scan->view(), {40.5}) : Result{0, kNoScans};
  });
}

} // namespace cubrick::bench
