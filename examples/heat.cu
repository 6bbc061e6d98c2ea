// Heat spreads from a hot ball through boxes that the ranks own. Cubrick exchanges the simulation's ghost cells, and
// meshes its memory where it lies.
//
//   mpirun -n 4 cubrick-heat [heat.ply [auto|cpu|cuda]]

#include <cubrick/cubrick.hpp>
#include <cubrick/for_each.hpp>
#include <cubrick/mpi.hpp>

#include <iostream>

namespace {

using namespace cubrick;

constexpr Index3 kSize{72, 60, 84};
constexpr Index3 kGhosts{1, 1, 1};

/// One explicit step over a box within its ghost cells. Those outside the volume stay cold.
struct Diffuse {
  const float* before;
  float* after;
  Index3 size;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t row = size.x + 2;
    const std::int64_t layer = row * (size.y + 2);
    const std::int64_t at =
        index % size.x + 1 + (index / size.x % size.y + 1) * row + (index / size.x / size.y + 1) * layer;
    const float* cell = before + at;
    after[at] = (cell[0] + cell[-1] + cell[1] + cell[-row] + cell[row] + cell[-layer] + cell[layer]) / 7;
  }
};

/// A rank's place in a grid of boxes.
Box box_of(int rank, int ranks) {
  int grid[3]{};
  MPI_Dims_create(ranks, 3, grid);
  const Index3 place{rank / grid[0] / grid[1], rank / grid[0] % grid[1], rank % grid[0]};
  const auto corner = [&](const Index3& at) {
    return Index3{kSize.x * at.x / grid[2], kSize.y * at.y / grid[1], kSize.z * at.z / grid[0]};
  };
  return {corner(place), corner(place + Index3{1, 1, 1}) - corner(place)};
}

void simulate(int rank, int ranks, const char* output, const char* device) {
  const Context context = mpi::make_context(MPI_COMM_WORLD, device);
  const Box box = box_of(rank, ranks);
  std::vector<Volume> padded;
  mpi::together(MPI_COMM_WORLD, [&] {
    const Affine to_world = Affine::scaling({1, 1, 1}, (box.origin - kGhosts).as<double>());
    for (int copy = 0; copy < 2; ++copy) {
      fill(context, padded.emplace_back(context, VolumeInfo{box.size + kGhosts * 2, VoxelType::float32, to_world}), 0);
    }
    brush(context, {padded[0], {kGhosts, box.size}}, {{30, 28, 40}, 14}, 100);
  });
  const auto adopt = [&](const Volume& own) {
    return mpi::DistributedVolume::adopt(MPI_COMM_WORLD, context, {kSize}, box.origin,
                                         own.view().cropped({kGhosts, box.size}));
  };
  const std::array heat{adopt(padded[0]), adopt(padded[1])};

  for (int step = 1; step <= 90; ++step) {
    const MutableVolumeView before = padded[1 - step % 2].modify();
    heat.at(1 - step % 2).exchange_ghosts(before);
    const Diffuse diffuse{reinterpret_cast<float*>(before.data),
                          reinterpret_cast<float*>(padded[step % 2].modify().data), box.size};
    mpi::together(MPI_COMM_WORLD, [&] { for_each(context, product(box.size), diffuse); });
    if (step % 30 == 0) {
      const double hottest = value_range(heat.at(step % 2)).value_or(ValueRange{}).max;
      const SurfaceReport mesh = write_isosurface(heat.at(step % 2), 20, output, {.normals = true});
      if (rank == 0) {
        std::cout << "step " << step << ": at most " << hottest << " degrees, and " << mesh.triangles
                  << " triangles at 20\n";
      }
    }
  }
}

} // namespace

int main(int argc, char** argv) {
  int threading = 0;
  int rank = 0;
  int ranks = 0;
  int status = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    simulate(rank, ranks, argc > 1 ? argv[1] : "heat.ply", argc > 2 ? argv[2] : "auto");
  } catch (const std::exception& error) {
    std::cerr << (rank == 0 ? error.what() + std::string("\n") : "");
    status = 1;
  }
  MPI_Finalize();
  return status;
}
