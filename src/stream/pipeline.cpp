#include "stream/pipeline.hpp"

#include "core/byte_size.hpp"
#include "volume/access.hpp"
#include "volume/monitor.hpp"

#include <algorithm>

namespace cubrick::stream {
namespace {

/// Thicker slabs gain nothing, and the first one's transfer hides behind nothing.
constexpr std::int64_t kUsualSlabBytes = 64 * kMiB;
/// Slabs that need no transfer only bound the scratch, and the time between reports of progress.
constexpr std::int64_t kResidentSlabBytes = 512 * kMiB;

} // namespace

std::int64_t usual_layers(const VolumeInfo& info, const Stage& stage) {
  const std::int64_t fitting = (stage.in_place ? kResidentSlabBytes : kUsualSlabBytes) / layer_bytes(info);
  return std::max(fitting, 8 * std::min(stage.overlap, info.size.z));
}

void Outbox::await(std::future<void>& delivered) {
  if (delivered.valid()) {
    double waited = 0;
    {
      const ScopedTimer timer(waited);
      delivered.get();
    }
    report_.compute_seconds -= waited;
  }
  halt_.check();
}

std::size_t Outbox::free_slot() {
  await(delivered_[sent_ % depth_]);
  return sent_ % depth_;
}

void Outbox::send(bool last, Worker::Task deliver) {
  context_.synchronize();
  if (last && sent_ == 0) {
    Copier copier(context_, [&] { halt_.check(); });
    {
      const ScopedTimer timer(report_.write_seconds);
      deliver(copier);
    }
    report_.compute_seconds -= report_.write_seconds;
    return;
  }
  if (!writer_) {
    writer_.emplace(context_, halt_, report_.write_seconds);
  }
  delivered_[sent_++ % depth_] = writer_->submit([deliver = std::move(deliver)](Copier& copier) {
    deliver(copier);
    copier.context().synchronize();
  });
}

void Outbox::flush() {
  writer_.reset();
  halt_.check();
}

Pipeline::Pipeline(const Context& context, const VolumeSource& source, Stage stage)
    : context_(context), source_(source), stage_(std::move(stage)) {
  context.backend().release_staging(); // The plan counts it anew.
  const VolumeInfo& info = source.info();
  needs_.volume = info;
  needs_.overlap = stage_.overlap;
  needs_.most_layers = stage_.most_layers > 0 ? stage_.most_layers : usual_layers(info, stage_);
  needs_.carve = [this](const SlabShape& shape, Carver& carver) {
    if (!stage_.in_place) {
      buffers_[0] = carver.take(shape.layers * layer_bytes(source_.info()));
      buffers_[1] = shape.depth > 1 ? carver.take(shape.layers * layer_bytes(source_.info())) : buffers_[0];
    }
    stage_.carve(shape, carver);
  };
  const std::uint64_t staging = (stage_.in_place ? 0 : context.backend().staging_bytes(layer_bytes(info))) +
                                (stage_.result_unit == 0 ? 0 : context.backend().staging_bytes(stage_.result_unit));
  needs_.reserve = [this, staging](const SlabShape& shape) { return staging + stage_.reserve(shape); };
}

MutableVolumeView Pipeline::buffer_of(const ChunkPlan& chunks, std::int64_t index) const {
  return dense_layers(source_.info(), chunks[index], buffers_[index % 2], context_.device());
}

void Pipeline::load(Copier& copier, const ChunkPlan& chunks, std::int64_t index) const {
  const MutableVolumeView slab = buffer_of(chunks, index);
  const std::int64_t shared = index > 0 ? stage_.overlap : 0;
  if (shared > 0) {
    // Within a single buffer, no run may be longer than the distance that it moves.
    const VolumeView previous = buffer_of(chunks, index - 1);
    const std::int64_t advance = previous.info.size.z - shared;
    const ChunkPlan runs(shared, advance);
    for (std::int64_t run = 0; run < runs.count(); ++run) {
      copier.copy(layers_of(previous, {advance + runs[run].first, runs[run].count}), layers_of(slab, runs[run]));
    }
  }
  copier.read(source_, chunks[index].first + shared, layers_of(slab, {shared, slab.info.size.z - shared}));
}

StreamReport Pipeline::run(const Compute& compute, const Monitor& monitor, std::uint64_t room) {
  throw_if_stopped(monitor);
  const std::unique_ptr<detail::Backend, void (*)(detail::Backend*)> at_end(
      &context_.backend(), [](detail::Backend* backend) { backend->release_staging(); });
  const Plan plan = allocate_slabs(context_, needs_, room);
  context_.synchronize(); // Neither lanes nor the host wait for the allocation, or for work on the source.
  const ChunkPlan chunks(source_.info().size.z, plan.shape.layers, stage_.overlap);
  StreamReport report{chunks.count(), plan.shape.layers};
  Halt halt(monitor);
  Outbox outbox(context_, stage_.result_slots(plan.shape), halt, report);
  Copier copier(context_, [&] { halt.check(); });
  std::array<Marker, 2> arrived;
  std::array<std::future<void>, 2> loaded;
  std::optional<Worker> reader;
  const auto read_ahead = [&](std::int64_t index) {
    if (reader && index < chunks.count()) {
      loaded[index % 2] = reader->submit([&, index](Copier& lane) {
        load(lane, chunks, index);
        arrived[index % 2] = lane.context().backend().mark();
      });
    }
  };

  try {
    if (!stage_.in_place && plan.shape.depth > 1) {
      reader.emplace(context_, halt, report.read_seconds);
    }
    read_ahead(0);
    for (std::int64_t index = 0; index < chunks.count(); ++index) {
      read_ahead(index + 1);
      if (reader) {
        loaded[index % 2].get();
        halt.check();
        context_.backend().follow(arrived[index % 2]);
      } else if (!stage_.in_place) {
        const ScopedTimer timer(report.read_seconds);
        load(copier, chunks, index);
      }
      context_.synchronize(); // The slab may be read on any stream.
      halt.check();
      const Slab slab{stage_.in_place ? layers_of(*source_.memory(), chunks[index])
                                      : VolumeView(buffer_of(chunks, index)),
                      chunks[index], chunks.owned(index), index + 1 == chunks.count()};
      {
        const ScopedTimer timer(report.compute_seconds);
        compute(slab, outbox);
        context_.synchronize();
      }
      if (slab.last) {
        outbox.flush();
      }
      report_progress(monitor, slab.owned.end(), source_.info().size.z);
    }
  } catch (...) {
    halt.note_failure();
    settle(context_);
    halt.check();
  }
  reader.reset();
  return report;
}

} // namespace cubrick::stream
