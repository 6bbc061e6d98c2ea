#include "support/devices.hpp"
#include "support/field.hpp"
#include "support/process.hpp"

#include <cuda_runtime_api.h>

#include <numeric>
#include <sstream>

namespace cubrick::test {
namespace {

using Ipc = OnEachDevice;

constexpr Index3 kSimulated{70, 45, 33};

struct HandedOver {
  std::vector<ImportedBrick> imported;
  std::vector<MutableBrick> bricks;
  IpcHandle last_handle;

  HandedOver(const Context& context, Process& simulator) {
    std::istringstream words(simulator.ask("bricks"));
    for (int count = 0; count < 12; ++count) {
      for (char& byte : last_handle.bytes) {
        int number = 0;
        words >> number;
        byte = static_cast<char>(number);
      }
      std::uint64_t offset = 0;
      Box box;
      std::int64_t ghosts = 0;
      words >> offset >> box.origin.x >> box.origin.y >> box.origin.z >> box.size.x >> box.size.y >> box.size.z >>
          ghosts;
      bricks.push_back(imported.emplace_back(context, last_handle, offset).brick(box, ghosts));
    }
  }
};

std::vector<float> simulated(int step) {
  return Field<float>::of(kSimulated, [&](const Index3& at) { return at.x + 100 * at.y + 10000 * at.z + step; }).values;
}

TEST_P(Ipc, APlainCudaSimulatorHandsOverItsBricks) {
  Process simulator("cubrick-test-simulator", {});
  Volume volume(context(), VolumeInfo{kSimulated, VoxelType::float32});
  Array array(context(), kSimulated, VoxelType::float32);
  std::vector<float> read_back(product(kSimulated));
  const BrickBatch whole(context(), std::array{MutableBrick{read_back.data(), Device::cpu(), {{}, kSimulated}}}, 4);
  int step = 0;
  for (int opening = 0; opening < 2; ++opening) { // Closing the handles must leave the simulator's memory alone.
    const HandedOver handed(context(), simulator);
    const BrickBatch batch(context(), handed.bricks, 4);
    for (int repeat = 0; repeat < 2; ++repeat) {
      ASSERT_EQ(simulator.ask("step"), "done");
      batch.copy_to(volume);
      batch.copy_to(array);
      whole.copy_from(array);
      EXPECT_TRUE(Field<float>::read(context(), volume.view()).values == simulated(++step));
      EXPECT_TRUE(read_back == simulated(step));
    }
    EXPECT_FAILS(InvalidArgument, ImportedBrick(context(), handed.last_handle, 1 << 30), "allocation has");
    EXPECT_FAILS(InvalidArgument, handed.imported[0].view({{1024, 1024, 8}}), "allocation ends");
    EXPECT_FAILS(InvalidArgument, BrickBatch(context(), std::array{handed.bricks[0].with_ghosts(100)}, 4),
                 "allocation ends");
  }
  EXPECT_EQ(simulator.finish().status, 0);
}

TEST_P(Ipc, APlainCudaProgramOpensTheLibrarysBrick) {
  const auto field = Field<float>::random({20, 10, 5}, 0, 99, 1);
  const IpcBrick brick(context(), field.view());
  add(context(), brick.view(), 1);
  std::string command = "sum";
  for (const char byte : brick.handle().bytes) {
    command += ' ' + std::to_string(byte);
  }
  Process simulator("cubrick-test-simulator", {});
  EXPECT_EQ(std::stod(simulator.ask(command + " 1000")),
            std::accumulate(field.values.begin(), field.values.end(), 1000.0));
}

TEST_P(Ipc, AHandleOpensInItsOwnProcess) {
  const auto field = Field<std::int16_t>::random({20, 10, 5}, 0, 99, 1);
  const Context small = budget_of(3 << 20);
  std::optional<IpcBrick> owner(std::in_place, small, field.view());
  EXPECT_THROW(IpcBrick(small, field.view()), OverBudget);
  const cudaIpcMemHandle_t handle = owner->handle();
  std::optional<ImportedBrick> imported(std::in_place, context(), handle);
  owner.reset();
  EXPECT_EQ(Field<std::int16_t>::read(context(), imported->view(field.view().info)).values, field.values);
  imported.reset();
  EXPECT_EQ(small.memory_use().current, 0);
  EXPECT_FAILS(InvalidArgument, ImportedBrick(context(), handle), "must not have freed it");
}

TEST_P(Ipc, SoDoesOneThatTheProgramMadeItself) {
  std::vector<std::shared_ptr<void>> allocations;
  for (const std::size_t bytes : {1000, 70'000, 1000, 5 << 20, 1'500'000}) {
    void* memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    allocations.emplace_back(memory, cudaFree);
  }
  allocations.erase(allocations.begin());
  for (const std::shared_ptr<void>& allocation : allocations) {
    cudaIpcMemHandle_t handle;
    ASSERT_EQ(cudaIpcGetMemHandle(&handle, allocation.get()), cudaSuccess);
    EXPECT_EQ(ImportedBrick(context(), handle, 12).view({{1, 1, 1}}).data,
              static_cast<std::byte*>(allocation.get()) + 12);
    EXPECT_EQ(cudaMemset(allocation.get(), 0, 1000), cudaSuccess);
  }
  EXPECT_FAILS(InvalidArgument, ImportedBrick(context(), IpcHandle{}), "cannot open an IPC handle");
}

ON_DEVICES(Ipc, "cuda");

} // namespace
} // namespace cubrick::test
