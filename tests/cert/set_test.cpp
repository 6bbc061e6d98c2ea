#include "cert/oracle.hpp"
#include "cert/regions.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

#include <thread>

// Building sets, locating points and covering segments.
namespace cubrick::test {
namespace {

using Numbers = std::vector<double>;

constexpr QueryOptions kIndexed{.search = Search::index};
constexpr QueryOptions kBrute{.search = Search::brute_force};

class CertSets : public OnEachDevice {
protected:
  [[nodiscard]] CertSet set_of(const std::vector<Region>& regions) const { return {context(), regions}; }

  /// By both searches.
  static std::vector<Location> locate(const CertSet& set, const Numbers& points) {
    const std::vector<Location> found = set.locate(points, kIndexed);
    EXPECT_TRUE(found == set.locate(points, kBrute));
    return found;
  }

  static std::vector<std::int64_t> regions_at(const CertSet& set, const Numbers& points) {
    return {std::from_range, locate(set, points) | std::views::transform(&Location::region)};
  }

  static CertVerdict cover(const CertSet& set, const Numbers& segment) {
    EXPECT_TRUE(set.cover(segment, kIndexed) == set.cover(segment, kBrute));
    return set.cover(segment).at(0);
  }

  /// Returns how many points are inside.
  static int expect_like_reference(const std::vector<Region>& regions, const Numbers& points,
                                   const std::vector<Location>& found) {
    int inside = 0;
    for (std::size_t index = 0; index < found.size(); ++index) {
      const double* point = &points[index * regions.front().dimension];
      const auto holder =
          std::ranges::find_if(regions, [&](const Region& region) { return height(region, point) <= 0; });
      const bool is_held = holder != regions.end();
      EXPECT_EQ(found[index].region, is_held ? holder - regions.begin() : -1) << "point " << index;
      EXPECT_NEAR(found[index].margin, is_held ? -height(*holder, point) : 0, 1e-10);
      inside += is_held ? 1 : 0;
    }
    return inside;
  }

  RandomGeometry random{6};
};

TEST_P(CertSets, AreBuiltFaceByFacePastWhatIsReserved) {
  CertSet set(context());
  set.reserve({.certificates = 2, .faces = 8, .vertices = 3, .results = 5});
  EXPECT_EQ(set.capacity(), (CertCounts{2, 8, 3, 5}));
  for (int index = 0; index < 50; ++index) {
    const std::uint64_t before = context().memory_use().current;
    set.insert_face({1, 0, 0}, index + 0.5);
    set.insert_face({-2, 0, 0}, -2 * index);
    set.insert_vertex({0, 0, 1.0 * index});
    EXPECT_EQ(set.finish(), index);
    EXPECT_EQ(context().memory_use().current, before); // Nothing goes to the device before a query.
    EXPECT_EQ(locate(set, {index + 0.125, 7, 7}), (std::vector<Location>{{0.125, index}}));
  }
  EXPECT_EQ(set.counts(), (CertCounts{50, 100, 50, 1}));
  EXPECT_EQ(set.ranges(7).faces, (Range{14, 2}));
  EXPECT_EQ(set.ranges(7).vertices, (Range{7, 1}));
  EXPECT_EQ(set.region(7), (Region{3, {1, 0, 0, 7.5, -2, 0, 0, -14}}));
  EXPECT_EQ(set.vertices(7), (std::vector<Vec3d>{{0, 0, 7}}));
  EXPECT_EQ(set.launch_shape(1000).threads, device().is_cuda() ? 128 : 1);
  EXPECT_EQ(set.launch_shape(100).blocks, 1);
  EXPECT_EQ(set.launch_shape(0).blocks, 0);

  set.erase(std::array<std::size_t, 3>{3, 0, 3});
  EXPECT_EQ(regions_at(set, {0.25, 0, 0, 3.25, 0, 0, 4.25, 0, 0}), (std::vector<std::int64_t>{-1, -1, 2}));
  EXPECT_EQ(set.vertices(2).at(0).z, 4);
  set.move_to(host());
  context().release_cached_memory(); // The primitives keep their scratch.
  EXPECT_EQ(context().memory_use().current, 0);
  set.move_to(context());
  EXPECT_EQ(regions_at(set, {4.25, 0, 0}).at(0), 2);

  set.clear();
  EXPECT_EQ(regions_at(set, {4.25, 0, 0}).at(0), -1);
  EXPECT_GE(set.capacity().faces, 96);
  set.insert(Numbers{1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 5}, std::array<std::size_t, 2>{2, 1});
  EXPECT_EQ(regions_at(set, {4.25, 0, 0, 0, 0, 0}), (std::vector<std::int64_t>{1, 0}));
  set.release();
  EXPECT_EQ(set.capacity(), CertCounts{});
  context().release_cached_memory();
  EXPECT_EQ(context().memory_use().current, 0);
}

TEST_P(CertSets, RefuseWhatCannotWorkAndNameThePlace) {
  CertSet set = set_of({box_region({}, {1, 1, 1})});
  EXPECT_FAILS(InvalidArgument, set.finish(), "certificate 1 has no face");
  EXPECT_FAILS(InvalidArgument, set.insert_face({0, 0, 0}, 1), "face 0 of certificate 1 has a zero normal");
  EXPECT_FAILS(InvalidArgument, set.insert_face({NAN, 0, 1}, 1), "not finite");
  EXPECT_FAILS(InvalidArgument, set.insert_face(Numbers{1, 0}, 1), "has 2 dimensions, and the set has 3");
  EXPECT_FAILS(InvalidArgument, set.insert_vertex({INFINITY, 0, 0}), "finite");
  const Region good = box_region({}, {2, 2, 2});
  EXPECT_FAILS(InvalidArgument, set.insert(std::array{good, Region{2, {1, 0, 1}}}), "region 1 has 2 dimensions");
  EXPECT_FAILS(InvalidArgument, set.insert(Region{3, {1, 0, 0, 1, 0, 0, 0, 1}, "shelf"}), "face 1 of region 'shelf'");
  EXPECT_FAILS(InvalidArgument, set.insert(Region{3, {1, 0, 0}}), "not whole faces");
  EXPECT_FAILS(InvalidArgument, set.insert(good.faces, std::array<std::size_t, 1>{7}), "is to have 7 faces");
  EXPECT_FAILS(InvalidArgument, set.insert(good.faces, std::array<std::size_t, 1>{5}), "left over");
  EXPECT_FAILS(InvalidArgument, set.erase(std::array<std::size_t, 2>{0, 1}), "no certificate 1");
  EXPECT_FAILS(InvalidArgument, set.locate(Numbers{1, 2}), "not whole points");
  EXPECT_FAILS(InvalidArgument, set.locate(Numbers{1, 2, 3}, {.clearance = -1}), "clearance");
  EXPECT_FAILS(InvalidArgument, set.locate(Numbers{1, 2, 3}, Items<Location>{}), "room for 0 results");
  EXPECT_FAILS(InvalidArgument, set.check(0, std::vector<Motion>(1)), "carries no vertex");
  EXPECT_FAILS(LimitExceeded, set.reserve({.faces = SIZE_MAX}), "at most");
  EXPECT_FAILS(InvalidArgument, CertSet(context(), 17), "2 to 16 dimensions");
  EXPECT_FAILS(InvalidArgument, CertSet(context(), 7).certify(Body(Convex{{{}}}), Motion{}), "3 dimensions");
  EXPECT_FAILS(InvalidArgument, Body(Convex{}), "has no vertex");
  EXPECT_EQ(set.counts(), (CertCounts{1, 6, 0, 0}));
  set.insert_face({1, 0, 0}, 9);
  EXPECT_FAILS(InvalidArgument, set.insert(good), "unfinished");
  EXPECT_EQ(regions_at(set, {5, 5, 5}).at(0), -1);
  EXPECT_TRUE(set.locate(Numbers{}).empty());
}

TEST_P(CertSets, LocateLikeTheReferenceInEveryDimension) {
  for (int dimension = 2; dimension <= 16; ++dimension) {
    SCOPED_TRACE(dimension);
    std::vector<Region> regions = random.regions(100, dimension, 0.045 * dimension - 0.06, 3 * dimension + 8);
    for (Region& region : regions) { // Rows at any scale.
      for (const auto row : region.faces | std::views::chunk(dimension + 1)) {
        std::ranges::for_each(row, [scale = std::pow(1e6, random.between(-1, 1))](double& n) { n *= scale; });
      }
    }
    const Numbers points = random.numbers(std::size_t{300} * dimension, -0.5, 1.5);
    EXPECT_GT(expect_like_reference(regions, points, locate(set_of(regions), points)), 0);
  }
}

TEST_P(CertSets, LocateExactlyOnFacesAndInFlatRegions) {
  // Products of 40 and 12 bits, which double holds, but whose sum it does not.
  for (int round = 0; round < 200; ++round) {
    const auto whole = [&](double most) { return std::round(random.between(-most, most)); };
    const Vec3d normal{whole(0x1p40), whole(0x1p40), 1};
    const Vec3d point{whole(0x1p11), whole(0x1p11), 0};
    const CertSet set = set_of({{3, {normal.x, normal.y, normal.z, dot(normal, point)}}});
    EXPECT_EQ(regions_at(set, {point.x, point.y, 0, point.x, point.y, 1e-200, point.x, point.y, -1e-200}),
              (std::vector<std::int64_t>{0, -1, 0}));
  }
  const CertSet set = set_of({box_region({1, 0, 0}, {0, 1, 1}), // Empty.
                              box_region({0, 0, 0.1}, {1, 1, 0.1}),
                              {3, {1, 1, 0, -10, 0, 0, 1, INFINITY}},
                              {3, {0, 0, 1, -HUGE_VAL}}});
  EXPECT_EQ(regions_at(set, {0.5, 0.5, 0.5, 0.5, 1, 0.1, 0.5, 0.5, std::nextafter(0.1, 1), -1e30, 0, 1e60}),
            (std::vector<std::int64_t>{-1, 1, -1, 2}));
  EXPECT_EQ(regions_at(set, {NAN, -99, 0, -99, -99, NAN, -HUGE_VAL, 0, 0}), std::vector<std::int64_t>(3, -1));
}

TEST_P(CertSets, AClearanceShrinksEachRegion) {
  const CertSet set = set_of({box_region({}, {1, 1, 1}), box_region({-1, -1, -1}, {2, 2, 2})});
  EXPECT_EQ(set.locate(Numbers{0.5, 0.5, 0.5, 0.5, 0.125, 0.5}, {.clearance = 0.25}),
            (std::vector<Location>{{0.25, 0}, {0.875, 1}}));
  EXPECT_NEAR(set.cover(Numbers{0, 0, 0, 2, 0, 0}, {.clearance = 0.5}).at(0).reach, 0.75, 1e-9);
}

TEST_P(CertSets, TheIndexAgreesWithBruteForceOnUnevenSets) {
  std::vector<Region> regions = random.regions(1500, 3, 0.03, 12); // Some are unbounded.
  Numbers points = random.numbers(std::size_t{3} * (device().is_cuda() ? 100'000 : 5000), -0.2, 1.2);
  for (int index = 0; index < 500; ++index) { // A far cluster, and boxes that meet at the points.
    const Vec3d corner = Vec3d{1e4, 1e4, 0} + Index3{index % 8, index / 8 % 8, index / 64}.as<double>() * 0.1;
    regions.insert(regions.begin(), box_region(corner, corner + Vec3d{0.1, 0.1, index % 3 == 0 ? 0 : 0.1}));
    points.append_range(std::array{corner.x, corner.y, corner.z, corner.x * 1e9, corner.y, -1e9});
  }
  CertSet set = set_of(regions);
  const std::vector<Location> found = locate(set, points);
  EXPECT_GT(std::ranges::count_if(found, [](const Location& at) { return at.region >= 0 && at.region < 500; }), 499);

  set.insert(box_region({-9, -9, -9}, {9, 9, 9})); // Too few to index again.
  EXPECT_EQ(set.locate(Numbers{-8.5, -8.5, 8.5}), set.locate(Numbers{-8.5, -8.5, 8.5}, kBrute));
  const std::vector<Location> expected = set.locate(points, kBrute);
  std::vector<std::jthread> threads(4);
  std::ranges::generate(threads, [&] { return std::jthread([&] { EXPECT_TRUE(set.locate(points) == expected); }); });
}

TEST_P(CertSets, BatchesLieAnywhereAndKeepToTheBudget) {
  const std::vector<Region> regions = random.regions(200, 3, 0.08, 18);
  const Numbers points = random.numbers(600'000, 0, 1);
  const Buffer<double> on_device(context(), points);
  Buffer<Location> results(context(), points.size() / 3);
  set_of(regions).locate(on_device, results);
  const Context tight = budget_of(2 << 20);
  EXPECT_TRUE(CertSet(tight, regions).locate(points) == results.to_host());
  EXPECT_LE(tight.memory_use().peak, 2 << 20);
  if (!device().is_cuda()) { // Room for the faces, but not for an index.
    EXPECT_TRUE(CertSet(budget_of(250'000), regions).locate(points) == results.to_host());
  }
}

TEST_P(CertSets, CoverFindsAThinGapButPassesASeam) {
  const auto two_boxes = [&](double second) {
    return set_of({box_region({}, {1, 1, 1}), box_region({second, 0, 0}, {2, 1, 1})});
  };
  const Numbers across{0.5, 0.2, 0, 1.5, 0.9, 0};
  const CertVerdict stopped = cover(two_boxes(std::nextafter(1.0, 2)), across);
  EXPECT_FALSE(stopped.certified);
  EXPECT_LE(stopped.reach, 0.5);
  EXPECT_NEAR(stopped.reach, 0.5, 1e-9);
  EXPECT_EQ(std::pair(stopped.region, stopped.face), std::pair(0, 1));
  for (const double second : {1.0, 1 - 1e-15, 0.9}) {
    EXPECT_EQ(cover(two_boxes(second), across), (CertVerdict{1, 0, 1, -1, -1, true}));
  }
  EXPECT_EQ(cover(two_boxes(1), {3, 0.5, 0.5, 1.5, 0.5, 0.5}), (CertVerdict{0, 0, -1, -1, -1, false}));
  EXPECT_TRUE(cover(two_boxes(1), {1, 1, 1, 1, 1, 1}).certified);
  EXPECT_FALSE(cover(two_boxes(1), {0.5, 0.5, 0.5, NAN, 0.5, 0.5}).certified);

  // Beside a seam there may be nothing.
  const CertSet corners = set_of({box_region({}, {1, 1, 1}), box_region({1, 1, 0}, {2, 2, 1})});
  EXPECT_FALSE(cover(corners, {0.5, 0.5, 0.5, 1.5, std::nextafter(1.5, 2), 0.5}).certified);
  EXPECT_FALSE(cover(corners, {0.5, 0.5, 0.5, std::nextafter(1.5, 2), 1.5, 0.5}).certified);
}

/// How far the union of the regions' intervals reaches from 0.
Wide covered(const std::vector<Region>& regions, const double* start, const double* end) {
  std::vector<std::pair<Wide, Wide>> intervals;
  for (const Region& region : regions) {
    auto& [enters, leaves] = intervals.emplace_back(0, 1);
    for (std::size_t face = 0; face < region.face_count(); ++face) {
      const Wide a = height(region, face, start);
      const Wide b = height(region, face, end);
      (b > a ? leaves : enters) = b > a ? std::min(leaves, a / (a - b)) : std::max(enters, a / (a - b));
    }
  }
  std::ranges::sort(intervals);
  Wide reach = 0;
  for (const auto& [enters, leaves] : intervals) {
    reach = enters <= reach ? std::max(reach, leaves) : reach;
  }
  return reach;
}

TEST_P(CertSets, CoverLikeTheUnionOfIntervals) {
  for (const auto& [dimension, inradius] : {std::pair{2, 0.09}, {3, 0.16}, {7, 0.36}, {16, 0.55}}) {
    const std::vector<Region> regions = random.regions(60, dimension, inradius, 4 * dimension + 4);
    const Numbers segments = random.numbers(std::size_t{600} * dimension, 0, 1);
    const CertSet set = set_of(regions);
    const std::vector<CertVerdict> verdicts = set.cover(segments, kIndexed);
    EXPECT_TRUE(verdicts == set.cover(segments, kBrute));
    for (const double* start = segments.data(); const CertVerdict& verdict : verdicts) {
      const Wide reach = covered(regions, start, start + dimension);
      ASSERT_LE(verdict.reach, reach);
      ASSERT_NEAR(verdict.reach, reach, 1e-8);
      ASSERT_EQ(verdict.certified, reach == 1);
      start += std::ptrdiff_t{2} * dimension;
    }
    const auto certified = std::ranges::count(verdicts, true, &CertVerdict::certified);
    EXPECT_TRUE(certified > 0 && certified < 300) << certified << " in " << dimension;
  }
}

TEST_P(CertSets, TheNineIrisRegionsHoldWhatFloat64Does) {
  SKIP_WITHOUT_DATA();
  const std::vector<Region> regions = read_regions(data_directory() / "convex/iris/iiwa14_shelf_bins_regions.yaml");
  ASSERT_EQ(regions.size(), 9);
  Numbers points;
  for (const Region& region : regions) { // Few of the joint space's points are inside, so walk toward each region.
    for (int index = 0; index < 300; ++index) {
      Numbers point = random.numbers(7, -3, 3);
      for (std::size_t step = 0; step < 30 * region.face_count(); ++step) {
        const std::size_t face = step % region.face_count();
        const auto over = static_cast<double>(std::max<Wide>(height(region, face, point), 0));
        for (int axis = 0; axis < 7; ++axis) {
          point[axis] -= 1.8 * over * region.faces[8 * face + axis];
        }
      }
      points.append_range(point);
      points.append_range(point | std::views::transform([&](double q) { return q + random.between(-0.1, 0.1); }));
    }
  }
  EXPECT_LT(expect_like_reference(regions, points, locate(set_of(regions), points)), 5000);
  for (const Region& region : regions) { // Alone too, since they overlap.
    EXPECT_GT(expect_like_reference({region}, points, locate(set_of({region}), points)), 50) << region.name;
  }
}

ON_EACH_DEVICE(CertSets);

} // namespace
} // namespace cubrick::test
