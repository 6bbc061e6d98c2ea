#pragma once

#include "surface/extraction.hpp"

namespace cubrick::surface {

using PieceSink = std::function<void(const MeshPiece&)>;
/// Is called on the job's thread for each slab, and says where the pieces of its part go.
using SinkForSlab = std::function<PieceSink(const Extraction&, const MeshPart&)>;

/// Streams the surface in the owned layers of a patch, across all of its source's width and height. It takes at
/// most `room` of the budget, unless the thinnest slab needs more.
SurfaceReport stream_patch(const Context& context, const Patch& patch, double level, const IsosurfaceOptions& options,
                           const SinkForSlab& sink_for, const Monitor& monitor, std::uint64_t room = UINT64_MAX);

} // namespace cubrick::surface
