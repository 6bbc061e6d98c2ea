// Bricks into a 3D array, beside a plain copy of the same bytes and one cudaMemcpy3DAsync for each brick.

#include "device/primary_context.hpp"
#include "harness.hpp"
#include "inputs.hpp"
#include "transfer/cuda.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace cubrick::bench {
namespace {

constexpr std::int64_t kEdge = 1024;
constexpr Index3 kSize{kEdge, kEdge, kEdge};

/// A uint8 volume as bricks that follow each other in memory.
struct Tiling {
  Volume memory;
  std::vector<MutableBrick> bricks;

  Tiling(const Context& context, std::int64_t edge, std::int64_t ghosts)
      : memory(context, VolumeInfo{Index3{1, 1, 1} * (kEdge / edge * (edge + 2 * ghosts)), VoxelType::uint8}) {
    fill(context, memory, 1);
    std::byte* next = memory.modify().data; // NOLINT(misc-const-correctness): the bricks write through it
    const std::int64_t count = kEdge / edge;
    for (std::int64_t index = 0; index < count * count * count; ++index) {
      const Box box{Index3{index % count, index / count % count, index / count / count} * edge, {edge, edge, edge}};
      bricks.push_back(MutableBrick{next, context.device(), box}.with_ghosts(ghosts));
      next += product(box.size + Index3{2, 2, 2} * ghosts);
    }
  }
};

double over_plain_copy(double seconds, Device gpu) { return seconds * copy_rate(gpu) / (2.0 * product(kSize)); }

Result into_array(Device gpu, std::int64_t edge, std::int64_t ghosts) {
  const Context context(gpu);
  const Tiling tiling(context, edge, ghosts);
  Array array(context, kSize, VoxelType::uint8);
  const BrickBatch batch(context, tiling.bricks, 1);
  const double seconds = median_seconds([&] { batch.copy_to(array); });
  const double first_time = median_seconds([&] { BrickBatch(context, tiling.bricks, 1).copy_to(array); });
  const double back = median_seconds([&] { batch.copy_from(array); });
  std::string notes = fmt::format("{}; with preparing {:.3g}x; back {:.3g}x",
                                  against_target(over_plain_copy(seconds, gpu), "x copy", ghosts == 0 ? 1.3 : 2),
                                  over_plain_copy(first_time, gpu), over_plain_copy(back, gpu));
  if (edge == 64 && ghosts == 0) {
    const double one_by_one = median_seconds([&] {
      for (const MutableBrick& brick : tiling.bricks) {
        const Part part{static_cast<std::byte*>(brick.data), {1, edge, edge * edge}, brick.box};
        cuda::copy_array_part(context, array, Direction::into_whole, part);
      }
      context.synchronize();
    });
    notes += "; " + against_least(one_by_one / seconds, "x cudaMemcpy3DAsync", 25);
  }
  return {seconds, notes};
}

template <class Target> Result timed_copy(const Context& context, const Tiling& tiling, Target&& target) {
  const BrickBatch batch(context, tiling.bricks, 1);
  const double seconds = median_seconds([&] { batch.copy_to(target); });
  return {seconds, fmt::format("{:.3g}x copy, {:.3g} GB/s", over_plain_copy(seconds, context.device()),
                               1e-9 * product(kSize) / seconds)};
}

Result into_array_without_flag(Device gpu) {
  const Context context(gpu);
  const cuda::DeviceScope scope(gpu.ordinal);
  const cudaChannelFormatDesc format{8, 0, 0, 0, cudaChannelFormatKindUnsigned};
  cudaArray* plain = nullptr;
  cuda::check(cudaMalloc3DArray(&plain, &format, {kEdge, kEdge, kEdge}), "allocate an array");
  const std::shared_ptr<cudaArray> owner = cuda::own(gpu.ordinal, plain, cudaFreeArray);
  return timed_copy(context, Tiling(context, 64, 0), Array::borrow(context, plain));
}

Result follow_one_brick(Device gpu) {
  const Context context(gpu);
  const std::string name = fmt::format("bench-{}", getpid());
  Publisher publisher(context, name, Tiling(context, kEdge, 0).memory.view());
  const LiveReader reader(name);
  Texture texture(context, reader.info());
  const double all = median_seconds([&] { Texture(context, reader.info()).update(reader.lease()); });
  const double seconds = median_of([&] {
    Edit edit = publisher.edit();
    add(context, {edit, {{64, 64, 64}, {64, 64, 64}}}, 1);
    edit.commit();
    const Lease lease = reader.lease();
    return seconds_of([&] { texture.update(lease); });
  });
  return {seconds, fmt::format("one brick; a new texture with all takes {:.3f} ms", 1e3 * all)};
}

} // namespace

void add_array_benchmarks(Device gpu) {
  for (const std::int64_t ghosts : {0, 1}) {
    for (const std::int64_t edge : {32, 64, 128, 256}) {
      add_benchmark(fmt::format("cuda/bricks/array/{}{}", edge, ghosts > 0 ? "/ghost" : ""),
                    [=] { return into_array(gpu, edge, ghosts); });
    }
  }
  add_benchmark("cuda/bricks/array/64/no-surface", [=] { return into_array_without_flag(gpu); });
  add_benchmark("cuda/bricks/array/64/from-host", [=] {
    const Context context(gpu);
    return timed_copy(context, Tiling(context.host(), 64, 0), Array(context, kSize, VoxelType::uint8));
  });
  add_benchmark("cuda/bricks/volume/64", [=] {
    const Context context(gpu);
    return timed_copy(context, Tiling(context, 64, 0), Volume(context, VolumeInfo{kSize, VoxelType::uint8}));
  });
  add_benchmark("cuda/bricks/texture", [=] { return follow_one_brick(gpu); });
}

} // namespace cubrick::bench
