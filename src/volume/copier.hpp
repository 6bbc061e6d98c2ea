#pragma once

#include <cubrick/context.hpp>
#include <cubrick/source.hpp>
#include <cubrick/stream.hpp>

#include <map>

namespace cubrick {

/// Moves layers between any devices, in pieces of bounded size. Views match in size and type and do not
/// overlap. Work on the context's own device is only queued. One thread uses it at a time.
class Copier {
public:
  /// `checkpoint` runs between the pieces that a source's or a sink's function handles, and may throw.
  Copier(Context context, std::function<void()> checkpoint)
      : context_(std::move(context)), checkpoint_(std::move(checkpoint)) {}

  [[nodiscard]] const Context& context() const { return context_; }

  void copy(const VolumeView& source, const MutableVolumeView& target);
  /// Fills `target` with the source's layers from `first_layer` on.
  void read(const VolumeSource& source, std::int64_t first_layer, const MutableVolumeView& target);
  /// Delivers dense layers on the context's device.
  void write(const VolumeView& layers, const VolumeSink& sink, std::int64_t first_layer);

private:
  /// Runs `work(context)` on a device, in order with all else that this copier does.
  template <class Work> void on(Device device, Work work);
  /// Runs `pass(range, dense)` over the layers of `strided`, with dense room for them on its device.
  template <class Pass> void through_dense_runs(const VolumeView& strided, Pass pass);
  void upload(const MutableVolumeView& target, const VolumeSource::Fill& fill);
  void download(const VolumeView& source, const VolumeSink::Drain& drain);

  Context context_;
  std::function<void()> checkpoint_;
  std::map<int, Context> other_gpus_;
};

} // namespace cubrick
