#include "cert/oracle.hpp"
#include "cert/regions.hpp"
#include "support/devices.hpp"

#include <cubrick/detail/parallel.hpp>

#include <atomic>

namespace cubrick::test {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr Vec3d kUp{0, 0, 1};

class Motions : public OnEachDevice {
protected:
  [[nodiscard]] CertVerdict certify(const std::vector<Region>& regions, const std::vector<Convex>& parts,
                                    const Motion& motion, double clearance = 0) const {
    const CertSet set(context(), regions);
    const CertVerdict verdict = set.certify(Body(parts), motion, {clearance, Search::brute_force});
    EXPECT_EQ(set.certify(Body(parts), {&motion, 1}, {clearance, Search::index}).at(0), verdict);
    return verdict;
  }

  static Motion slide(const Vec3d& from, const Vec3d& to) { return {{from}, {to}}; }
  static Motion spin(double from, double to) { return {{{}, turned({}, kUp, from)}, {{}, turned({}, kUp, to)}}; }

  Convex cube = box_part({-0.1, -0.1, -0.1}, {0.1, 0.1, 0.1});
  Convex rod{{{0, 0, 0}, {1, 0, 0}}};
  Region room = box_region({-1, -1, -1}, {1, 1, 1});
};

TEST_P(Motions, ABodyWhollyOutsideIsNotCertified) {
  EXPECT_EQ(certify({room}, {cube}, slide({5, 0, 0}, {6, 0, 0})), (CertVerdict{0, 0, -1, -1, -1, false}));
  const CertVerdict astride = certify({room}, {cube}, slide({0, 0.95, 0}, {}));
  EXPECT_EQ(std::tuple(astride.certified, astride.reach, astride.region, astride.face), std::tuple(false, 0, 0, 3));
  EXPECT_EQ(cube.vertices.at(astride.vertex).y, 0.1);
  EXPECT_FALSE(CertSet(context()).certify(Body(cube), Motion{}).certified);
}

TEST_P(Motions, PureTranslationPureRotationAndRestAreNoSpecialCases) {
  EXPECT_EQ(certify({room}, {cube}, Motion{}), (CertVerdict{1, 0, 0, -1, -1, true}));
  EXPECT_NEAR(certify({room}, {cube}, slide({}, {0, 0, 1.8})).reach, 0.5, 1e-6);
  EXPECT_NEAR(certify({room}, {cube}, slide({}, {0, 0, 1.8}), 0.45).reach, 0.25, 1e-6);
  EXPECT_NEAR(certify({room}, {{{{0, 0, 0.1}}, 0.3}}, slide({}, {0, 0, 1.2})).reach, 0.5, 1e-6);
  const CertVerdict turn = certify({box_region({-2, -2, -2}, {2, 0.5, 2})}, {rod}, spin(0, kPi / 3));
  EXPECT_NEAR(turn.reach, 0.5, 1e-5);
  EXPECT_EQ(std::pair(turn.face, turn.vertex), std::pair(3, 1));
  EXPECT_TRUE(certify({room}, {cube}, {{{}, {0, 0, 0.6, 0.8}}, {{}, {0, 0, -6e200, -8e200}}}).certified);
}

TEST_P(Motions, AnArcThatBulgesOutIsFound) {
  const auto wall_at = [](double x) { return box_region({-2, -2, -2}, {x, 2, 2}); };
  const CertVerdict bulge = certify({wall_at(1 - 1e-9)}, {rod}, spin(-1, 1));
  EXPECT_FALSE(bulge.certified);
  EXPECT_NEAR(bulge.reach, 0.499, 0.001);
  EXPECT_TRUE(certify({wall_at(1 + 1e-5)}, {rod}, spin(-1, 1)).certified);
}

TEST_P(Motions, AHalfTurnStandsForBothWaysRound) {
  const Region upper = box_region({-2, -0.5, -2}, {2, 2, 2});
  EXPECT_TRUE(certify({upper}, {rod}, spin(0, kPi)).certified); // Rounding leaves it just short of a half turn.
  for (const double sign : {1.0, -1.0}) {
    EXPECT_NEAR(certify({upper}, {rod}, {{}, {{}, {0, 0, sign, 0}}}).reach, 1.0 / 6, 1e-5);
    EXPECT_TRUE(certify({box_region({-2, -2, -2}, {2, 2, 2})}, {rod}, {{}, {{}, {0, 0, sign, 0}}}).certified);
  }
}

TEST_P(Motions, PassOnlyThroughOverlapsThatHoldTheBody) {
  const auto next_from = [](double x) { return box_region({x, -1, -1}, {3, 1, 1}); };
  const Motion across = slide({}, {2, 0, 0});
  EXPECT_EQ(certify({room, next_from(0.7999)}, {cube}, across), (CertVerdict{1, 0, 1, -1, -1, true}));
  EXPECT_NEAR(certify({room, next_from(0.8001)}, {cube}, across).reach, 0.45, 1e-6);
  EXPECT_FALSE(certify({room, next_from(1 + 1e-12)}, {{{{}}}}, across).certified); // Thinner than any sampling step.
  EXPECT_FALSE(certify({room, room, room}, {cube}, across).certified);
}

TEST_P(Motions, EachPartMayBeInItsOwnRegion) {
  const std::vector fork{cube, cube.placed({{0, 3, 0}})};
  const std::vector lanes{room, box_region({-1, 2, -1}, {0.6, 4, 1})};
  EXPECT_TRUE(certify(lanes, fork, slide({}, {-0.8, 0, 0})).certified);
  const CertVerdict stopped = certify(lanes, fork, slide({}, {1, 0, 0}));
  EXPECT_NEAR(stopped.reach, 0.5, 1e-6);
  EXPECT_EQ(std::tuple(stopped.region, stopped.face, stopped.vertex / 8), std::tuple(1, 1, 1));
  EXPECT_EQ(certify({room}, fork, Motion{}).reach, 0);
}

TEST_P(Motions, UnboundedEmptyAndFlatRegionsAndBadNumbers) {
  const Region below{3, {0, 0, 1, 1}};
  EXPECT_TRUE(certify({below}, {cube}, slide({-1e9, 0, 0}, {1e9, 0, 0})).certified);
  EXPECT_FALSE(certify({box_region({1, -1, -1}, {-1, 1, 1})}, {cube}, Motion{}).certified);
  EXPECT_FALSE(certify({box_region({0, -1, -1}, {0, 1, 1})}, {cube}, Motion{}).certified);
  for (const double bad : {double{NAN}, double{INFINITY}}) {
    EXPECT_FALSE(certify({below}, {cube}, slide({}, {bad, 0, 0})).certified);
    EXPECT_FALSE(certify({below}, {cube}, {{}, {{}, {0, bad, 0, 1}}}).certified);
  }
  EXPECT_EQ(certify({below}, {cube}, {{{}, {0, 0, 0, 0}}, {}}), (CertVerdict{0, 0, -1, -1, -1, false}));
}

TEST_P(Motions, ACertificateChecksTheVerticesThatItCarries) {
  CertSet set(context(), std::array{box_region({-9, -9, -9}, {9, 9, 9})});
  set.insert_face({0, 0, 1}, 1);
  set.insert_face({1, 0, 0}, 1);
  std::ranges::for_each(cube.vertices, [&](const Vec3d& vertex) { set.insert_vertex(vertex); });
  set.finish();
  const std::vector<CertVerdict> verdicts =
      set.check(1, std::array{slide({}, {0.8, 0, 0}), slide({}, {1.8, 0, 1}), slide({5, 0, 5}, {6, 0, 5})});
  EXPECT_EQ(verdicts[0], (CertVerdict{1, 0, 1, -1, -1, true}));
  EXPECT_NEAR(verdicts[1].reach, 0.5, 1e-9);
  EXPECT_EQ(std::pair(verdicts[1].face, verdicts[1].vertex), std::pair(1, 1));
  EXPECT_EQ(verdicts[2], (CertVerdict{0, 0, 1, 0, 0, false}));
  EXPECT_FALSE(set.check(1, std::array{slide({}, {0.8, 0, 0})}, 0.2).at(0).certified);
}

/// Half turns, tiny angles, rest, opposite signs and other lengths, among ordinary motions.
Motion awkward_motion(RandomGeometry& random, const Vec3d& start) {
  Motion motion = random.motion(start, std::array{0.0, 1e-9, 1.0, 3.0}.at(random.below(4)), kPi);
  const std::array angles{0.0, 1e-12, 1e-6, 1e-2, kPi - 1e-9, kPi - 1e-3};
  if (const std::size_t kind = random.below(2 * angles.size()); kind < angles.size()) {
    motion.to.orientation = turned(motion.from.orientation, random.direction(), angles.at(kind));
  }
  for (Quaternion* q : {&motion.from.orientation, &motion.to.orientation}) {
    const double scale = std::array{1.0, -1.0, 3e-7, -5e8}.at(random.below(4));
    *q = {q->x * scale, q->y * scale, q->z * scale, q->w * scale};
  }
  return motion;
}

/// Moves each motion so that it grazes the face, from either side, by 0.1 down to 1e-17.
std::vector<Motion> grazing_motions(std::uint64_t seed, const Region& wall, const Vec3d& normal, const Convex& part,
                                    const Vec3d& centre) {
  constexpr std::int64_t blocks = 20;
  constexpr std::int64_t each = 1000;
  std::vector<Motion> motions(blocks * each);
  detail::in_parallel(blocks, 1, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t block = first; block < end; ++block) {
      RandomGeometry random(seed * blocks + block);
      for (Motion& motion : std::span(motions).subspan(block * each, each)) {
        motion = awkward_motion(random, centre + random.point(-1, 1));
        const double wanted = std::pow(10, random.between(-17, -1)) * (random.below(2) == 0 ? 1 : -1);
        const Vec3d shift = normal * static_cast<double>(wanted - WideMotion(motion).highest(wall, 0, part, 1));
        motion.from.position = motion.from.position + shift;
        motion.to.position = motion.to.position + shift;
      }
    }
  });
  return motions;
}

TEST_P(Motions, TwoMillionGrazingMotionsAreNeverFalselySafeNorTimid) {
  std::atomic<int> wrong = 0;
  std::atomic<int> timid = 0;
  std::atomic<int> certified = 0;
  for (int scene = 0; scene < 100; ++scene) {
    RandomGeometry random(scene);
    const Vec3d centre = random.direction() * (scene % 2 == 0 ? 0 : 1e4);
    const Vec3d normal = random.direction();
    const Vec3d row = normal * std::array{1.0, 1e-6, 1e6}.at(scene % 3);
    const Region wall{3, {row.x, row.y, row.z, dot(row, centre)}};
    Convex part =
        random.part(random.point(-0.5, 0.5), 0.5, scene % 25 == 4 ? 64 : std::array{1, 2, 1, 3, 11}.at(scene % 5));
    CertSet set(context());
    set.insert_face(row, wall.faces[3]);
    std::ranges::for_each(part.vertices, [&](const Vec3d& vertex) { set.insert_vertex(vertex); });
    set.finish();
    const bool is_carried = scene % 7 == 0;
    part.radius = scene % 7 == 1 ? 0.1 : 0;
    const std::vector<Motion> motions = grazing_motions(scene, wall, normal, part, centre);
    const std::vector<CertVerdict> verdicts = is_carried ? set.check(0, motions) : set.certify(Body(part), motions);
    detail::in_parallel(std::ssize(motions), 500, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t index = first; index < end; ++index) {
        const CertVerdict& verdict = verdicts[index];
        const Wide highest = WideMotion(motions[index]).highest(wall, 0, part, verdict.reach);
        wrong += (verdict.reach > 0 && highest > 0) || verdict.certified != (verdict.reach == 1) ? 1 : 0;
        timid += !verdict.certified && highest < -1e-5 ? 1 : 0;
        certified += verdict.certified ? 1 : 0;
      }
    });
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(timid, 0);
  EXPECT_GT(certified, 300'000);
}

/// How far the part that fits worst is from fitting into any region.
Wide misfit(const std::vector<Region>& regions, const std::vector<Convex>& parts, const Pose& pose) {
  Wide worst = -kEndless;
  for (const Convex& part : parts) {
    std::vector<Wide3> places;
    places.append_range(part.vertices |
                        std::views::transform([&](const Vec3d& v) { return WideMotion::place(pose, v); }));
    Wide best = kEndless;
    for (const Region& region : regions) {
      Wide most = -kEndless;
      for (auto place = places.begin(); place != places.end() && most < best; ++place) {
        most = std::max(most, height(region, *place) + part.radius);
      }
      best = std::min(best, most);
    }
    worst = std::max(worst, best);
  }
  return worst;
}

TEST_P(Motions, AmongManyRegionsReachAsFarAsSamplingDoes) {
  RandomGeometry random(3);
  const std::vector<Region> regions = random.regions(25, 3, 0.22, 12);
  const CertSet set(context(), regions);
  const std::vector parts{random.part({0.03, 0, 0}, 0.05, 12), Convex{{{-0.06, 0.02, 0}}, 0.02}};
  std::vector<Motion> motions(device().is_cuda() ? 70'000 : 5000);
  std::ranges::generate(motions, [&] { return random.motion(random.point(0.1, 0.9), 0.6, kPi); });
  const std::vector<CertVerdict> verdicts = set.certify(Body(parts), motions, {.search = Search::index});
  EXPECT_TRUE(verdicts == set.certify(Body(parts), motions, {.search = Search::brute_force}));
  int certified = 0;
  for (const auto& [motion, verdict] : std::views::zip(motions, verdicts) | std::views::take(200)) {
    const WideMotion wide(motion);
    for (int step = 0; step <= 20 && verdict.reach > 0; ++step) {
      ASSERT_LE(misfit(regions, parts, wide.pose(verdict.reach * step / 20)), 0);
    }
    ASSERT_TRUE(verdict.certified || misfit(regions, parts, wide.pose(verdict.reach)) > -1e-5);
    certified += verdict.certified ? 1 : 0;
  }
  EXPECT_TRUE(certified > 40 && certified < 160) << certified;
}

ON_EACH_DEVICE(Motions);

TEST(MotionOracle, AgreesWithDenseSampling) {
  RandomGeometry random(1);
  for (int round = 0; round < 200; ++round) {
    const Region wall = random.region(std::array{0.0, 0.0, 0.0}, 1, 1);
    const Convex part = random.part(random.point(-1, 1), 1, 1);
    const WideMotion motion(awkward_motion(random, {}));
    Wide most = -kEndless;
    for (int step = 0; step <= 500; ++step) {
      most = std::max(most, height(wall, WideMotion::place(motion.pose(step / 500.0), part.vertices[0])));
    }
    ASSERT_NEAR(motion.highest(wall, 0, part, 1), most, 2e-5);
  }
}

} // namespace
} // namespace cubrick::test
