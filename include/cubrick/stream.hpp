#pragma once

#include <cubrick/chunks.hpp>
#include <cubrick/context.hpp>
#include <cubrick/source.hpp>

// The streaming pipeline: your own function over a volume of any size, within a context's budget.
namespace cubrick {

/// Where a job's results go: nowhere, to memory, or to a function.
class VolumeSink {
public:
  /// Takes a dense host view of the layers from `first_layer` on, valid until it returns. Calls come
  /// one at a time, maybe from another thread, and in order of z.
  using Drain = std::function<void(std::int64_t first_layer, const VolumeView& layers)>;

  /// For a job that makes no volume.
  VolumeSink() = default;
  /// Memory on any device, of the source's size and of any type. It may be the source's very view, but
  /// must not overlap it otherwise.
  VolumeSink(const MutableVolumeView& memory) : memory_(memory), type_(memory.info.type) {}
  VolumeSink(VoxelType type, Drain drain) : type_(type), drain_(std::move(drain)) {}

  /// Nothing if the job makes no volume.
  [[nodiscard]] std::optional<VoxelType> type() const { return type_; }
  [[nodiscard]] const std::optional<MutableVolumeView>& memory() const { return memory_; }
  [[nodiscard]] const Drain& drain() const { return drain_; }

private:
  std::optional<MutableVolumeView> memory_;
  std::optional<VoxelType> type_;
  Drain drain_;
};

/// A run of whole layers on the context's device. Both views are dense and in their place in the world.
struct Chunk {
  /// Where `input` lies along the source's z.
  Range layers;
  /// The part of those that is this chunk's to compute. See ChunkPlan::owned.
  Range owned;
  VolumeView input;
  /// Uninitialised room for the results of the owned layers. Its data is null if there is no sink.
  MutableVolumeView output;
};

struct StreamOptions {
  /// The layers that neighbouring chunks share. A stencil of radius r needs 2 r.
  std::int64_t overlap = 0;
  /// What the plan leaves of the budget for your function to allocate: this much, plus the next for each layer.
  std::uint64_t scratch_bytes = 0;
  std::uint64_t scratch_bytes_per_layer = 0;
  /// The most layers in a chunk, or 0 to leave that to the plan.
  std::int64_t most_layers = 0;
};

/// How a streamed job went. Its stages overlap, so their times can add up to more than the whole.
struct StreamReport {
  std::int64_t chunks = 0;
  std::int64_t layers_per_chunk = 0;
  double read_seconds = 0;
  double compute_seconds = 0;
  double write_seconds = 0;
};

/// Calls `compute` on the calling thread for each chunk of `source`, in order, while other threads fetch the
/// next chunk and deliver the last. On a GPU, `compute` queues its kernels on the context's stream, with
/// that GPU current, and need not wait for them.
///
/// The first exception from any of the functions stops the job, which frees what it holds and rethrows.
/// Throws OverBudget, before reading anything, if not even the thinnest chunk fits.
StreamReport stream_chunks(const Context& context, const VolumeSource& source,
                           const std::function<void(const Chunk&)>& compute, const VolumeSink& sink = {},
                           const StreamOptions& options = {}, const Monitor& monitor = {});

} // namespace cubrick
