#include "device/backend_cuda.hpp"
#include "surface/count_kernels.cuh"
#include "surface/emit_kernel.cuh"

#include <atomic>

namespace cubrick::cuda {
namespace {

using namespace surface;

/// Starts far from the small numbers and masks that earlier jobs leave in memory.
std::uint32_t next_serial() {
  static std::atomic<std::uint32_t> serial = 0x9E3779B9;
  return serial++;
}

class CudaPasses final : public Passes {
public:
  explicit CudaPasses(const Job& job)
      : job_(job), turn_(backend_of(job.context)), stream_(job.context.stream()),
        memory_(job.context,
                sizeof(Progress) + job.scratch.grid.tiles() * (sizeof(TileTotal) + Group::kMostInTile * sizeof(Group))),
        progress_(reinterpret_cast<Progress*>(memory_.data())),
        tile_totals_(reinterpret_cast<TileTotal*>(progress_ + 1)),
        groups_(reinterpret_cast<Group*>(tile_totals_ + job.scratch.grid.tiles())) {}

  void classify(Mark mark) override { cuda::classify(job_, mark, progress_, serial_); }

  Totals count() override {
    const Scratch& scratch = job_.scratch;
    counted_ = backend_of(job_.context).fetch<Counted>([&](Counted* counted) {
      count_tiles<<<scratch.grid.tiles(), kCountThreads, 0, stream_>>>(scratch, progress_, tile_totals_, groups_);
      scan_tiles<<<divide_up(scratch.grid.tiles(), kScanThreads), kScanThreads, 0, stream_>>>(
          tile_totals_, scratch.tiles, scratch.grid.tiles(), progress_, serial_, counted);
      check(cudaGetLastError(), "start counting triangles on the GPU");
    });
    return counted_.totals;
  }

  void emit(Mesh& mesh) override {
    const MeshPointers pointers{reinterpret_cast<float*>(mesh.vertices.data()),
                                reinterpret_cast<float*>(mesh.normals.data()),
                                reinterpret_cast<std::uint32_t*>(mesh.triangles.data())};
    with_voxel_type(job_.volume.info.type, [&]<class T>(T) {
      const auto kernel = mesh.normals.empty() ? emit_groups<T, false> : emit_groups<T, true>;
      cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, kEmitSharedPercent);
      kernel<<<divide_up(counted_.groups, kEmitWarps), 32 * kEmitWarps, 0, stream_>>>(
          job_.scratch, VertexPlacer<T>(job_.volume, job_.scratch.grid, job_.placement), groups_, counted_.groups,
          job_.placement.mirrors, pointers);
    });
    check(cudaGetLastError(), "start writing the mesh on the GPU");
    job_.context.synchronize();
  }

private:
  const Job& job_;
  CudaBackend::Turn turn_;
  Stream stream_;
  std::uint32_t serial_ = next_serial();
  Buffer<std::byte> memory_;
  Progress* progress_;
  TileTotal* tile_totals_;
  Group* groups_;
  Counted counted_{};
};

} // namespace

std::unique_ptr<Passes> make_passes(const Job& job) { return std::make_unique<CudaPasses>(job); }

} // namespace cubrick::cuda
