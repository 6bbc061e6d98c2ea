#include "support/files.hpp"
#include "surface/surface_test.hpp"

#include <sys/resource.h>

#include <csignal>
#include <sstream>

namespace cubrick::test {
namespace {

namespace fs = std::filesystem;

class Writing : public SurfaceTest {
protected:
  /// Large enough to span several of the writer's batches.
  [[nodiscard]] Mesh sample(bool normals) const {
    return isosurface(context(), Field<float>::random({30, 25, 20}, 0, 99, 1).view(), 50, {.normals = normals});
  }

  [[nodiscard]] std::istringstream written(const char* name, const Mesh& made) const {
    write_mesh(directory / name, made);
    return std::istringstream(read_file(directory / name));
  }

  template <class T> static T take(std::istream& in) {
    T value{};
    in.read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  TemporaryDirectory directory;
};

TEST_P(Writing, Ply) {
  for (const bool normals : {false, true}) {
    const Mesh made = sample(normals);
    const HostMesh due = made;
    std::istringstream in = written("a.PLY", made);
    std::string header;
    for (std::string line; std::getline(in, line) && line != "end_header";) {
      header += line.starts_with("comment ") ? "" : line + ';';
    }
    EXPECT_EQ(header, "ply;format binary_little_endian 1.0;element vertex " + std::to_string(due.vertices.size()) +
                          ";property float x;property float y;property float z;" +
                          (normals ? "property float nx;property float ny;property float nz;" : "") + "element face " +
                          std::to_string(due.triangles.size()) + ";property list uchar int vertex_indices;");
    for (std::size_t vertex = 0; vertex < due.vertices.size(); ++vertex) {
      ASSERT_EQ(take<Vec3f>(in), due.vertices[vertex]);
      ASSERT_TRUE(!normals || take<Vec3f>(in) == due.normals[vertex]);
    }
    for (const Triangle& triangle : due.triangles) {
      ASSERT_EQ(in.get(), 3);
      ASSERT_EQ(take<Triangle>(in), triangle);
    }
    EXPECT_EQ(in.get(), EOF);
  }
}

TEST_P(Writing, Stl) {
  const Mesh made = sample(false);
  const HostMesh due = made;
  std::istringstream in = written("a.stl", made);
  EXPECT_FALSE(in.str().starts_with("solid")); // That would mark it as text.
  ASSERT_EQ(take<std::uint32_t>(in.ignore(80)), due.triangles.size());
  for (const Triangle& triangle : due.triangles) {
    const Vec3d twice_area = area_vector(due, triangle);
    ASSERT_NEAR(dot(widen(take<Vec3f>(in)), twice_area), std::sqrt(dot(twice_area, twice_area)), 1e-5);
    for (int corner = 0; corner < 3; ++corner) {
      ASSERT_EQ(take<Vec3f>(in), due.vertices[triangle[corner]]);
    }
    ASSERT_EQ(take<std::uint16_t>(in), 0);
  }
  EXPECT_EQ(in.get(), EOF);
}

TEST_P(Writing, ObjLosesNoDigit) {
  for (const bool normals : {false, true}) {
    const Mesh made = sample(normals);
    std::istringstream in = written("a.obj", made);
    HostMesh parsed = Mesh{};
    const auto corner = [&] {
      std::string word;
      in >> word;
      const std::string number = std::to_string(std::stoul(word));
      EXPECT_EQ(word, normals ? (number + "//").append(number) : number);
      return static_cast<std::uint32_t>(std::stoul(word) - 1);
    };
    for (std::string keyword; in >> keyword;) {
      if (keyword == "f") {
        parsed.triangles.push_back({corner(), corner(), corner()});
      } else {
        Vec3f& vector = (keyword == "vn" ? parsed.normals : parsed.vertices).emplace_back();
        in >> vector.x >> vector.y >> vector.z;
      }
    }
    EXPECT_EQ(parsed, HostMesh(made));
  }
}

TEST_P(Writing, AFullDiskLeavesTheOldFileAndNothingElse) {
  const Mesh made = sample(false);
  directory.write("a.ply", "precious");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = message_of<FileError>([&] { write_mesh(directory / "a.ply", made); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(message.ends_with("a.ply': File too large")) << message;
  EXPECT_EQ(read_file(directory / "a.ply"), "precious");
  EXPECT_EQ(count_entries(directory.path()), 1);
}

TEST_P(Writing, ReplacingKeepsPermissionsAndLinks) {
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(directory.write("real.ply", "old"), owner_only);
  fs::create_symlink("real.ply", directory / "link.ply");
  write_mesh(directory / "link.ply", Mesh{});
  EXPECT_TRUE(fs::is_symlink(directory / "link.ply"));
  EXPECT_TRUE(read_file(directory / "real.ply").starts_with("ply\n"));
  EXPECT_EQ(fs::status(directory / "real.ply").permissions(), owner_only);

  fs::create_symlink("new.ply", directory / "dangling.ply");
  write_mesh(directory / "dangling.ply", Mesh{});
  EXPECT_EQ(read_file(directory / "new.ply"), read_file(directory / "real.ply"));
}

TEST_P(Writing, VolumesReadBackFromAnyMemoryUnderAnyBudget) {
  const auto field = Field<std::int16_t>::random({33, 20, 50}, -999, 999, 2);
  VolumeView given = field.view();
  given.info.index_to_world = Affine::scaling({1, -2, 0.5}, {3, 4, 5});
  given.info.unit = Unit::millimetre;
  const Volume resident(context(), given);
  const Box part{{1, 2, 3}, {30, 11, 40}};
  const Context tight(device(), Budget{device().is_cuda() ? 64U << 20 : 4U << 10});
  for (const VolumeView& view : {given, resident.view(), resident.view().cropped(part)}) {
    for (const char* name : {"a.nii", "a.nii.gz", "a.nrrd", "a.npy"}) {
      const VolumeInfo saved = write_volume(tight, view, directory / name);
      const Volume back = read_volume(host(), directory / name);
      EXPECT_EQ(back.info(), saved) << name;
      EXPECT_EQ(Field<std::int16_t>::read(host(), back.view()).values,
                Field<std::int16_t>::read(context(), view).values);
    }
  }
}

TEST_P(Writing, BadRequestsAreRefused) {
  Mesh made = sample(false);
  EXPECT_FAILS(InvalidArgument, write_mesh(directory / "a.vtk", made), ".ply, .stl or .obj");
  EXPECT_FAILS(FileError, write_mesh(directory / "absent/a.ply", made), "No such file");
  made.vertices = Buffer<Vec3f>(context(), 3);
  EXPECT_FAILS(InvalidArgument, write_mesh(directory / "a.stl", made), "has only 3");
  EXPECT_EQ(count_entries(directory.path()), 0);
}

ON_EACH_DEVICE(Writing);

} // namespace
} // namespace cubrick::test
