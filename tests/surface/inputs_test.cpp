#include "surface/surface_test.hpp"

#include <hwy/targets.h>

#include <cmath>
#include <thread>

namespace cubrick::test {
namespace {

using Inputs = SurfaceTest;

template <class Visit> void for_each_voxel_type(Visit visit) {
  for (int index = 0; index < 8; ++index) {
    SCOPED_TRACE(to_string(static_cast<VoxelType>(index)));
    with_voxel_type(static_cast<VoxelType>(index), visit);
  }
}

/// Seeded values from both ends and the middle of T's range.
template <class T> Field<T> spread_values(const Index3& size) {
  using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<T>, T, std::int16_t>>;
  const std::array<double, 6> choices{1.0 * Limits::min(), Limits::min() + 1.0, 50, 51,
                                      Limits::max() - 1.0, 1.0 * Limits::max()};
  const auto picks = Field<int>::random(size, 0, 5, 7);
  return Field<T>::of(size, [&](const Index3& at) { return choices[picks[at]]; });
}

TEST_P(Inputs, EveryVoxelTypeOverItsWholeRange) {
  for_each_voxel_type([&]<class T>(T) {
    const Field<T> field = spread_values<T>({70, 5, 4});
    const auto [low, high] = std::ranges::minmax(values_of(field).values);
    for (const double level : {low, low + 0.5, 50.25, 51.0, high, high + 1}) {
      EXPECT_TRUE(meshes_right(field, level, {.close = level == low, .normals = true})) << level;
    }
  });
}

TEST_P(Inputs, SlopeAndInterceptApplyToTheLevel) {
  const auto stored = Field<std::int16_t>::random({35, 6, 5}, -4, 4, 9);
  for (const double slope : {0.1, -0.3}) {
    VolumeView view = stored.view();
    view.info.slope = slope;
    view.info.intercept = 0.7;
    const auto values = Field<double>::of(stored.size, [&](const Index3& at) { return slope * stored[at] + 0.7; });
    for (const double level : {0.75, slope * 3 + 0.7, std::nextafter(slope * 3 + 0.7, 9)}) {
      EXPECT_TRUE(is_isosurface(mesh(view, level), values, level)) << slope << ' ' << level;
    }
  }
}

TEST_P(Inputs, ViewsAtAnyAlignmentAndStride) {
  for_each_voxel_type([&]<class T>(T) {
    const Index3 size{67, 13, 11};
    const auto field = Field<T>::random(size, 0, 9, 11);
    const std::int64_t e = sizeof(T);
    const Index3 dense = field.view().info.dense_strides();
    const std::vector<Box> layouts{// An offset in x of `origin`, and the strides.
                                   {{e, 0, 0}, dense},
                                   {{15 * e, 0, 0}, dense},
                                   {{1, 0, 0}, dense},
                                   {{0, 0, 0}, {e, 80 * e, 1200 * e}},
                                   {{0, 0, 0}, {2 * e, 134 * e, 1742 * e}},
                                   {{0, 0, 0}, {e + 1, 67 * (e + 1), 871 * (e + 1)}},
                                   {{0, 0, 0}, {143 * e, 11 * e, e}},
                                   {{66 * e + 10 * dense.z, 0, 0}, {-e, dense.y, -dense.z}}};
    for (const bool close : {false, true}) {
      const IsosurfaceOptions options{.close = close, .normals = true};
      const HostMesh due = isosurface(host(), field.view(), 4.5, options);
      for (const auto& [offset, strides] : layouts) {
        // Exactly as large as the view, so that the sanitizers see any read beyond it.
        const auto reach = [&](int axis) { return std::max<std::int64_t>(strides[axis] * (size[axis] - 1), 0); };
        Buffer<std::byte> memory(context(), offset.x + reach(0) + reach(1) + reach(2) + e);
        const MutableVolumeView view{field.view().info, memory.data() + offset.x, strides, device()};
        copy(context(), field.view(), view);
        EXPECT_EQ(HostMesh(isosurface(context(), view, 4.5, options)), due)
            << offset.x << ' ' << strides.x << ' ' << strides.y;
      }
    }
  });
}

TEST_P(Inputs, LargeMisalignedVolumesSpanManyBlocks) {
  for_each_voxel_type([&]<class T>(T) {
    const auto field =
        Field<T>::of({128, 37, 23}, [](const Index3& at) { return (at.x / 9 + at.y / 5 + at.z / 7) % 3; });
    Buffer<T> memory(context(), field.values.size() + 1);
    const MutableVolumeView view = view_of(memory.data() + 1, field.size, device());
    copy(context(), field.view(), view);
    EXPECT_TRUE(is_isosurface(mesh(view, 1.5), values_of(field), 1.5));
  });
}

TEST_P(Inputs, BadArgumentsAreRefused) {
  const auto field = Field<float>::random({4, 4, 4}, 0, 9, 1);
  const auto with = [&](auto change) {
    VolumeView view = field.view();
    change(view);
    return isosurface(context(), view, 1);
  };
  EXPECT_FAILS(InvalidArgument, isosurface(context(), field.view(), NAN), "finite");
  EXPECT_FAILS(InvalidArgument, with([](VolumeView& view) { view.data = nullptr; }), "null");
  EXPECT_FAILS(InvalidArgument, with([](VolumeView& view) { view.info.size.y = 0; }), "at least one voxel");
  EXPECT_FAILS(InvalidArgument, with([](VolumeView& view) { view.info.slope = 0; }), "slope");
  EXPECT_FAILS(InvalidArgument, with([](VolumeView& view) { view.info.index_to_world.rows[1][1] = 0; }), "singular");
  EXPECT_FAILS(LimitExceeded, with([](VolumeView& view) { view.info.size = {1 << 17, 1 << 17, 4}; }), "2^33");
  if (device().is_cuda()) {
    EXPECT_FAILS(InvalidArgument, with([&](VolumeView& view) { view.device = device(); }), "memory is not there");
  }
}

TEST_P(Inputs, ScratchIsUnderAByteAVoxelAndIsGivenBack) {
  const auto field =
      Field<std::uint8_t>::of({128, 128, 128}, [](const Index3& at) { return (at.x + at.y + at.z) % 5; });
  const Volume volume(context(), field.view());
  context().reset_peak();
  const Mesh made = isosurface(context(), volume.view(), 2.5);
  const MemoryUse use = context().memory_use();
  EXPECT_EQ(use.current, field.values.size() + 12 * (made.vertices.size() + made.triangles.size()));
  EXPECT_LE(use.peak - use.current, field.values.size());
}

TEST_P(Inputs, ThreadsShareAContext) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([this, seed] {
      const auto field = Field<float>::random({40 + seed, 20, 10}, 0, 9, seed);
      const HostMesh due = isosurface(host(), field.view(), 4.5);
      for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(HostMesh(isosurface(context(), field.view(), 4.5)), due);
      }
    });
  }
}

ON_EACH_DEVICE(Inputs);

TEST(InstructionSets, AllGiveTheSameMesh) {
  for_each_voxel_type([&]<class T>(T) {
    Field<T> field = spread_values<T>({101, 6, 5});
    field[{40, 3, 2}] = std::numeric_limits<T>::quiet_NaN();
    const HostMesh best = isosurface(host(), field.view(), 50.5, {.normals = true});
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(HostMesh(isosurface(host(), field.view(), 50.5, {.normals = true})), best) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  });
}

} // namespace
} // namespace cubrick::test
