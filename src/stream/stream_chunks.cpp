#include <cubrick/stream.hpp>

#include "core/fail.hpp"
#include "stream/pipeline.hpp"
#include "volume/access.hpp"

namespace cubrick {
namespace {

void validate(const VolumeSource& source, const VolumeSink& sink, const StreamOptions& options) {
  constexpr std::uint64_t most_scratch = std::uint64_t{1} << 62;
  validate(source);
  if (options.overlap < 0 || options.most_layers < 0 ||
      (options.most_layers > 0 && options.most_layers < source.info().size.z &&
       options.most_layers <= options.overlap)) {
    fail<InvalidArgument>("cannot stream chunks of at most {} layers that overlap by {}: a chunk must be thicker than "
                          "the overlap, and neither negative",
                          options.most_layers, options.overlap);
  }
  if (options.scratch_bytes > most_scratch || options.scratch_bytes_per_layer > most_scratch / source.info().size.z) {
    fail<InvalidArgument>("cannot stream with that much scratch: no device has it");
  }
  const std::optional<MutableVolumeView>& target = sink.memory();
  if (!target) {
    if (sink.type() && !sink.drain()) {
      fail<InvalidArgument>("cannot stream to a sink whose function is empty");
    }
    return;
  }
  cubrick::validate(*target);
  if (target->info.size != source.info().size) {
    fail<InvalidArgument>("cannot stream to a volume whose size differs from the source's");
  }
  if (may_overlap(source, *target) &&
      (source.memory()->data != target->data || source.memory()->strides != target->strides)) {
    fail<InvalidArgument>("cannot stream to memory that overlaps the source: use the same view, or other memory");
  }
}

bool is_dense_on(const VolumeSource& volume, Device device) {
  return is_resident(volume, device) && volume.memory()->dense();
}

} // namespace

StreamReport stream_chunks(const Context& context, const VolumeSource& source,
                           const std::function<void(const Chunk&)>& compute, const VolumeSink& sink,
                           const StreamOptions& options, const Monitor& monitor) {
  using namespace stream;
  validate(source, sink, options);
  if (!compute) {
    fail<InvalidArgument>("cannot stream with an empty function");
  }
  const std::optional<MutableVolumeView>& target = sink.memory();
  const VolumeInfo& info = source.info();
  const VolumeInfo results =
      target ? target->info : derived_from(info, info.size, sink.type().value_or(info.type), info.index_to_world);
  // Results may replace the source once they are buffered, since each layer is read before it is written.
  const bool replaces_source = target && may_overlap(source, *target);
  const bool buffers_results = sink.type() && (!target || replaces_source || !is_dense_on(*target, context.device()));

  std::array<std::byte*, 2> slots{};
  Stage stage{options.overlap, options.most_layers, !replaces_source && is_dense_on(source, context.device())};
  stage.reserve = [&](const SlabShape& shape) {
    return options.scratch_bytes + shape.layers * options.scratch_bytes_per_layer;
  };
  if (buffers_results) {
    stage.result_unit = layer_bytes(results);
    stage.carve = [&](const SlabShape& shape, Carver& carver) {
      for (int slot = 0; slot < shape.depth; ++slot) {
        slots.at(slot) = carver.take(shape.layers * layer_bytes(results));
      }
    };
  }

  const auto run_chunk = [&](const Slab& slab, Outbox& outbox) {
    std::byte* slot = buffers_results ? slots.at(outbox.free_slot()) : nullptr;
    const MutableVolumeView output = target && !buffers_results
                                         ? layers_of(*target, slab.owned)
                                         : dense_layers(results, slab.owned, slot, context.device());
    context.backend().run_current([&] { compute({slab.layers, slab.owned, slab.view, output}); });
    if (buffers_results) {
      outbox.send(slab.last,
                  [&sink, output, first = slab.owned.first](Copier& copier) { copier.write(output, sink, first); });
    }
  };
  return Pipeline(context, source, stage).run(run_chunk, monitor);
}

} // namespace cubrick
