#include "stream/plan.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"

#include <algorithm>

namespace cubrick::stream {
namespace {

std::uint64_t carved_bytes(const Needs& needs, const SlabShape& shape) {
  Carver measure;
  needs.carve(shape, measure);
  return measure.bytes();
}

/// The most layers that fit, or fewer than the thinnest slab's.
SlabShape thickest(const Needs& needs, int depth, std::uint64_t room) {
  std::int64_t fitting = needs.thinnest().layers - 1;
  std::int64_t too_many = std::clamp(needs.most_layers, fitting + 1, needs.volume.size.z) + 1;
  for (std::int64_t layers = too_many - 1; layers > fitting; layers = (fitting + too_many) / 2) {
    (needs.bytes({layers, depth, room}) <= room ? fitting : too_many) = layers;
  }
  return {fitting, depth, room};
}

} // namespace

SlabShape Needs::thinnest() const { return {std::min(overlap, volume.size.z - 1) + 1, 1, 0}; }

std::uint64_t Needs::bytes(const SlabShape& shape) const { return carved_bytes(*this, shape) + reserve(shape); }

SlabShape plan_slabs(const Needs& needs, std::uint64_t room) {
  const SlabShape single = thickest(needs, 1, room);
  if (single.layers < needs.thinnest().layers) {
    return needs.thinnest();
  }
  if (single.layers == needs.volume.size.z) {
    return single;
  }
  // Two slabs that are mostly overlap would repeat more work than they hide.
  const SlabShape twin = thickest(needs, 2, room);
  return twin.layers == single.layers || twin.layers > 2 * needs.overlap ? twin : single;
}

void require_budget(const Context& context, const Needs& needs, std::uint64_t besides, std::string_view what) {
  const std::uint64_t in_use = context.memory_use().current;
  const std::uint64_t smallest = in_use + besides + needs.bytes(needs.thinnest());
  if (smallest <= context.budget()) {
    return;
  }
  const Index3 size = needs.volume.size;
  const std::uint64_t unit = smallest < 100 * kMiB ? kKiB : kMiB;
  throw OverBudget(fmt::format("a budget of {} on {} is too small for {}{} layer{} of {}x{} voxels at a time{}: the "
                               "smallest that would do is {} bytes, or {}{}",
                               readable_size(context.budget()), to_string(context.device()),
                               besides > 0 ? fmt::format("{} of {} and ", what, readable_size(besides)) : "",
                               needs.thinnest().layers, needs.thinnest().layers > 1 ? "s" : "", size.x, size.y,
                               in_use > 0 ? fmt::format(", with {} in use", readable_size(in_use)) : "", smallest,
                               divide_up(smallest, unit), unit == kKiB ? "KiB" : "MiB"),
                   smallest);
}

Plan allocate_slabs(const Context& context, const Needs& needs, std::uint64_t room) {
  require_budget(context, needs);
  const std::uint64_t least = needs.bytes(needs.thinnest());
  room = std::min(room, context.budget_left());
  for (;;) {
    SlabShape shape = plan_slabs(needs, room);
    const std::uint64_t wanted = context.backend().footprint(needs.bytes(shape));
    if (const std::uint64_t real = context.backend().room_up_to(wanted); real < wanted) {
      shape = plan_slabs(needs, std::min(room, real));
    }
    try {
      Plan plan{shape, {context, carved_bytes(needs, shape)}};
      Carver carver(plan.memory.data());
      needs.carve(shape, carver);
      return plan;
    } catch (const OutOfMemory&) {
      if (needs.bytes(shape) <= least) {
        throw;
      }
      room = needs.bytes(shape) / 2;
    }
  }
}

} // namespace cubrick::stream
