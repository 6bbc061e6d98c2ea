#include "cli/command.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/sample_files.hpp"

namespace cubrick::test {
namespace {

class PictureCommands : public OnEachDevice {
protected:
  [[nodiscard]] HostImage picture(const char* command, const Words& options) const {
    Words words{command, scan, "-o", png, "--device", GetParam()};
    words.insert(words.end(), options.begin(), options.end());
    const json result = cubrick_json(words);
    HostImage image{std::filesystem::path(png)};
    EXPECT_EQ(result, json({{"width", image.width}, {"height", image.height}, {"device", to_string(device())}}));
    return image;
  }

  TemporaryDirectory directory;
  std::string scan = directory.write("scan.nii.gz", gzip(sample_nifti()));
  std::string png = directory / "out.PNG";
};

template <class T> std::string npy_of(const char* header, const Field<T>& values) {
  std::string file = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header;
  file.resize(127, ' ');
  return file + '\n' +
         std::string(reinterpret_cast<const char*>(values.values.data()), values.values.size() * sizeof(T));
}

TEST_P(PictureCommands, ASliceSavesItsValuesSlowerAxisFirst) {
  const std::string npy = directory / "out.npy";
  const auto field = sample_field();
  cubrick_json({"slice", scan, "--axis", "x", "--index", "3", "-o", npy, "--device", GetParam()});
  const auto due = Field<std::int16_t>::of({1, 10, 8}, [&](const Index3& at) { return field[at + Index3{3, 0, 0}]; });
  EXPECT_EQ(read_file(npy), npy_of("{'descr': '<i2', 'fortran_order': False, 'shape': (8, 10), }", due));

  VolumeView scaled = due.view();
  scaled.info.slope = 0.1;
  write_npy(npy, context(), scaled);
  EXPECT_EQ(read_file(npy), npy_of("{'descr': '<f8', 'fortran_order': False, 'shape': (8, 10), }",
                                   Field<double>::of(due.size, [&](const Index3& at) { return 0.1 * due[at]; })));
}

TEST_P(PictureCommands, OptionsReachTheLibrary) {
  const VolumeSource source = open_volume(scan);
  const Plane plane = Plane::through(source.info(), {2, 4, 6}, {-1, 1, 2});
  EXPECT_EQ(difference(picture("slice", {}), draw_slice(host(), slice(host(), source, Axis::z, 4).view())), 0);
  EXPECT_EQ(
      difference(picture("slice", {"--normal", "-1,1,2", "--point", "2, 4, 6", "--interpolation", "nearest", "--window",
                                   "-5,700"}),
                 draw_slice(host(), slice(host(), source, plane, Interpolation::nearest).view(), ValueRange{-5, 700})),
      0);
  EXPECT_LE(difference(picture("render", {"--mode", "mip", "--size", "50x40", "--azimuth", "-20", "--elevation", "5",
                                          "--zoom", "1.5"}),
                       render(host(), source, {RenderMode::maximum, 50, 40, -20, 5, 1.5})),
            1);
  const RenderOptions coloured{
      .width = 30, .height = 20, .transfer = {{-1, {255, 0, 16}, 0}, {900, {0, 255, 0}, 0.1}}, .background = {1, 2, 3}};
  EXPECT_LE(difference(picture("render", {"--size", "30x20", "--transfer", "-1:ff0010:0,900:#00FF00:0.1",
                                          "--background", "010203"}),
                       render(host(), source, coloured)),
            1);
}

TEST_P(PictureCommands, ASliceOfAThinVolumeKeepsItsAxes) {
  const std::string thin =
      directory.write("thin.nrrd", "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 3 2 1\nencoding: raw\n\nabcdef");
  const std::string npy = directory / "out.npy";
  cubrick_json({"slice", thin, "--axis", "x", "-o", npy, "--device", GetParam()});
  EXPECT_EQ(read_file(npy), npy_of("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2), }",
                                   Field<std::uint8_t>::of({1, 2, 1}, [](const Index3& at) { return "be"[at.y]; })));
  const json drawn = cubrick_json({"slice", thin, "--axis", "x", "-o", png, "--device", GetParam()});
  EXPECT_EQ(drawn["width"], 2 * drawn["height"].get<int>());
}

TEST_P(PictureCommands, ASliceNamesTheSmallestBudget) {
  for (const Words& cut : {Words{"--axis", "x"}, Words{"--normal", "1e200,2e200,0"}}) {
    for (const std::string& output : {png, std::string(directory / "out.npy")}) {
      const auto with_budget = [&](std::uint64_t bytes) {
        return cubrick(
            {"slice", scan, cut[0], cut[1], "-o", output, "--device", GetParam(), "--budget", std::to_string(bytes)});
      };
      const std::string refusal = with_budget(1).errors;
      const std::uint64_t smallest = std::stoull(refusal.substr(refusal.find("would do is ") + 12));
      EXPECT_EQ(with_budget(smallest).errors, "");
      if (!device().is_cuda()) { // A GPU takes long to start.
        expect_one_line(with_budget(smallest - 1), 1, std::to_string(smallest).c_str());
      }
    }
  }
}

TEST_P(PictureCommands, AnyFiniteAngleWorks) {
  EXPECT_EQ(difference(picture("render", {"--size", "8x8", "--azimuth", "1e308", "--elevation", "1e308"}),
                       picture("render", {"--size", "8x8", "--azimuth", "296", "--elevation", "296"})),
            0);
}

TEST_P(PictureCommands, AFailureLeavesTheOutputAlone) {
  directory.write("out.PNG", "mine");
  const std::string packed = read_file(scan);
  const std::string cut = directory.write("cut.nii.gz", packed.substr(0, packed.size() - 20));
  expect_one_line(cubrick({"slice", cut, "--index", "0", "-o", png, "--device", GetParam()}), 1, "cut.nii.gz");
  expect_one_line(cubrick({"render", cut, "-o", png, "--device", GetParam()}), 1, "cut.nii.gz");
  expect_one_line(cubrick({"slice", scan, "--index", "8", "-o", png}), 1, "along z they run from 0 to 7");
  EXPECT_EQ(read_file(png), "mine");
}

ON_EACH_DEVICE(PictureCommands);

TEST(Usage, PictureMistakesGiveStatusTwo) {
  const auto render_with = [](const char* option, const char* value) {
    return cubrick({"render", "a.nii", "-o", "a.png", option, value});
  };
  expect_one_line(cubrick({"slice", "a.nii", "-o", "a.jpg"}), 2, ".png or .npy");
  expect_one_line(cubrick({"slice", "a.nii", "-o", "a.png", "--axis", "x", "--normal", "1,0,0"}), 2, "excludes");
  expect_one_line(cubrick({"slice", "a.nii", "-o", "a.png", "--index", "1.5"}), 2, "INTEGER");
  expect_one_line(cubrick({"slice", "a.nii", "-o", "a.png", "--normal", "0,0,0"}), 2, "not zero");
  expect_one_line(cubrick({"slice", "a.nii", "-o", "a.npy", "--window", "0,1"}), 2, "only a .png");
  expect_one_line(cubrick({"render", "a.nii", "-o", "a.png", "--follow"}), 2, "live:NAME");
  expect_one_line(render_with("--size", "1920"), 2, "WIDTHxHEIGHT");
  expect_one_line(render_with("--size", "99999x1"), 2, "16384");
  expect_one_line(render_with("--window", "9,1"), 2, "the lower first");
  expect_one_line(render_with("--transfer", "1:red:1"), 2, "VALUE:RRGGBB:OPACITY");
}

} // namespace
} // namespace cubrick::test
