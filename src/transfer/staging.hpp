#pragma once

#include "volume/parts.hpp"

#include <cubrick/array.hpp>

#include <functional>

// Copies that pass through a bounded buffer on the context's GPU.
namespace cubrick::transfer {

/// Between a whole on the GPU and parts on the host, which are packed together for the way. Work on the GPU is only
/// queued, but the host's memory is done with on return.
void copy_host_parts(const Context& context, const Whole& whole, Direction direction, std::span<const Part> parts);

/// Copies between the bricks and `linear`, which stands for box `slab` of the array and starts with it.
using SlabCopy = std::function<void(const Whole& linear, const Box& slab)>;

/// For an array that kernels cannot reach. Only `covered`, which lies in `bounds`, passes to or from the array.
void copy_through_slabs(const Context& context, const Array& array, Direction direction, const Box& bounds,
                        std::span<const Box> covered, const SlabCopy& copy_slab);

} // namespace cubrick::transfer
