#include "volume/copier.hpp"

#include "core/byte_size.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"
#include "volume/copy.hpp"

#include <algorithm>

// NOLINTBEGIN(misc-no-recursion): each step makes a view dense or brings it to the host
namespace cubrick {
namespace {

/// The layers of a dense volume that a piece of its bytes holds.
Range layers_in(const VolumeInfo& info, std::size_t offset, std::span<std::byte> piece) {
  return {static_cast<std::int64_t>(offset) / layer_bytes(info), std::ssize(piece) / layer_bytes(info)};
}

} // namespace

template <class Work> void Copier::on(Device device, Work work) {
  if (device == context_.device()) {
    work(context_);
  } else if (!device.is_cuda()) {
    context_.synchronize();
    work(context_.host());
  } else {
    const Context& other = other_gpus_.try_emplace(device.ordinal, device).first->second;
    context_.synchronize();
    work(other);
    other.synchronize();
  }
}

template <class Pass> void Copier::through_dense_runs(const VolumeView& strided, Pass pass) {
  on(strided.device, [&](const Context& local) {
    const std::int64_t layer = layer_bytes(strided.info);
    const auto room = static_cast<std::int64_t>(std::min(64 * kMiB, local.budget_left() / 2));
    const ChunkPlan runs(strided.info.size.z, std::max<std::int64_t>(room / layer, 1));
    Buffer<std::byte> dense(local, runs[0].count * layer);
    for (std::int64_t run = 0; run < runs.count(); ++run) {
      pass(runs[run], dense_layers(strided.info, runs[run], dense.data(), strided.device));
    }
    context_.synchronize();
  });
}

void Copier::upload(const MutableVolumeView& target, const VolumeSource::Fill& fill) {
  on(target.device, [&](const Context& local) {
    local.backend().upload(target.data, target.info.bytes(), layer_bytes(target.info),
                           [&](std::size_t offset, std::span<std::byte> piece) {
                             checkpoint_();
                             const Range layers = layers_in(target.info, offset, piece);
                             fill(layers.first, dense_layers(target.info, layers, piece.data(), Device::cpu()));
                           });
  });
}

void Copier::download(const VolumeView& source, const VolumeSink::Drain& drain) {
  on(source.device, [&](const Context& local) {
    local.backend().download(source.data, source.info.bytes(), layer_bytes(source.info),
                             [&](std::size_t offset, std::span<std::byte> piece) {
                               checkpoint_();
                               const Range layers = layers_in(source.info, offset, piece);
                               drain(layers.first, dense_layers(source.info, layers, piece.data(), Device::cpu()));
                             });
  });
}

void Copier::copy(const VolumeView& source, const MutableVolumeView& target) {
  const bool from_gpu = source.device.is_cuda();
  const bool to_gpu = target.device.is_cuda();
  if (source.dense() && target.dense()) {
    const bool target_drives = !from_gpu || (to_gpu && target.device == context_.device());
    on(target_drives ? target.device : source.device,
       [&](const Context& local) { local.backend().queue_copy(target.data, source.data, source.info.bytes()); });
  } else if (source.device == target.device) {
    on(source.device, [&](const Context& local) { copy_whole(local, source, target); });
  } else if (from_gpu && !source.dense()) {
    through_dense_runs(source, [&](const Range& run, const MutableVolumeView& dense) {
      copy(layers_of(source, run), dense);
      copy(dense, layers_of(target, run));
    });
  } else if (to_gpu && !target.dense()) {
    through_dense_runs(target, [&](const Range& run, const MutableVolumeView& dense) {
      copy(layers_of(source, run), dense);
      copy(dense, layers_of(target, run));
    });
  } else if (to_gpu) {
    upload(target, [&](std::int64_t first, const MutableVolumeView& piece) {
      copy_whole(context_.host(), layers_of(source, {first, piece.info.size.z}), piece);
    });
  } else {
    download(source, [&](std::int64_t first, const VolumeView& piece) {
      copy_whole(context_.host(), piece, layers_of(target, {first, piece.info.size.z}));
    });
  }
}

void Copier::read(const VolumeSource& source, std::int64_t first_layer, const MutableVolumeView& target) {
  if (source.memory() != nullptr) {
    copy(layers_of(*source.memory(), {first_layer, target.info.size.z}), target);
  } else if (target.dense() && is_resident(target, target.device)) {
    upload(target, [&](std::int64_t first, MutableVolumeView piece) {
      piece.info = layers_of(source.info(), {first_layer + first, piece.info.size.z});
      source.fill()(first_layer + first, piece);
    });
  } else {
    through_dense_runs(target, [&](const Range& run, const MutableVolumeView& dense) {
      read(source, first_layer + run.first, dense);
      copy(dense, layers_of(target, run));
    });
  }
}

void Copier::write(const VolumeView& layers, const VolumeSink& sink, std::int64_t first_layer) {
  if (const std::optional<MutableVolumeView>& memory = sink.memory()) {
    copy(layers, layers_of(*memory, {first_layer, layers.info.size.z}));
  } else {
    download(layers, [&](std::int64_t first, const VolumeView& piece) { sink.drain()(first_layer + first, piece); });
  }
}

} // namespace cubrick
// NOLINTEND(misc-no-recursion)
