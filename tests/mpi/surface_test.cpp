#include "mpi/ranks.hpp"

#include <ranges>
#include <set>

namespace cubrick::test {
namespace {

using Corners = Vec3<std::uint64_t>;

struct WholeMesh {
  std::vector<Vec3f> vertices;
  std::vector<Vec3f> normals;
  std::vector<Corners> triangles;

  explicit WholeMesh(const Mesh& mesh) : vertices(mesh.vertices.to_host()), normals(mesh.normals.to_host()) {
    for (const Triangle& triangle : mesh.triangles.to_host()) {
      triangles.push_back(triangle.as<std::uint64_t>());
    }
  }

  explicit WholeMesh(const mpi::MeshShare& share)
      : vertices(from_all_ranks(share.vertices.to_host())), normals(from_all_ranks(share.normals.to_host())),
        triangles(from_all_ranks(share.triangles.to_host())) {
    EXPECT_EQ(share.total_vertices, vertices.size());
    EXPECT_EQ(share.total_triangles, triangles.size());
    EXPECT_TRUE(std::ranges::equal(share.vertices.to_host(),
                                   std::span(vertices).subspan(share.first_vertex, share.vertices.size())));
  }

  friend bool operator==(const WholeMesh&, const WholeMesh&) = default;

  /// What no numbering changes: each triangle's corners with their normals, and which of its sides have a neighbour.
  [[nodiscard]] std::multiset<std::vector<float>> without_numbers() const {
    std::set<std::pair<std::uint64_t, std::uint64_t>> sides;
    for (const auto& [a, b, c] : triangles) {
      sides.insert({{a, b}, {b, c}, {c, a}});
    }
    std::multiset<std::vector<float>> all;
    for (const Corners& triangle : triangles) {
      std::vector<float> numbers;
      for (int corner = 0; corner < 3; ++corner) {
        const Vec3f place = vertices.at(triangle[corner]);
        const Vec3f normal = normals.empty() ? Vec3f{} : normals.at(triangle[corner]);
        const auto is_joined = static_cast<float>(sides.count({triangle[(corner + 1) % 3], triangle[corner]}));
        numbers.append_range(std::array{place.x, place.y, place.z, normal.x, normal.y, normal.z, is_joined});
      }
      all.insert(std::move(numbers));
    }
    return all;
  }
};

IsosurfaceOptions random_options(Random& random) {
  return {static_cast<Inside>(random.below(2)), static_cast<Coordinates>(random.below(2)), random.below(2) == 0,
          random.below(2) == 0};
}

void expect_same_up_to_numbering(const DistributedVolume& spread, const VolumeView& whole, double level,
                                 const IsosurfaceOptions& options) {
  const WholeMesh welded(isosurface(spread, level, options));
  const WholeMesh alone(isosurface(host(), whole, level, options));
  EXPECT_EQ(welded.vertices.size(), alone.vertices.size());
  EXPECT_TRUE(welded.without_numbers() == alone.without_numbers());
}

class Surfaces : public OverRanks {};
ON_EACH_DEVICE(Surfaces);

TEST_P(Surfaces, OfUnevenBoxesDifferOnlyInNumbering) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Volume whole = random_volume(random.size(seed % 6 == 0 ? Index3{80, 9, 7} : Index3{11, 11, 11}), random);
    const DistributedVolume spread = adopted(whole.view(), uneven_boxes(whole.info().size, random));
    expect_same_up_to_numbering(spread, whole.view(), seed % 2 == 0 ? 4 : 3.7, random_options(random));
  }
}

TEST_P(Surfaces, OfBoxesThatNoPlaneSeparatesAreWelded) {
  std::vector<Box> pinwheel{{{0, 0, 0}, {9, 4, 6}},
                            {{9, 0, 0}, {4, 9, 6}},
                            {{4, 9, 0}, {9, 4, 6}},
                            {{0, 4, 0}, {4, 9, 6}},
                            {{4, 4, 0}, {5, 5, 6}}};
  if (std::cmp_less(rank_count(), pinwheel.size())) {
    GTEST_SKIP() << "it takes five ranks";
  }
  pinwheel.resize(rank_count());
  Random random(1);
  const Volume whole = random_volume({13, 13, 6}, random);
  expect_same_up_to_numbering(adopted(whole.view(), pinwheel), whole.view(), 4, {.close = true, .normals = true});
}

TEST_P(Surfaces, OfSlabsKeepTheirOrderAndTheirFile) {
  const SharedDirectory shared;
  const TemporaryDirectory own;
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Volume whole = random_volume(random.size({40, 9, seed % 4 == 0 ? 3 : 40}), random);
    const IsosurfaceOptions options = random_options(random);
    const DistributedVolume slabs = spread(whole.view(), random, 2 + static_cast<int>(random.below(2)));
    EXPECT_TRUE(WholeMesh(isosurface(slabs, 4, options)) == WholeMesh(isosurface(host(), whole.view(), 4, options)));

    const char* name = std::array{"a.ply", "a.stl", "a.obj"}.at(seed % 3);
    const SurfaceReport report = write_isosurface(slabs, 4, shared / name, options);
    EXPECT_EQ(report.triangles, write_isosurface(host(), whole.view(), 4, own / name, options).triangles);
    EXPECT_TRUE(read_file(shared / name) == read_file(own / name));
  }
  EXPECT_EQ(count_entries(shared.path()), 3);
}

TEST_P(Surfaces, OfBoxesAreWrittenAsTheyAreNumbered) {
  const SharedDirectory shared;
  const TemporaryDirectory own;
  Random random(3);
  const Volume whole = random_volume({37, 20, 18}, random);
  const DistributedVolume boxes = adopted(whole.view(), uneven_boxes(whole.info().size, random));
  const WholeMesh welded(isosurface(boxes, 4, {.normals = true}));
  const std::vector<Triangle> narrow{std::from_range,
                                     welded.triangles | std::views::transform(&Corners::as<std::uint32_t>)};
  for (const char* name : {"a.ply", "a.stl", "a.obj"}) {
    write_mesh(own / name, {{host(), welded.vertices}, {host(), welded.normals}, {host(), narrow}});
    write_isosurface(boxes, 4, shared / name, {.normals = true});
    EXPECT_TRUE(read_file(shared / name) == read_file(own / name)) << name;
  }
}

TEST_P(Surfaces, StreamWithinEachRanksBudget) {
  const SharedDirectory shared;
  Random random(5);
  const auto whole = Field<std::int16_t>::random({40, 30, 140}, 0, 8, 1);
  const Box box = uneven_boxes(whole.size, random)[own_rank()];
  for (const bool is_split : {true, false}) {
    const auto write_within = [&](std::uint64_t budget, const char* name) {
      const Context tight = budget_of(budget);
      const auto part = box == Box{} ? std::nullopt : std::optional(whole.view().cropped(box));
      const SurfaceReport report = write_isosurface(
          is_split ? DistributedVolume::split(MPI_COMM_WORLD, tight, served(whole.view()))
                   : DistributedVolume::adopt(MPI_COMM_WORLD, tight, whole.view().info, box.origin, part),
          4, shared / name, {.close = true, .normals = true});
      EXPECT_LE(tight.memory_use().peak, budget);
      return report.stream.chunks;
    };
    write_within(1 << 30, "roomy.ply");
    const std::uint64_t budget = is_split ? budget_needed_by([&] { write_within(100, "tight.ply"); }) : 300'000;
    const std::int64_t chunks = write_within(budget, "tight.ply");
    EXPECT_TRUE(chunks > 10 || !is_split);
    EXPECT_TRUE(read_file(shared / "tight.ply") == read_file(shared / "roomy.ply"));
  }
}

TEST_P(Surfaces, InMemoryLeaveThemselvesRoomInTheBudget) {
  const auto whole = Field<float>::of({64, 64, 700}, [](const Index3& at) { return at.x; });
  const auto volume =
      DistributedVolume::split(MPI_COMM_WORLD, budget_of(8'000'000 / rank_count()), served(whole.view()));
  EXPECT_EQ(isosurface(volume, 9.5).total_vertices, 64 * 700);
}

TEST_P(Surfaces, SendBytesByTheAreaOfTheCutsAlone) {
  const auto bytes_for = [&](const Index3& size) {
    const auto pillars = Field<float>::of(size, [](const Index3& at) { return at.x % 4 == 1 && at.y % 4 == 1; });
    const DistributedVolume slabs = split(pillars.view()).load();
    std::ignore = isosurface(slabs, 0.5);
    return slabs.bytes_sent();
  };
  const std::uint64_t bytes = bytes_for({16, 16, 35});
  EXPECT_EQ(bytes > 0, rank_count() > 1);
  EXPECT_EQ(bytes_for({16, 16, 350}), bytes);
  EXPECT_EQ(bytes_for({32, 32, 35}), 4 * bytes);
}

} // namespace
} // namespace cubrick::test
