// A simulator that knows nothing of Cubrick. Its 70x45x33 floats lie in bricks of up to 32^3 with one ghost cell,
// several to an allocation. Voxel (x, y, z) holds x + 100 y + 10000 z + step, and each ghost cell -1.
//
// It answers each line of its input with one:
//   bricks            for each brick: handle, offset, origin, size and ghost width
//   step              "done", once the next step is computed
//   sum HANDLE COUNT  the sum of that many floats behind another program's handle

#include <cuda_runtime.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace {

struct Brick {
  char* allocation;
  std::size_t offset;
  int3 origin;
  int3 size;
};

void require(cudaError_t status) {
  if (status != cudaSuccess) {
    std::cerr << cudaGetErrorString(status) << '\n';
    std::exit(1);
  }
}

__global__ void compute(Brick brick, int step) {
  const int x = static_cast<int>(threadIdx.x) - 1;
  const int y = static_cast<int>(blockIdx.x) - 1;
  const int z = static_cast<int>(blockIdx.y) - 1;
  const bool is_ghost = x < 0 || y < 0 || z < 0 || x == brick.size.x || y == brick.size.y || z == brick.size.z;
  const int value = brick.origin.x + x + 100 * (brick.origin.y + y) + 10000 * (brick.origin.z + z) + step;
  auto* cells = reinterpret_cast<float*>(brick.allocation + brick.offset);
  cells[threadIdx.x + blockDim.x * (blockIdx.x + gridDim.x * blockIdx.y)] = is_ghost ? -1 : static_cast<float>(value);
}

std::vector<Brick> allocate_bricks() {
  constexpr std::size_t room = 160'004;
  std::vector<Brick> bricks;
  for (int row = 0; row < 4; ++row) {
    char* allocation = nullptr;
    require(cudaMalloc(&allocation, 3 * room));
    for (int column = 0; column < 3; ++column) {
      const int3 origin{32 * column, 32 * (row % 2), 32 * (row / 2)};
      const int3 size{std::min(32, 70 - origin.x), std::min(32, 45 - origin.y), std::min(32, 33 - origin.z)};
      bricks.push_back({allocation, column * room, origin, size});
    }
  }
  return bricks;
}

void describe(const Brick& brick) {
  cudaIpcMemHandle_t handle;
  require(cudaIpcGetMemHandle(&handle, brick.allocation));
  for (const char byte : handle.reserved) {
    std::cout << static_cast<int>(byte) << ' ';
  }
  std::cout << brick.offset << ' ' << brick.origin.x << ' ' << brick.origin.y << ' ' << brick.origin.z << ' '
            << brick.size.x << ' ' << brick.size.y << ' ' << brick.size.z << " 1 ";
}

double sum_of_foreign_brick() {
  cudaIpcMemHandle_t handle;
  for (char& byte : handle.reserved) {
    int number = 0;
    std::cin >> number;
    byte = static_cast<char>(number);
  }
  std::size_t count = 0;
  std::cin >> count;
  std::vector<float> values(count);
  void* mapped = nullptr;
  require(cudaIpcOpenMemHandle(&mapped, handle, cudaIpcMemLazyEnablePeerAccess));
  require(cudaMemcpy(values.data(), mapped, count * sizeof(float), cudaMemcpyDeviceToHost));
  require(cudaIpcCloseMemHandle(mapped));
  return std::accumulate(values.begin(), values.end(), 0.0);
}

} // namespace

int main() {
  const std::vector<Brick> bricks = allocate_bricks();
  int step = 0;
  for (std::string command; std::cin >> command; std::cout << '\n' << std::flush) {
    if (command == "bricks") {
      std::ranges::for_each(bricks, describe);
    } else if (command == "step") {
      ++step;
      for (const Brick& brick : bricks) {
        compute<<<dim3(brick.size.y + 2, brick.size.z + 2), brick.size.x + 2>>>(brick, step);
      }
      require(cudaDeviceSynchronize());
      std::cout << "done";
    } else {
      std::cout << std::setprecision(17) << sum_of_foreign_brick();
    }
  }
}
