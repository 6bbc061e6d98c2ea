#include "device/backend_cuda.hpp"
#include "surface/count_kernels.cuh"
#include "surface/emit_kernel.cuh"

#include <cubrick/launch.cuh>

#include <atomic>

namespace cubrick::cuda {
namespace {

using namespace surface;

/// Starts far from the small numbers and masks that earlier jobs leave in memory.
std::uint32_t next_serial() {
  static std::atomic<std::uint32_t> serial = 0x9E3779B9;
  return serial++;
}

__global__ void find_cursor(const __grid_constant__ Scratch scratch, Advance search, Cursor end,
                            std::uint64_t* mailbox) {
  const Cursor found = search.run(scratch, end);
  mailbox[0] = found.word;
  mailbox[1] = found.vertex;
  mailbox[2] = found.triangle;
}

class CudaPasses final : public Passes {
public:
  explicit CudaPasses(const Job& job)
      : job_(job), backend_(backend_of(job.context)), launch_early_(backend_),
        progress_(reinterpret_cast<Progress*>(job.scratch.schedule)),
        tile_totals_(reinterpret_cast<TileTotal*>(progress_ + 1)),
        groups_(reinterpret_cast<Group*>(tile_totals_ + job.scratch.grid.tiles())) {}

  Totals count(Mark mark) override {
    const CudaBackend::Turn turn(backend_);
    const std::uint32_t tiles = job_.scratch.grid.tiles();
    const auto [vertices, triangles, groups, has_holes] = backend_.fetch<4>([&](std::uint64_t* mailbox) {
      classify(job_, mark, progress_, serial_);
      launch_early_(count_tiles, tiles, kCountThreads, job_.scratch, progress_, tile_totals_, groups_);
      launch_early_(scan_tiles, divide_up(tiles, kScanThreads), kScanThreads, tile_totals_, job_.scratch.tiles, tiles,
                    progress_, serial_, mailbox);
      with_voxel_type(job_.volume.info.type, []<class T>(T) { // Here, the host has time to spare.
        for (const auto kernel : {emit_groups<T, false>, emit_groups<T, true>}) {
          cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, kEmitSharedPercent);
        }
      });
    });
    group_count_ = static_cast<std::uint32_t>(groups);
    return {vertices, triangles, has_holes != 0};
  }

  Cursor advance(const Advance& search, const Cursor& end) override {
    const CudaBackend::Turn turn(backend_);
    const auto [word, vertex, triangle] = backend_.fetch<3>(
        [&](std::uint64_t* mailbox) { launch(job_.context, find_cursor, {1, 1}, job_.scratch, search, end, mailbox); });
    return {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(vertex), triangle};
  }

  void emit(const MeshPart& part) override {
    const CudaBackend::Turn turn(backend_);
    with_voxel_type(job_.volume.info.type, [&]<class T>(T) {
      launch_early_(part.normals == nullptr ? emit_groups<T, false> : emit_groups<T, true>,
                    divide_up(group_count_, kEmitWarps), 32 * kEmitWarps, job_.scratch,
                    VertexPlacer<T>(job_.volume, job_.scratch.grid, job_.placement), groups_, group_count_,
                    job_.placement.mirrors, part);
    });
  }

private:
  const Job& job_;
  CudaBackend& backend_;
  EarlyLauncher launch_early_;
  std::uint32_t serial_ = next_serial();
  Progress* progress_;
  TileTotal* tile_totals_;
  Group* groups_;
  std::uint32_t group_count_ = 0;
};

} // namespace

std::unique_ptr<Passes> make_passes(const Job& job) { return std::make_unique<CudaPasses>(job); }

std::size_t schedule_bytes(const WordGrid& grid) {
  return sizeof(Progress) + grid.tiles() * (sizeof(TileTotal) + Group::kMostInTile * sizeof(Group));
}

} // namespace cubrick::cuda
