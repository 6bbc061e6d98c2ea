#include "surface/extraction.hpp"

#include "core/fail.hpp"
#include "device/backend.hpp"

#include <algorithm>

namespace cubrick::surface {

std::int64_t WordGrid::most_layers(const Index3& volume_size, bool close) {
  const std::int64_t borders = close ? 2 : 0;
  return INT32_MAX / (divide_up<std::int64_t>(volume_size.x + borders, 32) * (volume_size.y + borders)) - borders;
}

WordGrid WordGrid::around(const Index3& volume_size, bool close) {
  if (volume_size.z > most_layers(volume_size, close)) {
    fail<LimitExceeded>(
        "cannot mesh layers of {}x{} voxels: the limit is 2^33 voxels a layer, with rows rounded up to 32",
        volume_size.x, volume_size.y);
  }
  WordGrid grid;
  grid.border = close ? 1 : 0;
  const auto points = [&](int axis) { return static_cast<std::int32_t>(volume_size[axis]) + 2 * grid.border; };
  grid.points = {points(0), points(1), points(2)};
  grid.row_words = divide_up(grid.points.x, 32);
  grid.layer_words = grid.row_words * grid.points.y;
  grid.words = grid.layer_words * grid.points.z;
  grid.by_row_words = Divisor(grid.row_words);
  grid.by_layer_words = Divisor(grid.layer_words);
  return grid;
}

namespace {

Transform to_transform(const Vec3<Vec3d>& columns, double scale, const Vec3d& offset) {
  const auto narrow = [](double x, double y, double z) {
    return Vec3f{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  const auto row = [&](int r) { return narrow(columns.x[r] * scale, columns.y[r] * scale, columns.z[r] * scale); };
  return {{row(0), row(1), row(2)}, narrow(offset.x, offset.y, offset.z)};
}

Placement make_placement(const Patch& patch, double level, Coordinates coordinates, const Threshold& threshold) {
  const VolumeInfo& info = patch.whole;
  const Affine matrix = coordinates == Coordinates::world ? info.index_to_world : Affine{};
  const Vec3<Vec3d> axes{matrix.column(0), matrix.column(1), matrix.column(2)};
  Placement placement;
  placement.origin = patch.origin.as<std::int32_t>();
  placement.stored_level = (level - info.intercept) / info.slope;
  placement.inside_is_low = threshold.inside_is_low;
  placement.mirrors = matrix.determinant() < 0;
  placement.position = to_transform(axes, 1, matrix.column(3));

  // Gradients transform by the inverse transpose: the cofactors over the determinant. Only the
  // direction matters, so it is scaled to stay well within float.
  const Vec3<Vec3d> cofactors{cross(axes.y, axes.z), cross(axes.z, axes.x), cross(axes.x, axes.y)};
  const double norm =
      std::sqrt(dot(cofactors.x, cofactors.x) + dot(cofactors.y, cofactors.y) + dot(cofactors.z, cofactors.z));
  placement.normal = to_transform(cofactors, (threshold.inside_is_low != placement.mirrors ? 1 : -1) / norm, {});
  return placement;
}

double finite(double level) {
  if (!std::isfinite(level)) {
    fail<InvalidArgument>("cannot mesh at level {}: the level must be finite", level);
  }
  return level;
}

} // namespace

Request::Request(const Context& context, const Patch& patch, double level, const IsosurfaceOptions& given)
    : options(given), threshold(Threshold::of(patch.whole, finite(level), given.inside)),
      placement(make_placement(patch, level, given.coordinates, threshold)),
      has_cells(given.close || std::min({patch.whole.size.x, patch.whole.size.y, patch.whole.size.z}) > 1),
      sides(context, patch.source, threshold.limit) {}

Mesh Request::allocate_mesh(const Context& context, const Totals& totals) const {
  return {{context, totals.vertices}, {context, options.normals ? totals.vertices : 0}, {context, totals.triangles}};
}

bool Request::has_room_for(const Context& context, const Totals& mesh) const {
  detail::Backend& backend = context.backend();
  const std::uint64_t wanted = (options.normals ? 2 : 1) * backend.footprint(mesh.vertices * sizeof(Vec3f)) +
                               backend.footprint(mesh.triangles * sizeof(Triangle));
  return backend.room_up_to(wanted) == wanted;
}

Scratch carve_scratch(Carver& carver, const WordGrid& grid, Device device, bool with_holes) {
  Scratch scratch{grid};
  scratch.edges = carver.take<WordEdges>(grid.padded_words());
  scratch.tiles = carver.take<Tile>(divide_up<std::size_t>(grid.padded_words(), kTileWords));
  scratch.active = carver.take<ActiveWord>(grid.words);
  scratch.inside = carver.take<std::uint32_t>(grid.padded_words());
  scratch.holes = with_holes ? carver.take<std::uint32_t>(grid.padded_words()) : nullptr;
  scratch.schedule = device.is_cuda() ? carver.take(cuda::schedule_bytes(grid)) : nullptr;
  return scratch;
}

void require_indexable(std::uint64_t vertices, bool is_whole_count) {
  if (vertices > UINT32_MAX) {
    fail<LimitExceeded>("the surface has {}{} vertices, too many for 32-bit indices: mesh the volume in parts, or "
                        "choose a level outside the noise",
                        is_whole_count ? "" : "at least ", vertices);
  }
}

Extraction::Extraction(const Context& context, const Request& request, const VolumeView& voxels,
                       std::int64_t first_layer, const Scratch& scratch)
    : job_{context, voxels, request.threshold, request.placement, scratch, request.sides.from_layer(first_layer)} {
  job_.placement.origin.z += static_cast<std::int32_t>(first_layer);
  job_.scratch.grid = WordGrid::around(voxels.info.size, request.options.close);
  job_.scratch.holes = nullptr; // Most volumes have no hole, so they do not pay for a second bit array.
  passes_ = context.device().is_cuda() ? cuda::make_passes(job_) : cpu::make_passes(job_);
  totals_ = passes_->count(Mark::inside);
  if (totals_.has_holes) {
    holes_ = Buffer<std::uint32_t>(context, scratch.holes == nullptr ? job_.scratch.grid.padded_words() : 0);
    job_.scratch.holes = scratch.holes == nullptr ? holes_.data() : scratch.holes;
    totals_ = passes_->count(Mark::holes);
  }
}

Cursor Extraction::end() const {
  require_indexable(totals_.vertices, false);
  return {job_.scratch.grid.words, static_cast<std::uint32_t>(totals_.vertices), totals_.triangles};
}

Cursor Extraction::cursor_before(std::int64_t layer) const {
  const WordGrid& grid = job_.scratch.grid;
  if (layer == 0 || layer == job_.volume.info.size.z) { // A border goes with the layer next to it.
    return layer == 0 ? Cursor{} : end();
  }
  return passes_->advance({{}, static_cast<std::uint32_t>(layer + grid.border) * grid.layer_words, {}}, end());
}

MeshPart Extraction::part_in(const Range& layers) const {
  return {cursor_before(layers.first), cursor_before(layers.end())};
}

MeshPart Extraction::front_of(const MeshPart& part, const Capacity& capacity) const {
  return {part.begin,
          capacity.holds(part.begin, part.end) ? part.end
                                               : passes_->advance({part.begin, part.end.word, capacity}, end()),
          part.first_index};
}

void Extraction::emit(const MeshPart& part) const {
  if (part.vertex_count() + part.triangle_count() > 0) {
    passes_->emit(part);
  }
}

MeshPart placed_in(Mesh& mesh, const Totals& before, MeshPart part) {
  part.vertices = mesh.vertices.data() + before.vertices;
  part.normals = mesh.normals.empty() ? nullptr : mesh.normals.data() + before.vertices;
  part.triangles = mesh.triangles.data() + before.triangles;
  return part;
}

} // namespace cubrick::surface
