#pragma once

#include "memory/carver.hpp"

#include <cubrick/buffer.hpp>
#include <cubrick/view.hpp>

#include <functional>

namespace cubrick::stream {

struct SlabShape {
  std::int64_t layers = 0;
  /// How many slabs are in memory: two, so that the stages overlap, or one, which takes least.
  int depth = 1;
  /// The bytes that the plan may take. A job can size buffers that suit any size from it.
  std::uint64_t room = 0;
};

/// What a job over slabs needs. Neither function may ask for less as the shape grows.
struct Needs {
  VolumeInfo volume;
  std::int64_t overlap = 0;
  /// The most layers that are of any use.
  std::int64_t most_layers = 0;
  /// Takes the job's arrays.
  std::function<void(const SlabShape&, Carver&)> carve;
  /// What the job allocates by itself as it runs.
  std::function<std::uint64_t(const SlabShape&)> reserve;

  [[nodiscard]] SlabShape thinnest() const;
  [[nodiscard]] std::uint64_t bytes(const SlabShape& shape) const;
};

/// The thickest slabs that fit `room`, or the thinnest if none does.
SlabShape plan_slabs(const Needs& needs, std::uint64_t room);

struct Plan {
  SlabShape shape;
  Buffer<std::byte> memory;
};

/// Throws OverBudget, naming the smallest budget that would do, unless the thinnest slab fits beside
/// `besides` more bytes. `what` says what they are for.
void require_budget(const Context& context, const Needs& needs, std::uint64_t besides = 0, std::string_view what = "");

/// Plans within `room` and the budget, allocates all at once, and carves. Where the device has less than
/// the budget promised, it plans again with half.
Plan allocate_slabs(const Context& context, const Needs& needs, std::uint64_t room);

} // namespace cubrick::stream
