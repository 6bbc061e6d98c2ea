#pragma once

#include "device/backend.hpp"
#include "stream/plan.hpp"
#include "stream/worker.hpp"

#include <array>

namespace cubrick::stream {

struct Slab {
  /// On the context's device, aligned, and dense unless it is the source's own memory.
  VolumeView view;
  Range layers;
  Range owned;
  bool last = false;
};

/// Hands results to a thread that delivers them, in up to two slots that take turns.
class Outbox {
public:
  Outbox(const Context& context, int depth, Halt& halt, StreamReport& report)
      : context_(context), depth_(depth), halt_(halt), report_(report) {}

  /// Waits until the next slot has been delivered, and returns its number.
  std::size_t free_slot();
  /// Waits for the context's work and has the slot delivered. A job's only result needs no thread.
  void send(bool last, Worker::Task deliver);
  void flush();

private:
  void await(std::future<void>& delivered);

  const Context& context_;
  std::size_t depth_;
  Halt& halt_;
  StreamReport& report_;
  std::size_t sent_ = 0;
  std::array<std::future<void>, 2> delivered_;
  std::optional<Worker> writer_;
};

/// A job's own part in a Pipeline.
struct Stage {
  std::int64_t overlap = 0;
  /// Zero for what suits the source.
  std::int64_t most_layers = 0;
  /// Whether slabs are views of the source. It must then be resident.
  bool in_place = false;
  /// The most bytes of results that must stay together on their way to the host, or 0 if none goes there.
  std::uint64_t result_unit = 0;
  /// How many slots the Outbox has.
  std::function<int(const SlabShape&)> result_slots = [](const SlabShape& shape) { return shape.depth; };
  std::function<void(const SlabShape&, Carver&)> carve = [](const SlabShape&, Carver&) {};
  std::function<std::uint64_t(const SlabShape&)> reserve = [](const SlabShape&) { return 0; };
};

/// The thickest slabs that are worth having.
std::int64_t usual_layers(const VolumeInfo& info, const Stage& stage);

/// Brings a source to a device slab by slab. Each layer is read once; the overlap is copied on the device.
class Pipeline {
public:
  using Compute = std::function<void(const Slab&, Outbox&)>;

  Pipeline(const Context& context, const VolumeSource& source, Stage stage);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() = default;

  [[nodiscard]] const Needs& needs() const { return needs_; }
  /// Plans within `room`, calls `compute` for each slab in order, and frees all.
  StreamReport run(const Compute& compute, const Monitor& monitor, std::uint64_t room = UINT64_MAX);

private:
  [[nodiscard]] MutableVolumeView buffer_of(const ChunkPlan& chunks, std::int64_t index) const;
  void load(Copier& copier, const ChunkPlan& chunks, std::int64_t index) const;

  const Context& context_;
  const VolumeSource& source_;
  Stage stage_;
  Needs needs_;
  std::array<std::byte*, 2> buffers_{};
};

} // namespace cubrick::stream
