#include "device/primary_context.hpp"
#include "support/devices.hpp"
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

ON_DEVICES(WithCuda, "cuda");

} // namespace
} // namespace cubrick::test
