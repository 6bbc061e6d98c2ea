#include "cli/command.hpp"
#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

#include <csignal>
#include <fstream>

namespace cubrick::test {
namespace {

class Following : public OnEachDevice {
protected:
  TemporaryDirectory directory;
};

TEST_P(Following, ReplacesTheMeshWholeAtEachVersion) {
  const std::string output = directory / "out.ply";
  std::optional<Publisher> publisher(std::in_place, context(), "grow",
                                     Field<float>::random({80, 70, 30}, 0, 0, 1).view());
  const Words command{"mesh", "live:grow", "--level", "0.5", "-o", output, "--follow", "--json"};
  Process follower("cubrick", command);
  EXPECT_EQ(json::parse(follower.read_line()).at("triangles"), 0);
  for (int step = 1; step <= 3; ++step) {
    const std::string before = read_file(output);
    std::ifstream opened_before(output);
    Edit edit = publisher->edit();
    brush(context(), edit, {{20.0 * step, 30, 15}, 8}, 1);
    const Version version = edit.commit();
    EXPECT_EQ(json::parse(follower.read_line()).at("version"), version);
    write_isosurface(host(), LiveReader("grow").lease().view(), 0.5, directory / "due.ply");
    EXPECT_EQ(read_file(output), read_file(directory / "due.ply"));
    EXPECT_EQ(std::string(std::istreambuf_iterator<char>(opened_before), {}), before);
  }

  Process interrupted("cubrick", command);
  interrupted.read_line();
  interrupted.signal(SIGINT);
  EXPECT_EQ(interrupted.finish().status, 0);
  publisher.reset();
  const Process::Result ended = follower.finish();
  EXPECT_EQ(ended.status, 0);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "has ended", ended.errors);
  EXPECT_EQ(count_entries(directory.path()), 2);
}

TEST_P(Following, RendersTheSimulationExampleAsItSteps) {
  const std::string output = directory / "plume.png";
  Process simulation("cubrick-simulation", {"plume", "100000", GetParam()});
  EXPECT_EQ(simulation.read_line(), "live:plume is ready on " + to_string(device()));
  Process renderer(
      "cubrick", {"render", "live:plume", "--follow", "--window", "0.02,1", "--size", "64x64", "-o", output, "--json"});
  const Version first = json::parse(renderer.read_line()).at("version");
  while (json::parse(renderer.read_line()).at("version") < first + 5) {
  }
  simulation.kill();
  EXPECT_EQ(renderer.finish().status, 0);
  EXPECT_GT(HostImage(std::filesystem::path(output)).lit_share(), 0.005);
}

ON_EACH_DEVICE(Following);

} // namespace
} // namespace cubrick::test
