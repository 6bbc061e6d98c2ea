#include <cubrick/isosurface.hpp>

#include "core/fail.hpp"
#include "surface/passes.hpp"

#include <algorithm>
#include <limits>

namespace cubrick {
namespace surface {

WordGrid WordGrid::around(const Index3& volume_size, bool close) {
  WordGrid grid;
  grid.border = close ? 1 : 0;
  const auto points = [&](int axis) { return static_cast<std::int32_t>(volume_size[axis]) + 2 * grid.border; };
  grid.points = {points(0), points(1), points(2)};
  grid.row_words = divide_up(grid.points.x, 32);
  const std::int64_t words = std::int64_t{grid.row_words} * grid.points.y * grid.points.z;
  if (words > std::numeric_limits<std::int32_t>::max()) {
    fail<LimitExceeded>("cannot mesh {}x{}x{} voxels at once: the limit is 2^36, with rows rounded up to 32; "
                        "mesh it in parts",
                        volume_size.x, volume_size.y, volume_size.z);
  }
  grid.layer_words = grid.row_words * grid.points.y;
  grid.words = static_cast<std::uint32_t>(words);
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

Placement make_placement(const VolumeInfo& info, double level, Coordinates coordinates, const Threshold& threshold) {
  const Affine matrix = coordinates == Coordinates::world ? info.index_to_world : Affine{};
  const Vec3<Vec3d> axes{matrix.column(0), matrix.column(1), matrix.column(2)};
  Placement placement;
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

/// One allocation for all the arrays, since on a small volume each costs as much as a kernel.
Buffer<std::byte> allocate_scratch(const Context& context, Scratch& scratch) {
  const WordGrid& grid = scratch.grid;
  const auto each_array = [&](auto visit) {
    visit(scratch.edges, grid.padded_words());
    visit(scratch.tiles, divide_up<std::size_t>(grid.padded_words(), kTileWords));
    visit(scratch.active, grid.words);
    visit(scratch.inside, grid.padded_words());
  };
  constexpr std::size_t cache_line = 128;
  std::size_t bytes = 0;
  each_array([&]<class T>(T*&, std::size_t count) { bytes = round_up(bytes, cache_line) + count * sizeof(T); });
  Buffer<std::byte> memory(context, bytes);
  std::size_t offset = 0;
  each_array([&]<class T>(T*& array, std::size_t count) {
    array = reinterpret_cast<T*>(memory.data() + offset);
    offset = round_up(offset + count * sizeof(T), cache_line);
  });
  return memory;
}

Mesh allocate_mesh(const Context& context, const Totals& totals, bool normals) {
  if (totals.vertices > std::numeric_limits<std::uint32_t>::max()) {
    fail<LimitExceeded>("the surface has {} vertices, too many for 32-bit indices: mesh the volume in parts, or "
                        "choose a level outside the noise",
                        totals.vertices);
  }
  return {{context, totals.vertices}, {context, normals ? totals.vertices : 0}, {context, totals.triangles}};
}

} // namespace
} // namespace surface

Mesh isosurface(const Context& context, const VolumeView& volume, double level, const IsosurfaceOptions& options) {
  using namespace surface;
  if (!std::isfinite(level)) {
    fail<InvalidArgument>("cannot mesh at level {}: the level must be finite", level);
  }
  volume.info.validate();
  const WordGrid grid = WordGrid::around(volume.info.size, options.close);
  const ReadableVolume readable(context, volume);
  if (std::min({grid.points.x, grid.points.y, grid.points.z}) < 2) {
    return allocate_mesh(context, {}, false);
  }

  const Threshold threshold = Threshold::of(volume.info, level, options.inside);
  Job job{context, readable.view(), threshold, make_placement(volume.info, level, options.coordinates, threshold),
          Scratch{grid}};
  const Buffer<std::byte> scratch_memory = allocate_scratch(context, job.scratch);
  Buffer<std::uint32_t> holes;
  const auto passes = context.device().is_cuda() ? cuda::make_passes(job) : cpu::make_passes(job);

  passes->classify(Mark::inside);
  Totals totals = passes->count();
  // Most volumes have no hole, so they do not pay for a second bit array.
  if (totals.has_holes) {
    holes = Buffer<std::uint32_t>(context, grid.padded_words());
    job.scratch.holes = holes.data();
    passes->classify(Mark::holes);
    totals = passes->count();
  }

  Mesh mesh = allocate_mesh(context, totals, options.normals);
  if (totals.vertices > 0) {
    passes->emit(mesh);
  }
  return mesh;
}

} // namespace cubrick
