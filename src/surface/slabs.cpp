#include "surface/slabs.hpp"

namespace cubrick::surface {
namespace {

constexpr std::int64_t kOverlap = kReachBelow + kReachAbove;

} // namespace

SlabSurfaces::SlabSurfaces(const Context& context, const Patch& patch, const Request& request, stream::Stage results)
    : context_(context), patch_(patch), request_(request),
      pipeline_(context, patch.source, with_scratch(patch.source, std::move(results))) {}

stream::Stage SlabSurfaces::with_scratch(const VolumeSource& source, stream::Stage stage) {
  const VolumeInfo& info = source.info();
  const bool may_have_holes = info.type == VoxelType::float32 || info.type == VoxelType::float64;
  stage.overlap = kOverlap;
  stage.in_place = is_resident(source, context_.device());
  stage.most_layers =
      std::min(stream::usual_layers(info, stage), WordGrid::most_layers(info.size, request_.options.close));
  stage.most_layers = std::max(stage.most_layers, kOverlap + 1);
  stage.carve = [=, this, results = stage.carve](const stream::SlabShape& shape, Carver& carver) {
    const WordGrid grid = WordGrid::around({info.size.x, info.size.y, shape.layers}, request_.options.close);
    scratch_ = carve_scratch(carver, grid, context_.device(), may_have_holes);
    results(shape, carver);
  };
  return stage;
}

SurfaceReport SlabSurfaces::run(const Visit& visit, const Monitor& monitor, std::uint64_t room) {
  Totals totals;
  const auto count_slab = [&](const stream::Slab& slab, stream::Outbox& outbox) {
    const Range own = patch_.own_among(slab.owned);
    if (!request_.has_cells || own.count == 0) { // A damaged file must still be found out.
      return;
    }
    const Extraction extraction(context_, request_, slab.view, slab.layers.first, scratch_);
    MeshPart part = extraction.part_in({own.first - slab.layers.first, own.count});
    part.first_index = static_cast<std::uint32_t>(totals.vertices);
    require_indexable(totals.vertices + part.vertex_count(), false);
    visit(extraction, part, totals, slab, outbox);
    totals.vertices += part.vertex_count();
    totals.triangles += part.triangle_count();
  };
  const StreamReport stream = pipeline_.run(count_slab, monitor, room);
  return {totals.vertices, totals.triangles, stream};
}

} // namespace cubrick::surface
