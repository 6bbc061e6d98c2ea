#include "cert/oracle.hpp"
#include "cert/regions.hpp"
#include "support/devices.hpp"
#include "support/random.hpp"

#include <unistd.h>

namespace cubrick::test {
namespace {

/// Whether some face has the whole hull of the corners strictly beyond it, by more than `radius`.
bool shuts_out(const Region& region, std::span<const Vec3d> corners, double radius = 0) {
  return std::ranges::any_of(std::views::iota(std::size_t{0}, region.face_count()), [&](std::size_t face) {
    return std::ranges::all_of(corners, [&](const Vec3d& corner) { return height(region, face, corner) > radius; });
  });
}

std::vector<Vec3d> corners_of(const VolumeInfo& info, const Index3& voxel) {
  const Vec3d half{0.5, 0.5, 0.5};
  std::vector<Vec3d> corners = box_part(voxel.as<double>() - half, voxel.as<double>() + half).vertices;
  std::ranges::for_each(corners, [&](Vec3d& corner) { corner = info.index_to_world.apply(corner); });
  return corners;
}

/// Clips the sides of a small box by the faces of a larger region, and sees if anything is left.
bool touches(const Region& region, std::span<const Vec3d> corners) {
  for (int side = 0; side < 6; ++side) {
    const int first = side % 2 << side / 2;
    const int u = 1 << (side / 2 + 1) % 3;
    const int v = 1 << (side / 2 + 2) % 3;
    std::vector polygon{corners[first], corners[first + u], corners[first + u + v], corners[first + v]};
    for (std::size_t face = 0; face < region.face_count(); ++face) {
      const std::vector<Vec3d> old = std::exchange(polygon, {});
      for (std::size_t index = 0; index < old.size(); ++index) {
        const Vec3d& next = old[(index + 1) % old.size()];
        const Wide a = height(region, face, old[index]);
        const Wide b = height(region, face, next);
        if (a <= 0) {
          polygon.push_back(old[index]);
        }
        if ((a <= 0) != (b <= 0)) {
          polygon.push_back(old[index] + (next - old[index]) * static_cast<double>(a / (a - b)));
        }
      }
    }
    if (!polygon.empty()) {
      return true;
    }
  }
  return false;
}

class Growing : public OnEachDevice {
protected:
  static void expect_seeds_inside(const Growth& growth) {
    ASSERT_EQ(growth.regions.size(), growth.seeds.size());
    for (const auto& [region, seed] : std::views::zip(growth.regions, growth.seeds)) {
      ASSERT_LT(height(region, seed), 0);
    }
  }

  /// The share of the unit cube that the regions cover.
  double coverage(const std::vector<Region>& regions) {
    const std::vector<Location> found = CertSet(context(), regions).locate(random.numbers(30'000, 0, 1));
    return 1 - static_cast<double>(std::ranges::count(found, -1, &Location::region)) / 10'000;
  }

  RandomGeometry random{9};
  Bounds unit_cube{{}, {1, 1, 1}};
};

TEST_P(Growing, RegionsHoldTheirSeedsAndTouchNoShape) {
  for (const double distance : {0.0, 1e4}) {
    const Vec3d corner = random.direction() * distance;
    Scene scene{.point_radius = 0.002};
    for (int index = 0; index < 40; ++index) {
      scene.parts.push_back(random.part(corner + random.point(0, 1), 0.1, 1 + index % 9));
      scene.parts.back().radius = index % 3 == 0 ? 0.03 : 0;
      const Vec3d end = corner + random.point(0, 1);
      scene.cylinders.push_back({end, end + random.direction() * random.between(0, 0.2), 0.04});
    }
    for (int index = 0; index < 2000; ++index) {
      scene.points.push_back(corner + Vec3d{0.5, 0.5, 0.5} + random.direction() * 0.2);
    }
    const Growth growth = Obstacles(context(), scene).grow(60);
    ASSERT_EQ(growth.regions.size(), 60);
    expect_seeds_inside(growth);
    for (const Region& region : growth.regions) {
      EXPECT_TRUE(std::ranges::all_of(
          scene.parts, [&](const Convex& part) { return shuts_out(region, part.vertices, part.radius); }));
      EXPECT_TRUE(std::ranges::all_of(scene.points, [&](const Vec3d& point) { return height(region, point) > 0.002; }));
      for (const Cylinder& cylinder : scene.cylinders) {
        const Vec3d axis = cylinder.to - cylinder.from;
        const Vec3d across = cross(axis, {0.3, 0.5, 0.7});
        std::vector<Vec3d> rims;
        for (int step = 0; step < 32; ++step) {
          const Pose turn{{}, turned({}, axis * (1 / std::sqrt(dot(axis, axis))), step * std::numbers::pi / 16)};
          const Vec3d spoke = turn.apply(across * (cylinder.radius / std::sqrt(dot(across, across))));
          rims.append_range(std::array{cylinder.from + spoke, cylinder.to + spoke});
        }
        EXPECT_TRUE(shuts_out(region, rims));
      }
    }
  }
}

TEST_P(Growing, RegionsAreLarge) {
  const Scene shelf{{box_part({-1, -1, 0.2}, {2, 2, 0.3}), box_part({-1, -1, 0.8}, {2, 2, 0.9})}};
  const Growth between = Obstacles(context(), shelf).grow(std::array{Vec3d{0.1, 0.9, 0.31}}, {.bounds = unit_cube});
  EXPECT_NEAR(coverage(between.regions), 0.5, 0.02);

  Scene balls;
  for (int index = 0; index < 20; ++index) {
    balls.parts.push_back({{random.point(0, 1)}, 0.05}); // They fill 1%.
  }
  const Obstacles obstacles(context(), balls);
  EXPECT_GT(coverage(obstacles.grow(100, {.bounds = unit_cube}).regions), 0.96);
  EXPECT_LT(coverage(obstacles.grow(100, {.bounds = unit_cube, .reach = 0.05}).regions), 0.11);
  EXPECT_TRUE(obstacles.grow(9).regions == obstacles.grow(9).regions);
  EXPECT_FALSE(obstacles.grow(9).regions == obstacles.grow(9, {.random_seed = 1}).regions);
}

TEST_P(Growing, ASeedMayBeABodyAndMayBeBlocked) {
  const Obstacles obstacles(context(), Scene{{box_part({0.4, 0.4, 0.4}, {0.6, 0.6, 0.6})}});
  const Convex rod{{{0.1, 0.65, 0.5}, {0.65, 0.1, 0.5}}, 0.03};
  const std::vector<Convex> seeds{
      {{{0.5, 0.5, 0.5}}}, rod, {rod.vertices, 0.04}, {{{0.6, 0.5, 0.5}}}, {{{2, 0.5, 0.5}}}};
  const Growth growth = obstacles.grow(seeds, {.bounds = unit_cube});
  EXPECT_EQ(growth.blocked, (std::vector<std::size_t>{0, 2, 3, 4}));
  EXPECT_TRUE(CertSet(context(), growth.regions).certify(Body(rod), Motion{}).certified);
  EXPECT_EQ(obstacles.grow(seeds).blocked, (std::vector<std::size_t>{0, 2, 3}));

  const Obstacles with_stray(context(), Scene{.points = {{0.6, 0.5, 0.5}, {1e14, 0, 0}}});
  EXPECT_EQ(with_stray.grow(std::array{Vec3d{0.5, 0.5, 0.5}, Vec3d{0, 1e14, 0}}, {.bounds = unit_cube}).blocked,
            std::vector<std::size_t>{1});

  EXPECT_FAILS(LimitExceeded, obstacles.grow(3, {.bounds = Bounds{{0.45, 0.45, 0.45}, {0.5, 0.5, 0.5}}}),
               "only 0 of 3");
  EXPECT_FAILS(InvalidArgument, obstacles.grow(3, {.bounds = Bounds{}}), "bounds are empty");
  EXPECT_FAILS(InvalidArgument, obstacles.grow(std::array{Vec3d{0, NAN, 0}}), "seed 0");
  EXPECT_FAILS(InvalidArgument, Obstacles(context(), Scene{.points = {{}, {NAN, 0, 0}}}), "point 1");
  EXPECT_FAILS(InvalidArgument, Obstacles(context(), Scene{}).grow(1), "give bounds");
  EXPECT_EQ(coverage(Obstacles(context(), Scene{}).grow(1, {.bounds = unit_cube}).regions), 1);
}

TEST_P(Growing, ReportsProgressAndCanBeStopped) {
  const Obstacles obstacles(context(), Scene{{box_part({0.4, 0.4, 0.4}, {0.6, 0.6, 0.6})}});
  std::vector<double> progress;
  std::ignore = obstacles.grow(100, {.bounds = unit_cube, .monitor = {[&](double done) { progress.push_back(done); }}});
  EXPECT_TRUE(std::ranges::is_sorted(progress) && progress.size() > 2 && progress.back() == 1);

  std::stop_source stop;
  const Monitor impatient{[&](double) { stop.request_stop(); }, stop.get_token()};
  EXPECT_THROW(std::ignore = obstacles.grow(100, {.bounds = unit_cube, .monitor = impatient}), Cancelled);
}

TEST_P(Growing, ARegionThatRunsOutOfFacesStaysFree) {
  Scene shell;
  for (int index = 0; index < 20'000; ++index) {
    shell.points.push_back(random.direction());
  }
  const Growth growth = Obstacles(context(), shell).grow(std::array{Vec3d{}, Vec3d{0.5, 0, 0}});
  ASSERT_EQ(growth.regions.size(), 2);
  EXPECT_LT(height(growth.regions[0], Vec3d{}), -0.8);
  for (const Region& region : growth.regions) {
    EXPECT_TRUE(std::ranges::all_of(shell.points, [&](const Vec3d& point) { return height(region, point) > 0; }));
  }
}

TEST_P(Growing, RegionsTouchNoOccupiedVoxelOfAShearedVolume) {
  const Index3 size{70, 33, 67};
  std::vector<float> voxels(product(size));
  std::vector<Index3> occupied;
  for (std::int64_t index = 0; index < std::ssize(voxels); ++index) {
    const Index3 at{index % size.x, index / size.x % size.y, index / size.x / size.y};
    const Index3 from_ball = at - Index3{60, 16, 60};
    if (dot(from_ball, from_ball) < 60 || at.x + 2 * at.z == 50 || random.below(1000) == 0) {
      voxels[index] = std::array{2.0F, 7.0F, NAN}.at(random.below(3));
      occupied.push_back(at);
    }
  }
  MutableVolumeView view = view_of(voxels.data(), size);
  view.info.index_to_world = Random(4).matrix();
  const Growth growth = Obstacles(context(), Volume(context(), view).view()).grow(40);
  expect_seeds_inside(growth);
  for (const Index3& voxel : occupied) {
    const std::vector<Vec3d> corners = corners_of(view.info, voxel);
    ASSERT_TRUE(std::ranges::all_of(growth.regions, [&](const Region& region) { return shuts_out(region, corners); }));
  }
  for (const Region& region : growth.regions) { // Nothing is known beyond the volume.
    EXPECT_GT(height(region, view.info.index_to_world.apply({30, -0.501, 30})), 0);
  }

  // The same voxels as values below a level, streamed in thin chunks.
  view.info.slope = -2;
  const VolumeSource streamed(view.info, [&](std::int64_t first, const MutableVolumeView& layers) {
    copy(host(), view.cropped({{0, 0, first}, layers.info.size}), layers);
  });
  EXPECT_TRUE(
      Obstacles(budget_of(device().is_cuda() ? 8 << 20 : 1 << 20), streamed, {-1, Inside::below}).grow(40).regions ==
      growth.regions);
}

TEST_P(Growing, AnUpdateDropsJustTheRegionsThatNewVoxelsTouch) {
  const Index3 size{130, 70, 66};
  std::vector<std::uint8_t> voxels(product(size));
  for (int index = 0; index < 150; ++index) {
    voxels[random.below(voxels.size())] = 1;
  }
  MutableVolumeView view = view_of(voxels.data(), size);
  view.info.index_to_world = Random(2).matrix();
  const std::string name = "certs-" + std::to_string(getpid());
  Publisher publisher(context(), name, view);
  const LiveReader reader(name);
  const Lease first = reader.lease();
  std::array sets{LiveCertSet(context(), first), LiveCertSet(host(), first)};
  const Body dot(Convex{{{}}});
  std::size_t dropped = 0;
  for (Version version = 2; version < 10; ++version) {
    std::vector<Index3> added(6);
    std::ranges::generate(added, [&] { return Random(random.below(99999)).size(size) - Index3{1, 1, 1}; });
    Edit edit = publisher.edit();
    std::ranges::for_each(added, [&](const Index3& voxel) { fill(context(), edit.modify({voxel, {1, 1, 1}}), 1); });
    edit.commit();
    for (LiveCertSet& set : sets) {
      const Vec3d seed = set.grow(30, {.random_seed = version}).seeds.front();
      const CertVerdict verdict = set.certificates().certify(dot, {{seed}, {seed}});
      EXPECT_EQ(std::pair(verdict.certified, verdict.version), std::pair(true, version - 1));
      std::vector<std::size_t> expected;
      std::vector<Region> kept;
      for (const auto& [index, region] : std::views::enumerate(set.certificates().regions())) {
        const bool goes =
            std::ranges::any_of(added, [&](const Index3& at) { return touches(region, corners_of(view.info, at)); });
        goes ? expected.push_back(index) : kept.push_back(region);
      }
      EXPECT_EQ(set.update(reader.lease()), expected);
      EXPECT_TRUE(set.certificates().regions() == kept);
      EXPECT_EQ(set.version(), version);
      EXPECT_EQ(set.grow(std::array{view.info.index_to_world.apply(added[0].as<double>())}).blocked.size(), 1);
      dropped += expected.size();
    }
  }
  EXPECT_GT(dropped, 20);

  Edit edit = publisher.edit();
  fill(context(), edit.modify(), 0);
  edit.commit();
  EXPECT_TRUE(sets[0].update(reader.lease()).empty());
  EXPECT_EQ(sets[0].grow(1).regions.at(0).face_count(), 6); // Freed voxels are room again.
  EXPECT_FAILS(InvalidArgument, sets[0].update(first), "back from version 10 to 1");
  const Publisher other(context(), name + "-other", view);
  EXPECT_FAILS(InvalidArgument, sets[0].update(LiveReader(name + "-other").lease()), "another publisher");
}

ON_EACH_DEVICE(Growing);

} // namespace
} // namespace cubrick::test
