#pragma once

#include <cubrick/geometry.hpp>

#include <span>
#include <vector>

// The arithmetic of ranks' boxes. An empty one is Box{}.
namespace cubrick::mpi {

/// The slabs differ by at most one layer.
Box slab_of(const Index3& size, int rank, int ranks);

/// Throws InvalidArgument if this rank's box overlaps another, or they leave a hole. All lie within the volume.
void require_tiling(std::span<const Box> boxes, int rank, const Index3& size);

/// What jobs read for a box.
Box reach_of(const Box& box, const Index3& size);

/// Cuts a box into a core that reaches no other box, and up to six rims around that. A slab's come in the order of z.
std::vector<Box> core_and_rims(const Box& box, const Index3& size);

/// What a box with `width` more on each side holds of the volume.
Box padded_within(const Box& box, std::int64_t width, const Index3& size);

} // namespace cubrick::mpi
