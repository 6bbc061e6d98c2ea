#include "device/backend.hpp"
#include "device/primary_context.hpp"
#include "support/sources.hpp"
#include "surface/oracle.hpp"

#include <thread>

namespace cubrick::test {
namespace {

using WithCuda = OnEachDevice;

TEST_P(WithCuda, AThreadWithoutACurrentDeviceIsLeftWithout) {
  std::jthread([&] {
    const auto field = Field<float>::random({9, 9, 9}, 0, 9, 1);
    EXPECT_FALSE(isosurface(Context(device()), field.view(), 4.5).triangles.empty());
    CUcontext current = nullptr;
    EXPECT_EQ(CUBRICK_DRIVER(cuCtxGetCurrent)(&current), CUDA_SUCCESS);
    EXPECT_EQ(current, nullptr);
  });
}

TEST_P(WithCuda, WorkFollowsTheCallersOwnOnItsStream) {
  const cuda::DeviceScope scope(device().ordinal);
  const auto field = Field<float>::random({50, 40, 30}, 0, 9, 1);
  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaMalloc(&memory, field.view().info.bytes()), cudaSuccess);
  {
    const Context borrowed(device(), stream);
    EXPECT_EQ(borrowed.stream(), stream);
    cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr);
    cudaMemcpyAsync(memory, field.values.data(), field.view().info.bytes(), cudaMemcpyDefault, stream);
    EXPECT_EQ(HostMesh(isosurface(borrowed, view_of(static_cast<float*>(memory), field.size, device()), 4.5)),
              HostMesh(isosurface(host(), field.view(), 4.5)));
  }
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_P(WithCuda, TheHostReadsASourceOnlyAfterEarlierWorkOnTheStream) {
  const auto due = Field<float>::random({90, 80, 70}, 1, 9, 1);
  for (const Box& box : {Box{{}, due.size}, Box{{1, 1, 1}, {80, 70, 60}}}) {
    Field<float> late{due.size, std::vector<float>(due.values.size())};
    std::function<void()> arrive = [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      std::ranges::copy(due.values, late.values.begin());
    };
    Volume target(context(), due.view().cropped(box));
    const cuda::DeviceScope scope(device().ordinal);
    cudaLaunchHostFunc(context().stream(), [](void* work) { (*static_cast<std::function<void()>*>(work))(); }, &arrive);
    copy(context(), late.view().cropped(box), target.modify());
    EXPECT_TRUE(Field<float>::read(context(), target.view()).values ==
                Field<float>::read(host(), due.view().cropped(box)).values);
  }
}

TEST_P(WithCuda, AnIntegratedGpuHasOneBudgetForBothMemories) {
  DeviceInfo integrated = device_info(device());
  integrated.integrated = true;
  const auto field = Field<float>::random({64, 64, 64}, 0, 9, 1);
  const auto run = [&](const Context& context) {
    return stream_isosurface(context, served(field.view()), 4.5,
                             [&](const MeshPiece&) { EXPECT_EQ(context.host().budget(), context.budget()); })
        .vertices;
  };
  const std::uint64_t smallest = budget_needed_by([&] { run(Context(cuda::make_backend(integrated, {}, 0))); });
  EXPECT_GT(smallest,
            budget_needed_by([&] { stream_isosurface(budget_of(0), served(field.view()), 4.5, [](auto&) {}); }));
  const Context shared(cuda::make_backend(integrated, {}, smallest));
  for (int job = 0; job < 2; ++job) {
    EXPECT_EQ(run(shared), isosurface(host(), field.view(), 4.5).vertices.size());
    EXPECT_EQ(shared.memory_use().current, 0);
  }
  const Buffer<char> on_host(shared.host(), 1000);
  EXPECT_EQ(shared.memory_use().current, 1000);
}

ON_DEVICES(WithCuda, "cuda");

} // namespace
} // namespace cubrick::test
