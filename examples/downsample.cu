// Thins a point cloud to one point for each occupied voxel: the mean of the points in it.
//
//   cubrick-downsample [auto|cpu|cuda]

#include <cubrick/atomics.hpp>
#include <cubrick/for_each.hpp>
#include <cubrick/hash_map.hpp>
#include <cubrick/timer.hpp>

#include <cmath>
#include <iostream>
#include <map>
#include <numbers>

namespace {

using namespace cubrick;

using Point = Vec3<float>;

constexpr double kVoxel = 0.02;
/// Offsets within a voxel are summed as integers, so that the order of the threads does not show in the result.
constexpr double kSteps = 1 << 24;

struct Sum {
  std::uint64_t offsets[3];
  std::uint64_t points;
};

/// Invalid for a point that is too far away, or is no number.
CUBRICK_HOST_DEVICE Cell cell_of(const Point& point) {
  const auto index = [](float x) {
    return std::fabs(x) < Cell::kReach * kVoxel ? static_cast<std::int64_t>(std::floor(x / kVoxel)) : Cell::kReach;
  };
  return Cell({index(point.x), index(point.y), index(point.z)});
}

/// The means come in the order in which their voxels first appear.
Buffer<Point> downsample(const Context& context, const Buffer<Point>& cloud) {
  const auto count = static_cast<std::int64_t>(cloud.size());
  Buffer<Cell> cell_buffer(context, count);
  const Point* const points = cloud.data();
  Cell* const cells = cell_buffer.data();
  for_each(context, count, [=] CUBRICK_HOST_DEVICE(std::int64_t at) { cells[at] = cell_of(points[at]); });

  IdMap<Cell> voxels(context);
  Buffer<std::uint32_t> id_buffer(context, count);
  voxels.insert(cell_buffer);
  voxels.find(cell_buffer, id_buffer);
  const Buffer<Cell> listed = voxels.list();
  const auto voxel_count = static_cast<std::int64_t>(listed.size());

  Buffer<Sum> sum_buffer(context, voxel_count);
  const std::uint32_t* const ids = id_buffer.data();
  Sum* const sums = sum_buffer.data();
  for_each(context, voxel_count, [=] CUBRICK_HOST_DEVICE(std::int64_t id) { sums[id] = {}; });
  // Neighbours in a scan mostly share a voxel, so a warp's sums become a few atomic operations.
  for_each(context, count, [=] CUBRICK_HOST_DEVICE(std::int64_t at) {
    if (cells[at].valid()) {
      const Vec3<double> corner = cells[at].index().as<double>();
      for (int axis = 0; axis < 3; ++axis) {
        warp_add(&sums[ids[at]].offsets[axis],
                 static_cast<std::uint64_t>((points[at][axis] / kVoxel - corner[axis]) * kSteps));
      }
      warp_increment(&sums[ids[at]].points);
    }
  });

  // All invalid points together give one mean, which is NaN.
  Buffer<Point> result(context, voxel_count);
  const Cell* const occupied = listed.data();
  Point* const means = result.data();
  for_each(context, voxel_count, [=] CUBRICK_HOST_DEVICE(std::int64_t id) {
    const auto mean = [&](int axis) {
      const double offset = static_cast<double>(sums[id].offsets[axis]) / static_cast<double>(sums[id].points) / kSteps;
      return static_cast<float>((static_cast<double>(occupied[id].index()[axis]) + offset) * kVoxel);
    };
    means[id] = {mean(0), mean(1), mean(2)};
  });
  return result;
}

/// Whether each mean is that of its voxel's points, worked out one at a time.
bool agrees(const std::vector<Point>& cloud, const std::vector<Point>& means) {
  std::map<std::uint64_t, std::size_t> ids;
  std::vector<std::pair<Vec3<double>, double>> sums(cloud.size());
  for (const Point& point : cloud) {
    auto& [sum, count] = sums[ids.emplace(std::bit_cast<std::uint64_t>(cell_of(point)), ids.size()).first->second];
    sum = sum + point.as<double>();
    ++count;
  }
  bool same = ids.size() == means.size();
  for (std::size_t at = 0; same && at < 3 * means.size(); ++at) {
    const auto axis = static_cast<int>(at % 3);
    same = std::fabs(means[at / 3][axis] - sums[at / 3].first[axis] / sums[at / 3].second) < 1e-6;
  }
  return same;
}

} // namespace

int main(int argc, char** argv) try {
  const Context context(choose_device(argc > 1 ? argv[1] : "auto"));
  std::vector<Point> cloud(1'000'000); // A spiral over the unit sphere.
  for (std::size_t at = 0; at < cloud.size(); ++at) {
    const double down = std::numbers::pi * static_cast<double>(at) / static_cast<double>(cloud.size());
    cloud[at] =
        Vec3<double>{std::sin(down) * std::cos(800 * down), std::sin(down) * std::sin(800 * down), std::cos(down)}
            .as<float>();
  }
  const Buffer<Point> points(context, cloud);
  const Timer timer(context);
  const Buffer<Point> means = downsample(context, points);
  const double seconds = timer.seconds();
  const bool right = agrees(cloud, means.to_host());
  std::cout << cloud.size() << " points became " << means.size() << " on " << context.device() << " in "
            << 1000 * seconds << " ms, and " << (right ? "match" : "differ from") << " a plain loop\n";
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
