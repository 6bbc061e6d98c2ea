// The same mesh under any budget.

#include "core/byte_size.hpp"
#include "device/backend.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/properties.hpp"
#include "support/sources.hpp"
#include "surface/oracle.hpp"

#include <cmath>

namespace cubrick::test {
namespace {

HostMesh streamed(const Context& context, const VolumeSource& source, double level,
                  const IsosurfaceOptions& options = {}) {
  HostMesh mesh = Mesh{};
  const auto append = [&](const MeshPiece& piece) {
    mesh.vertices.insert(mesh.vertices.end(), piece.vertices.begin(), piece.vertices.end());
    mesh.normals.insert(mesh.normals.end(), piece.normals.begin(), piece.normals.end());
    mesh.triangles.insert(mesh.triangles.end(), piece.triangles.begin(), piece.triangles.end());
  };
  const SurfaceReport report = stream_isosurface(context, source, level, append, options);
  EXPECT_EQ(report.vertices, mesh.vertices.size());
  EXPECT_EQ(report.triangles, mesh.triangles.size());
  EXPECT_EQ(context.memory_use().current, 0);
  return mesh;
}

std::uint64_t bytes_of(const HostMesh& mesh) {
  return 12 * (mesh.vertices.size() + mesh.normals.size() + mesh.triangles.size());
}

Field<float> waves(const Index3& size, double period) {
  return Field<float>::of(size, [=](const Index3& at) {
    return std::sin(static_cast<double>(at.x) / period) + std::cos(static_cast<double>(at.y + at.z) / period);
  });
}

Field<std::uint8_t> ball(std::int64_t side) {
  return Field<std::uint8_t>::of({side, side, side}, [=](const Index3& at) {
    const Index3 from_centre{at.x - side / 2, at.y - side / 2, at.z - side / 2};
    return dot(from_centre, from_centre) < side * side / 64 ? 9 : 0;
  });
}

using Budgets = OnEachDevice;

TEST_P(Budgets, NeverChangeTheMesh) {
  EXPECT_TRUE(rc::check([&] {
    const auto maybe = [] { return *rc::gen::arbitrary<bool>(); };
    const auto side = [](int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, most)); };
    auto field = Field<float>::random({side(70), side(30), side(24)}, 0, 9, *rc::gen::arbitrary<unsigned>());
    for (int holes = maybe() ? side(30) : 0; holes > 0; --holes) {
      field[{side(99) % field.size.x, side(99) % field.size.y, side(99) % field.size.z}] = NAN;
    }
    VolumeView view = field.view();
    view.info.index_to_world.rows = {{{-0.7, 0, 0.1, 5.3}, {0, 1.1, 0.3, -9.1}, {0.2, 0, 3.3, 100.7}}};
    const IsosurfaceOptions options{maybe() ? Inside::above : Inside::below, Coordinates::world, maybe(), maybe()};
    const double level = maybe() ? 4 : 8.9;
    const HostMesh due = isosurface(host(), view, level, options);

    const Volume resident(context(), view);
    const VolumeSource source = *rc::gen::element(served(view), VolumeSource(view), VolumeSource(resident.view()));
    const std::uint64_t smallest = budget_needed_by([&] { streamed(budget_of(0), source, level, options); });
    const std::uint64_t budget = smallest + (maybe() ? 0 : side(100) * view.info.bytes() / 50);
    RC_ASSERT(streamed(budget_of(budget), source, level, options) == due);
    RC_ASSERT(HostMesh(isosurface(budget_of(budget + bytes_of(due)), source, level, options)) == due);
  }));
}

TEST_P(Budgets, OfASixteenthAndOfAFewLayersGiveTheSameFiles) {
  const Field<float> field = waves({130, 120, 200}, 9);
  const TemporaryDirectory directory;
  const IsosurfaceOptions options{.close = true, .normals = true};
  const Mesh whole = isosurface(context(), field.view(), 0.3, options);
  ASSERT_GT(bytes_of(whole), field.view().info.bytes() / 4);
  for (const std::string extension : {".ply", ".stl", ".obj"}) {
    write_mesh(directory / ("whole" + extension), whole);
    for (const std::int64_t share : {16, 30}) {
      const Context small = budget_of(field.view().info.bytes() / share);
      const SurfaceReport report =
          write_isosurface(small, served(field.view()), 0.3, directory / ("cut" + extension), options);
      EXPECT_GT(report.stream.chunks, 16);
      EXPECT_TRUE(read_file(directory / ("cut" + extension)) == read_file(directory / ("whole" + extension)))
          << extension;
    }
  }
  EXPECT_EQ(count_entries(directory.path()), 6);
}

TEST_P(Budgets, AVolumeThatDoesNotFitIsMeshedInOneReading) {
  const Field<std::uint8_t> field = ball(200);
  std::int64_t layers = 0;
  const VolumeSource source = served(field.view(), [&](const Range& read) { layers += read.count; });
  EXPECT_EQ(HostMesh(isosurface(budget_of(2 * kMiB), source, 4)), HostMesh(isosurface(host(), field.view(), 4)));
  EXPECT_EQ(layers, 200);
}

TEST_P(Budgets, TooSmallAreRefusedWithTheSmallestThatWouldDo) {
  const Field<float> field = waves({40, 50, 60}, 5);
  const VolumeSource source = served(field.view());
  const HostMesh due = isosurface(host(), field.view(), 0);
  const std::uint64_t for_pieces = budget_needed_by([&] { streamed(budget_of(1000), source, 0); });
  EXPECT_FAILS(OverBudget, streamed(budget_of(for_pieces - 1), source, 0), std::to_string(for_pieces) + " bytes");
  EXPECT_EQ(streamed(budget_of(for_pieces), source, 0), due);

  const std::uint64_t for_whole = budget_needed_by([&] { return isosurface(budget_of(for_pieces), source, 0); });
  EXPECT_FAILS(OverBudget, isosurface(budget_of(for_whole - 1), source, 0), "too small for a mesh of");
  EXPECT_EQ(HostMesh(isosurface(budget_of(for_whole), source, 0)), due);
}

TEST_P(Budgets, ASourceThatChangesBetweenReadingsIsAnError) {
  Field<float> field = waves({40, 50, 60}, 5);
  const std::uint64_t budget = bytes_of(isosurface(host(), field.view(), 0)) * 3 / 2;
  int readings = 0;
  const VolumeSource source = served(field.view(), [&](const Range& layers) {
    if (layers.first == 0 && ++readings == 2) {
      std::ranges::copy(Field<float>::random(field.size, -1, 1, 1).values, field.values.begin());
    }
  });
  EXPECT_FAILS(InvalidArgument, isosurface(budget_of(budget), source, 0), "changed between two readings");
}

ON_EACH_DEVICE(Budgets);

/// A host of which others have left less than the budget promises.
class CrowdedHost final : public detail::Backend {
public:
  explicit CrowdedHost(std::uint64_t left)
      : Backend(Device::cpu(), std::make_shared<Account>(Device::cpu(), kGiB)), left_(left) {}

  void* allocate(std::size_t bytes) override {
    return account()->use().current <= left_ ? real_.allocate(bytes) : throw OutOfMemory("out of memory");
  }
  void deallocate(void* memory, std::size_t bytes) noexcept override { real_.deallocate(memory, bytes); }
  void release_cached_memory() override {}
  void fit_cache_to_budget() override {}
  void queue_copy(void* target, const void* source, std::size_t bytes) override {
    real_.queue_copy(target, source, bytes);
  }
  void upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill) override {
    real_.upload(target, bytes, unit, fill);
  }
  void download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain) override {
    real_.download(source, bytes, unit, drain);
  }

private:
  Backend& real_ = test::host().backend();
  std::uint64_t left_;
};

TEST(TakenMemory, MakesAJobPlanSmallerOrFailCleanly) {
  const Field<std::uint8_t> field = ball(200);
  const HostMesh due = isosurface(host(), field.view(), 4);
  const Context crowded(std::make_shared<CrowdedHost>(2 * kMiB));
  EXPECT_EQ(streamed(crowded, served(field.view()), 4), due);
  EXPECT_EQ(HostMesh(isosurface(crowded, served(field.view()), 4)), due);

  const Context full(std::make_shared<CrowdedHost>(1000));
  EXPECT_FAILS(OutOfMemory, isosurface(full, field.view(), 4), "out of memory");
  EXPECT_EQ(full.memory_use().current, 0);
}

class GpuBudgets : public OnEachDevice {
protected:
  /// 1 GiB that holds a stack of balls.
  [[nodiscard]] VolumeSource tall(const std::function<void()>& on_read = [] {}) const {
    return {{{256, 256, 16384}, VoxelType::uint8}, [=, this](std::int64_t first, const MutableVolumeView& layers) {
              on_read();
              for (std::int64_t z = 0; z < layers.info.size.z; ++z) {
                std::copy_n(one_.view().data + (first + z) % 256 * layers.strides.z, layers.strides.z,
                            layers.data + z * layers.strides.z);
              }
            }};
  }

private:
  Field<std::uint8_t> one_ = ball(256);
};

TEST_P(GpuBudgets, HoldWhenSeenFromOutside) {
  const HostMesh due = streamed(context(), tall(), 4); // This also loads the kernels, which take memory.
  context().release_cached_memory();
  for (const std::uint64_t budget : {4 * kMiB, 64 * kMiB, 100 * kMiB, 200 * kMiB}) {
    const std::uint64_t before = available_memory(device());
    std::uint64_t least = before;
    const VolumeSource watched = tall([&] { least = std::min(least, available_memory(device())); });
    EXPECT_EQ(streamed(budget_of(budget), watched, 4), due);
    if (budget > bytes_of(due)) {
      EXPECT_EQ(HostMesh(isosurface(budget_of(budget), watched, 4)), due);
    }
    EXPECT_GT(before - least, budget / 4);
    EXPECT_LE(before - least, budget);
  }
}

TEST_P(GpuBudgets, AJobPlansAgainWhenAnotherProcessTakesTheMemory) {
  const HostMesh due = streamed(budget_of(64 * kMiB), tall(), 4);
  Process other("cubrick-test-peer", {"--scenario", "take-memory", GetParam(), "256"});
  ASSERT_EQ(other.read_line(), "taken");
  const StreamOptions all_at_once{.most_layers = 16384};
  EXPECT_GT(stream_chunks(context(), tall(), [](const Chunk&) {}, {}, all_at_once).chunks, 2);
  EXPECT_EQ(HostMesh(isosurface(context(), tall(), 4)), due);
  EXPECT_FAILS(OutOfMemory, Volume(context(), tall()), "out of memory");
  EXPECT_EQ(context().memory_use().current, 0);
  other.kill();
  EXPECT_EQ(streamed(context(), tall(), 4), due);
}

ON_DEVICES(GpuBudgets, "cuda");

} // namespace
} // namespace cubrick::test
