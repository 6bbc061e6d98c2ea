#pragma once

#include "stream/pipeline.hpp"
#include "surface/extraction.hpp"

namespace cubrick::surface {

/// The voxels around its own that a part reads. Normals and holes look one back. Its last triangles use vertices of
/// the next part's first layer, whose numbers and normals depend on the layer after that.
constexpr std::int64_t kReachBelow = 1;
constexpr std::int64_t kReachAbove = 2;

/// Counts the surface of a patch slab by slab.
class SlabSurfaces {
public:
  /// Gets each slab's own part of the mesh, with its first index set, and the totals before it.
  using Visit = std::function<void(const Extraction&, const MeshPart&, const Totals& before, const stream::Slab&,
                                   stream::Outbox&)>;

  /// `results` describes the caller's own buffers, if it has any.
  SlabSurfaces(const Context& context, const Patch& patch, const Request& request, stream::Stage results = {});

  [[nodiscard]] const stream::Needs& needs() const { return pipeline_.needs(); }
  SurfaceReport run(const Visit& visit, const Monitor& monitor, std::uint64_t room = UINT64_MAX);

private:
  stream::Stage with_scratch(const VolumeSource& source, stream::Stage stage);

  const Context& context_;
  Patch patch_;
  const Request& request_;
  Scratch scratch_;
  stream::Pipeline pipeline_;
};

} // namespace cubrick::surface
