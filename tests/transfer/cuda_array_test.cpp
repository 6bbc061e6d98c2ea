#include "share/versions.hpp"
#include "support/kernels.hpp"
#include "transfer/scatter.hpp"

#include <cuda_runtime_api.h>

namespace cubrick::test {
namespace {

using Arrays = OnEachDevice;

cudaExtent extent_of(const Index3& size) {
  const auto [x, y, z] = size.as<std::size_t>();
  return {x, y, z};
}

/// The runtime's own copy of a whole array.
void transfer(const Array& array, Bytes& host_bytes, cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  copy.extent = extent_of(array.size());
  copy.kind = kind;
  const std::size_t pitch = copy.extent.width * array.element_bytes();
  (kind == cudaMemcpyHostToDevice ? copy.srcPtr : copy.dstPtr) =
      cudaPitchedPtr{host_bytes.data(), pitch, pitch, copy.extent.height};
  (kind == cudaMemcpyHostToDevice ? copy.dstArray : copy.srcArray) = array.get();
  ASSERT_EQ(cudaMemcpy3D(&copy), cudaSuccess);
}

Bytes contents_of(const Array& array) {
  Bytes bytes(product(array.size()) * array.element_bytes());
  transfer(array, bytes, cudaMemcpyDeviceToHost);
  return bytes;
}

std::shared_ptr<cudaArray> callers_array(const Index3& size, int element_bytes, unsigned flags) {
  const int bits = 8 * std::min(element_bytes, 4);
  const int wide = element_bytes == 16 ? bits : 0;
  const cudaChannelFormatDesc format{bits, element_bytes > 4 ? bits : 0, wide, wide,
                                     element_bytes > 2 ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned};
  cudaArray* array = nullptr;
  EXPECT_EQ(cudaMalloc3DArray(&array, &format, extent_of(size), flags), cudaSuccess);
  return {array, cudaFreeArray};
}

void expect_round_trip(const Context& context, Array array, unsigned seed) {
  const Scatter scatter(context, array.size(), array.element_bytes(), seed);
  const BrickBatch batch(context, scatter.bricks, array.element_bytes());
  Bytes before = random_bytes(product(array.size()) * array.element_bytes(), seed + 100);
  transfer(array, before, cudaMemcpyHostToDevice);
  batch.copy_to(array);
  EXPECT_TRUE(contents_of(array) == scatter.pasted_into(before));
  transfer(array, before, cudaMemcpyHostToDevice);
  batch.copy_from(array);
  EXPECT_TRUE(scatter.was_read_from(before));
}

TEST_P(Arrays, TheLibrarysTakeAndGiveBricksOfEveryElementSize) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const auto type = static_cast<VoxelType>(seed / 3);
    const int channels = std::min(1 << (seed % 3), type == VoxelType::float64 ? 2 : 4);
    Array array(context(), Random(seed).size({150, 30, 9}), type, channels);
    EXPECT_EQ(array.element_bytes(), voxel_bytes(type) * channels);
    expect_round_trip(context(), std::move(array), seed);
  }
}

TEST_P(Arrays, TheCallersWorkWithAndWithoutTheSurfaceFlag) {
  const Context tight = budget_of(1 << 20); // So that there are several slabs.
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const unsigned flags = seed < 15 ? 0 : cudaArraySurfaceLoadStore;
    const Index3 size = seed == 4 ? Index3{100, 30, 11} : Random(seed).size({100, 20, 9});
    const std::shared_ptr<cudaArray> array = callers_array(size, 1 << (seed % 5), flags);
    if (seed == 4) {
      const Scatter scatter(context(), size, 16, seed);
      Array borrowed = Array::borrow(tight, array.get());
      BrickBatch(tight, scatter.bricks, 16).copy_to(borrowed);
      EXPECT_TRUE(contents_of(borrowed) == scatter.pasted_into(Bytes(product(size) * 16)));
    }
    EXPECT_EQ(Array::borrow(context(), array.get()).surface() != 0, flags != 0);
    expect_round_trip(context(), Array::borrow(context(), array.get()), seed);
  }
}

TEST_P(Arrays, ABrickOfMoreThan2To32BytesGoesInAndOut) {
  const Index3 size{2048, 2048, 1030};
  Volume volume(context(), VolumeInfo{size, VoxelType::uint8});
  const Box corner{size - Index3{40, 3, 2}, {40, 3, 2}};
  const auto patch = Field<std::uint8_t>::random(corner.size, 1, 255, 1);
  fill(context(), volume, 0);
  paste(context(), volume, patch.view(), corner.origin);
  Array array(context(), size, VoxelType::uint8);
  const std::array bricks{MutableBrick{volume.modify().data, device(), {{}, size}}};
  const BrickBatch batch(context(), bricks, 1);
  batch.queue_copy_to(array);
  fill(context(), volume, 9);
  batch.copy_from(array);
  EXPECT_EQ(Field<std::uint8_t>::read(context(), volume.view().cropped(corner)).values, patch.values);
}

TEST_P(Arrays, AreBudgetedAndRefuseWhatCannotWork) {
  const Context small = budget_of(1 << 20);
  EXPECT_THROW(Array(small, {128, 128, 128}, VoxelType::uint8), OverBudget);
  {
    Array array(small, {8, 8, 8}, VoxelType::float32);
    EXPECT_EQ(small.memory_use().current, 2048);
    const std::vector<float> values(64);
    const std::array bricks{Brick{values.data(), Device::cpu(), {{0, 0, 5}, {4, 4, 4}}}};
    EXPECT_FAILS(InvalidArgument, BrickBatch(small, bricks, 4).copy_to(array), "sticks out");
  }
  EXPECT_EQ(small.memory_use().current, 0);
  EXPECT_FAILS(LimitExceeded, Array(context(), {1 << 20, 1, 1}, VoxelType::uint8), "this GPU's limit");
  EXPECT_FAILS(InvalidArgument, Array(context(), {4, 4, 4}, VoxelType::uint8, 3), "1, 2 or 4");
  EXPECT_FAILS(InvalidArgument, Array::borrow(context(), callers_array({4, 4, 0}, 4, 0).get()), "must be 3D");
  EXPECT_FAILS(InvalidArgument, Array::borrow(context(), callers_array({4, 4, 4}, 4, cudaArrayLayered).get()),
               "must be 3D");
}

ON_DEVICES(Arrays, "cuda");

using Textures = OnEachDevice;

TEST_P(Textures, CopyOnlyChangedBricksAndServeTheUsersKernel) {
  for (const Context& publishing : {context(), host()}) {
    auto model = Field<float>::random({130, 70, 5}, 0, 99, 1);
    Publisher publisher(publishing, "texture", model.view());
    const LiveReader reader("texture");
    Texture texture(context(), reader.info(), Interpolation::trilinear);
    EXPECT_EQ(texture.update(reader.lease()), 6);
    EXPECT_EQ(texture.update(reader.lease()), 0);

    // A mark in a brick that does not change shows that it is not copied again.
    const float mark = -5;
    Array array = Array::borrow(context(), texture.array().get());
    BrickBatch(context(), std::array{Brick{&mark, Device::cpu(), {{}, {1, 1, 1}}}}, 4).copy_to(array);
    for (const Index3& at : {Index3{129, 69, 4}, Index3{70, 3, 1}}) {
      Edit edit = publisher.edit();
      fill(publishing, {edit, {at, {1, 1, 1}}}, 500);
      edit.commit();
    }
    EXPECT_EQ(texture.update(reader.lease()), 2);
    EXPECT_EQ(texture.version(), 3);
    const std::vector<Vec3f> places{{0.5, 0.5, 0.5}, {200, 200, 200}, {70.5, 3.5, 1.5}, {11, 66.5, 2.5}};
    EXPECT_EQ(fetch(context(), texture.object(), places),
              std::vector<float>({mark, 500, 500, (model[{10, 66, 2}] + model[{11, 66, 2}]) / 2}));
  }
}

TEST_P(Textures, StartAgainForAnOlderVersionOrAnotherPublisher) {
  std::optional publisher = publish_versions(context(), "again");
  const Lease first = LiveReader("again").lease();
  commit_next(context(), *publisher);
  Texture texture(context(), first.view().info, Interpolation::trilinear);
  const auto value = [&] { return std::round(65535 * fetch(context(), texture.object(), std::array{Vec3f{}})[0]); };
  texture.update(LiveReader("again").lease());
  EXPECT_EQ(value(), 2);
  EXPECT_EQ(texture.update(first), 8);
  EXPECT_EQ(value(), 1);

  publisher.reset();
  publisher.emplace(context(), "again", Field<std::uint16_t>::random(kLiveSize, 7, 7, 1).view());
  EXPECT_EQ(texture.update(LiveReader("again").lease()), 8);
  EXPECT_EQ(value(), 7);
  EXPECT_FAILS(InvalidArgument, Texture(context(), {kLiveSize, VoxelType::int16}).update(first),
               "another size or type");
  EXPECT_FAILS(InvalidArgument, Texture(context(), {kLiveSize, VoxelType::int32}, Interpolation::trilinear),
               "interpolate");
}

ON_DEVICES(Textures, "cuda");

} // namespace
} // namespace cubrick::test
