#include "support/files.hpp"
#include "support/sample_files.hpp"
#include "surface/surface_test.hpp"

#include <nlohmann/json.hpp>

// Real files against expected.json, whose figures come from nibabel, pynrrd, SimpleITK, tifffile and VTK.
namespace cubrick::test {
namespace {

using Scans = SurfaceTest;
using nlohmann::json;

json expected_files() { return json::parse(read_file(data_directory() / "expected.json")).at("files"); }

TEST_P(Scans, HaveOneVertexOnEachCrossingEdge) {
  SKIP_WITHOUT_DATA();
  int scans = 0;
  for (const json& file : expected_files()) {
    if (const std::string path = file.at("path"); path.starts_with("volumes/")) {
      SCOPED_TRACE(path);
      ++scans;
      const json& iso = file.at("iso");
      const Volume volume = read_volume(context(), data_directory() / path);
      const HostMesh open = mesh(volume.view(), iso.at("level"), {.coordinates = Coordinates::index});
      EXPECT_EQ(open.vertices.size(), iso.at("crossing_edges").get<std::size_t>());
      EXPECT_NEAR(area(open) / iso.at("vtk_flying_edges").at("area").get<double>(), 1, 0.03);
      EXPECT_GT(enclosed_volume(mesh(volume.view(), iso.at("level"), {.close = true, .normals = true})), 0);
    }
  }
  EXPECT_EQ(scans, 10);
}

ON_EACH_DEVICE(Scans);

struct Tally {
  ValueRange range{HUGE_VAL, -HUGE_VAL};
  double sum = 0;
  Index3 greatest_at{};

  void add(const VolumeView& volume) {
    const VolumeInfo& info = volume.info;
    double greatest = -HUGE_VAL;
    with_voxel_type(info.type, [&]<class T>(T) {
      const auto* voxel = reinterpret_cast<const T*>(volume.data);
      for_each_index(info.size, [&](const Index3& at) {
        const double value = info.value(*voxel++);
        sum += std::isnan(value) ? 0 : value;
        greatest_at = value > greatest ? at : greatest_at;
        greatest = std::max(greatest, value);
      });
    });
    const ValueRange own = value_range(host(), volume).value_or(ValueRange{NAN, NAN});
    range = {std::min(range.min, own.min), std::max(range.max, own.max)};
  }

  void expect(const json& figures) const {
    for (const auto& [key, found] : {std::pair("min", range.min), {"max", range.max}, {"sum", sum}}) {
      EXPECT_NEAR(found, figures.at(key), 1e-6 * std::abs(found)) << key;
    }
  }
};

void expect_same_info(const VolumeInfo& info, const json& file) {
  EXPECT_EQ(json({info.size.x, info.size.y, info.size.z}), file.at("size"));
  EXPECT_EQ(to_string(info.type), replaced(file.at("dtype").get<std::string>(), "int64", "float64"));
  EXPECT_EQ(to_string(info.space), file.at("space").get<std::string>());
  EXPECT_EQ(to_string(info.unit), replaced(replaced(file.value("unit", "none"), "unknown", "none"), "microns", "um"));
  for (int entry = 0; entry < 12; ++entry) {
    EXPECT_NEAR(info.index_to_world.rows[entry / 4][entry % 4], file.at("index_to_world")[entry / 4][entry % 4], 1e-5);
  }
}

TEST(Files, MatchIndependentReaders) {
  SKIP_WITHOUT_DATA();
  for (const json& file : expected_files()) {
    const std::filesystem::path path = data_directory() / file.at("path").get<std::string>();
    SCOPED_TRACE(path);
    if (file.contains("invalid")) {
      EXPECT_FAILS(FileError, read_volume(host(), path), "skip");
      continue;
    }
    const int frames = file.at("file_shape").size() > 3 ? file.at("file_shape")[3].get<int>() : 1;
    if (frames > 1) {
      EXPECT_FAILS(FileError, open_volume(path), std::to_string(frames) + " time points");
    }
    Tally tally;
    for (int frame = 0; frame < frames; ++frame) {
      const Volume volume(host(), open_volume(path, {frames > 1 ? std::optional(frame) : std::nullopt}));
      expect_same_info(volume.info(), file);
      tally.add(volume.view());
      if (frame == 0) {
        tally.expect(file.value("first_volume", file));
        EXPECT_EQ(json({tally.greatest_at.x, tally.greatest_at.y, tally.greatest_at.z}), file.at("first_max_index"));
      }
    }
    tally.expect(file);
  }
}

} // namespace
} // namespace cubrick::test
