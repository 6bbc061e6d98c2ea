#include "cli/command.hpp"
#include "cli/effort.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/sample_files.hpp"

#include <csignal>

namespace cubrick::test {
namespace {

class CommandLine : public OnEachDevice {
protected:
  TemporaryDirectory directory;
  std::string scan = directory.write("scan.nii.gz", gzip(sample_nifti()));
  std::string output = directory / "out.ply";
};

TEST_P(CommandLine, SharesAVolumeAndMeshesItFromAnotherProcess) {
  Process publisher("cubrick", {"share", scan, "--name", "tree", "--device", GetParam()});
  EXPECT_TRUE(publisher.read_line().starts_with("live:tree is ready"));
  const json live = cubrick_json({"mesh", "live:tree", "--level", "500.5", "-o", output});
  EXPECT_EQ(live.at("device"), to_string(device()));
  EXPECT_EQ(live.at("seconds").size(), 3);
  EXPECT_EQ(live.at("vertices"), isosurface(host(), sample_field().view(), 500.5).vertices.size());
  for (const std::string& source : {scan, std::string("live:tree")}) {
    cubrick_json({"mesh", source, "--level", "500.5", "-o", directory / "cpu.ply", "--device", "cpu"});
    EXPECT_EQ(read_file(output), read_file(directory / "cpu.ply"));
  }

  const json info = cubrick_json({"info", "live:tree"});
  EXPECT_EQ(info.at("size"), json({12, 10, 8}));
  EXPECT_EQ(info.at("dtype"), "int16");
  EXPECT_EQ(info.at("spacing"), json({0.5, 1, 2}));
  EXPECT_EQ(info.at("index_to_world"), json::parse("[[0.5,0,0,0],[0,1,0,0],[0,0,2,0],[0,0,0,1]]"));
  EXPECT_EQ(info.at("max"), std::ranges::max(sample_field().values));

  expect_one_line(cubrick({"share", scan, "--name", "tree"}), 1, "in use");
  publisher.signal(SIGINT);
  const Process::Result ended = publisher.finish();
  EXPECT_EQ(ended.status, 0);
  EXPECT_EQ(ended.output + ended.errors, "");
  expect_one_line(cubrick({"info", "live:tree"}), 1, "no live volume");
}

TEST_P(CommandLine, OptionsReachTheLibrary) {
  cubrick_json({"mesh", scan, "--level", "300", "-o", output, "--device", GetParam(), "--space", "index", "--inside",
                "below", "--close", "--normals"});
  write_mesh(directory / "due.ply",
             isosurface(host(), sample_field().view(), 300, {Inside::below, Coordinates::index, true, true}));
  EXPECT_EQ(read_file(output), read_file(directory / "due.ply"));
}

TEST_P(CommandLine, BadFilesGiveOneLineAndLeaveTheOutputAlone) {
  directory.write("out.ply", "precious");
  const auto mesh = [&](const std::string& source) {
    return cubrick({"mesh", source, "--level", "1", "-o", output, "--device", GetParam(), "--json"});
  };
  expect_one_line(mesh(directory / "absent\n.nii"), 1, "No such file");
  expect_one_line(mesh(directory.write("cut.nii.gz", gzip(sample_nifti()).substr(0, 900))), 1, "truncated");
  expect_one_line(mesh(directory.write("odd.nrrd", replaced(kNrrdHeader, "10 8", "10 7") + sample_voxels())), 1,
                  "more data");
  expect_one_line(mesh("live:../x"), 1, "not a name");
  EXPECT_EQ(read_file(output), "precious");
}

TEST_P(CommandLine, AutoLeavesASmallJobOnTheCpu) {
  EXPECT_EQ(cubrick_json({"mesh", scan, "--level", "500", "-o", directory / "a.ply"}).at("device"), "cpu");
  EXPECT_EQ(cubrick_json({"render", scan, "-o", directory / "a.png"}).at("device"), "cpu");
}

TEST(Efforts, AreWorthAGpuOnlyIfLargeForTheCpuAtHand) {
  using cli::Effort;
  EXPECT_FALSE(Effort::to_mesh({{302, 302, 302}}).is_worth_a_gpu(1));
  EXPECT_TRUE(Effort::to_mesh({{1024, 1024, 1024}}).is_worth_a_gpu(2));
  EXPECT_FALSE(Effort::to_mesh({{1024, 1024, 1024}}).is_worth_a_gpu(16));
  EXPECT_TRUE(Effort::to_render({{512, 512, 512}}, {}).is_worth_a_gpu(2));
  EXPECT_FALSE(Effort::to_query(10'000, 1'000'000, 1, Search::automatic).is_worth_a_gpu(2));
  EXPECT_TRUE(Effort::to_query(10'000, 1'000'000, 1, Search::brute_force).is_worth_a_gpu(16));
}

TEST_P(CommandLine, AnEmptyMeshIsExplained) {
  const Process::Result result = cubrick({"mesh", scan, "--level", "-5", "-o", output, "--device", GetParam()});
  EXPECT_EQ(result.status, 0);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "values run from", result.errors);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "element face 0", read_file(output));
}

TEST_P(CommandLine, TheDemoLeavesAMesh) {
  if (choose_device() != device()) {
    GTEST_SKIP() << "the demo picks its own device";
  }
  const Process::Result result = Process("cubrick-demo", {output, scan, "500"}).finish();
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "reader: version 8", result.output);
  EXPECT_GT(read_file(output).size(), 10'000);
  EXPECT_GT(HostImage(directory / "out.png").lit_share(), 0.05);
}

ON_EACH_DEVICE(CommandLine);

TEST(Usage, MistakesGiveStatusTwo) {
  expect_one_line(cubrick({"mesh", "a.nii", "-o", "a.ply"}), 2, "--level");
  expect_one_line(cubrick({"mesh", "a.nii", "-o", "a.ply", "--level", "nan"}), 2, "finite");
  expect_one_line(cubrick({"mesh", "a.nii", "-o", "a.ply", "--level", "4,5"}), 2, "40.5");
  expect_one_line(cubrick({"mesh", "a.nii", "-o", "a.vtk", "--level", "1"}), 2, ".ply");
  expect_one_line(cubrick({"info", "a.nii", "--device", "gpu"}), 2, "cuda:N");
  expect_one_line(cubrick({"info", "a.nii", "--budget", "lots"}), 2, "64MiB");
  expect_one_line(cubrick({"info", "a.raw", "--size", "2x2", "--dtype", "uint8"}), 2, "X,Y,Z");
  expect_one_line(cubrick({"info", "a.raw", "--size", "2x2x2", "--dtype", "real"}), 2, "float32");
  expect_one_line(cubrick({"info", "live:a", "--frame", "1"}), 2, "for a file");
  expect_one_line(cubrick({"frobnicate"}), 2, "frobnicate");
  EXPECT_EQ(cubrick({}).status, 2);
  EXPECT_EQ(cubrick({"mesh", "--help"}).status, 0);
}

TEST(Usage, DevicesListsTheCpuAndExplainsCuda) {
  const json listing = cubrick_json({"devices"});
  EXPECT_EQ(listing.at("devices").size(), devices().size());
  EXPECT_EQ(listing.at("devices")[0].at("kind"), "cpu");
  EXPECT_EQ(listing.at("devices")[0].at("fit"), true);
  EXPECT_EQ(listing.at("cuda"), json({{"available", cuda_status().ok}, {"reason", cuda_status().reason}}));
  const TemporaryDirectory directory;
  expect_one_line(cubrick({"info", directory.write("a.nii", sample_nifti()), "--device", "cuda:99"}), 1,
                  "cannot use cuda:99");
}

} // namespace
} // namespace cubrick::test
