#include "cert/oracle.hpp"
#include "cert/regions.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <fcl_world.hpp>
#include <panda.hpp>

// FCL as a second opinion on whole pipelines, from obstacles to verdicts.
namespace cubrick::test {
namespace {

class AgainstFcl : public OnEachDevice {
protected:
  void expect_no_collision(const Scene& scene, const Obstacles& obstacles, std::span<const Convex> parts,
                           double stride) {
    const Growth growth = obstacles.grow(200);
    std::vector<Motion> motions(1500);
    std::ranges::generate(motions, [&] { return random.motion(growth.seeds[random.below(200)], stride, 3); });
    const std::vector<CertVerdict> verdicts = CertSet(context(), growth.regions).certify(Body(parts), motions);
    const FclWorld world(scene, parts);
    int collide_later = 0;
    for (const auto& [motion, verdict] : std::views::zip(motions, verdicts)) {
      const WideMotion wide(motion);
      for (int step = 0; step <= 16 && verdict.reach > 0; ++step) {
        ASSERT_FALSE(world.collides(wide.pose(verdict.reach * step / 16)));
      }
      collide_later += verdict.reach > 0 && world.collides(wide.pose(std::min(verdict.reach + 0.1, 1.0))) ? 1 : 0;
    }
    EXPECT_GT(std::ranges::count(verdicts, true, &CertVerdict::certified), 100);
    EXPECT_GT(collide_later, 10); // The motions do come up to the obstacles.
  }

  RandomGeometry random{5};
  std::filesystem::path data = data_directory() / "convex";
};

TEST_P(AgainstFcl, ThePandasHandInItsScenes) {
  SKIP_WITHOUT_DATA();
  for (const auto& folder : std::filesystem::directory_iterator(data / "scenes/panda")) {
    SCOPED_TRACE(folder.path());
    const Scene scene = read_scene(folder.path() / "scene0001.yaml");
    expect_no_collision(scene, {context(), scene}, panda::read_hand(data / "panda/meshes/collision"), 0.6);
  }
}

TEST_P(AgainstFcl, SpheresAroundADecomposedCup) {
  SKIP_WITHOUT_DATA();
  const Scene cup = read_scene(data / "decompositions/cup_vhacd.obj");
  const auto [low, high] =
      std::ranges::minmax(cup.parts | std::views::transform(&Convex::vertices) | std::views::join, {}, &Vec3d::x);
  const double size = high.x - low.x;
  expect_no_collision(cup, {context(), cup}, std::vector<Convex>{{{{}}, size / 20}, {{{size / 10, 0, 0}}, size / 30}},
                      size);
}

TEST_P(AgainstFcl, AHullAmongVoxels) {
  constexpr std::int64_t edge = 30;
  std::vector<std::int16_t> voxels(edge * edge * edge);
  Scene boxes;
  for (int count = 0; count < 200; ++count) {
    const auto index = static_cast<std::int64_t>(random.below(voxels.size()));
    const Vec3d centre = Index3{index % edge, index / edge % edge, index / edge / edge}.as<double>();
    voxels[index] = -1;
    boxes.parts.push_back(box_part(centre - Vec3d{0.5, 0.5, 0.5}, centre + Vec3d{0.5, 0.5, 0.5}));
  }
  expect_no_collision(boxes, {context(), view_of(voxels.data(), {edge, edge, edge})},
                      std::array{random.part({}, 0.8, 20)}, 8);
}

ON_EACH_DEVICE(AgainstFcl);

TEST(PlannerExample, FindsPathsAndSkipsChecks) {
  SKIP_WITHOUT_DATA();
  const std::filesystem::path data = data_directory() / "convex";
  const Process::Result result =
      Process("cubrick-plan", {data / "panda/meshes/collision", "1", data / "scenes/panda/table_pick_panda"}).finish();
  ASSERT_EQ(result.status, 0) << result.errors;
  std::istringstream row(result.output.substr(result.output.find('\n')));
  std::string name;
  double milliseconds = 0;
  int skipped = 0;
  row >> name >> milliseconds >> milliseconds >> skipped;
  EXPECT_EQ(name, "table_pick_panda");
  EXPECT_GT(skipped, 10);
}

} // namespace
} // namespace cubrick::test
