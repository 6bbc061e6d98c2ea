// Transfers between the host and a GPU, beside cudaMemcpy.

#include "core/byte_size.hpp"
#include "device/primary_context.hpp"
#include "harness.hpp"
#include "inputs.hpp"

#include <fmt/core.h>

#include <cmath>

namespace cubrick::bench {
namespace {

enum class Memory : std::uint8_t { pageable, pinned };

/// A host volume whose pages exist.
class HostVolume {
public:
  HostVolume(Device gpu, Memory memory, const VolumeInfo& info) {
    const cuda::DeviceScope scope(gpu.ordinal);
    if (memory == Memory::pinned) {
      void* pinned = nullptr;
      cuda::check(cudaMallocHost(&pinned, info.bytes()), "pin host memory");
      bytes_ = cuda::own(gpu.ordinal, pinned, cudaFreeHost);
    } else {
      bytes_.reset(std::malloc(info.bytes()), std::free);
    }
    view = {info, static_cast<std::byte*>(bytes_.get()), info.dense_strides(), Device::cpu()};
    std::fill_n(view.data, info.bytes(), std::byte{1});
  }

  MutableVolumeView view;

private:
  std::shared_ptr<void> bytes_;
};

VolumeInfo volume_of(std::uint64_t bytes) {
  const std::int64_t side = bytes < 16 * kMiB ? 16 : 1024;
  return {{side, side, static_cast<std::int64_t>(bytes) / 4 / side / side}, VoxelType::float32};
}

/// Until the bytes have arrived: an upload from pageable memory returns before that.
double cuda_memcpy_seconds(Device gpu, const VolumeView& source, const MutableVolumeView& target) {
  const cuda::DeviceScope scope(gpu.ordinal);
  const cudaMemcpyKind kind = target.device.is_cuda() ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  return median_seconds([&] {
    cuda::check(cudaMemcpy(target.data, source.data, source.info.bytes(), kind), "copy");
    cuda::check(target.device.is_cuda() ? cudaStreamSynchronize(nullptr) : cudaSuccess, "copy");
  });
}

std::string rate(const VolumeInfo& info, double seconds) {
  return fmt::format("{:.1f} GB/s", static_cast<double>(info.bytes()) / seconds / 1e9);
}

void add_copy(Device gpu, bool upward, std::uint64_t bytes, double least_speedup) {
  std::string size = readable_size(bytes);
  size.erase(size.find('.'), 3);
  add_benchmark(fmt::format("cuda/{}/{}", upward ? "upload" : "download", size), [=] {
    const Context context(gpu);
    const HostVolume host(gpu, Memory::pageable, volume_of(bytes));
    Volume resident(context, host.view);
    const MutableVolumeView source = upward ? host.view : resident.modify();
    const MutableVolumeView target = upward ? resident.modify() : host.view;
    const cuda::DeviceScope scope(gpu.ordinal); // As in any thread that calls cudaMemcpy.
    double theirs = INFINITY;
    double ours = INFINITY;
    for (int round = 0; round < (bytes < kGiB ? 5 : 1); ++round) { // Short times drift, so the two take turns.
      theirs = std::min(theirs, cuda_memcpy_seconds(gpu, source, target));
      ours = std::min(ours, median_seconds([&] { copy(context, source, target); }));
    }
    return Result{ours, fmt::format("{}, {:.1f} us, {}", rate(source.info, ours), 1e6 * ours,
                                    against_least(theirs / ours, "x cudaMemcpy", least_speedup))};
  });
}

void add_pinned_pipeline(Device gpu) {
  add_benchmark("cuda/stream/pinned/2GiB", [=] {
    const HostVolume host(gpu, Memory::pinned, volume_of(2 * kGiB));
    const double link = cuda_memcpy_seconds(gpu, host.view, Volume(Context(gpu), host.view.info).modify());
    const Context context(gpu, Budget{512 * kMiB});
    const auto read_chunk = [&](const Chunk& chunk) { std::ignore = value_range(context, chunk.input); };
    const double ours = median_seconds(
        [&] { stream_chunks(context, host.view, read_chunk, {}, {.overlap = 2, .scratch_bytes = kMiB}); });
    return Result{
        ours, fmt::format("{}, {}", rate(host.view.info, ours), against_least(100 * link / ours, "% of the link", 90))};
  });
}

/// The gyroid's mesh does not fit the budget, so it goes back to the host.
void add_streamed_surface(Device gpu, Memory memory, Shape shape) {
  add_benchmark(fmt::format("cuda/stream/{}/{}/4GiB", memory == Memory::pinned ? "pinned" : "pageable",
                            shape == Shape::sphere ? "sphere" : "gyroid"),
                [=] {
                  const Context roomy(gpu);
                  Volume resident = generate(roomy, shape, {1024, 1024, 1024}, VoxelType::float32);
                  const HostVolume host(gpu, memory, resident.info());
                  copy(roomy, resident.view(), host.view);
                  const double upload =
                      median_seconds([&, target = resident.modify()] { copy(roomy, host.view, target); });
                  const Context context(gpu, Budget{512 * kMiB});
                  const double ours = median_seconds([&] {
                    if (shape == Shape::sphere) {
                      std::ignore = isosurface(context, host.view, level_of(shape));
                    } else {
                      stream_isosurface(context, host.view, level_of(shape), [](const MeshPiece&) {});
                    }
                  });
                  return Result{ours, fmt::format("{}, peak {}, {}", rate(host.view.info, ours),
                                                  readable_size(context.memory_use().peak),
                                                  against_target(ours / upload, "x the upload", 1.25))};
                });
}

} // namespace

void add_transfer_benchmarks(Device gpu) {
  for (const bool upward : {true, false}) {
    for (std::uint64_t bytes = 4 * kKiB; bytes <= 64 * kMiB; bytes *= 4) {
      add_copy(gpu, upward, bytes, 1);
    }
    add_copy(gpu, upward, kGiB, upward ? 4 : 2);
  }
  add_pinned_pipeline(gpu);
  add_streamed_surface(gpu, Memory::pageable, Shape::sphere);
  add_streamed_surface(gpu, Memory::pageable, Shape::gyroid);
  add_streamed_surface(gpu, Memory::pinned, Shape::sphere);
}

} // namespace cubrick::bench
