#pragma once

#include "memory/carver.hpp"
#include "surface/passes.hpp"
#include "volume/patch.hpp"

#include <cubrick/chunks.hpp>
#include <cubrick/isosurface.hpp>

namespace cubrick::surface {

/// What is asked for, in the terms of one volume. It is the same for all slabs, so that they agree to the bit.
struct Request {
  /// Throws InvalidArgument for a level that is not finite.
  Request(const Context& context, const Patch& patch, double level, const IsosurfaceOptions& given);

  IsosurfaceOptions options;
  Threshold threshold;
  Placement placement;
  /// False for a volume one voxel thick that is not closed.
  bool has_cells;
  SideTable sides;

  [[nodiscard]] std::uint64_t bytes_of(const Totals& mesh) const {
    return Capacity{.normals = options.normals}.bytes_of(mesh.vertices, mesh.triangles);
  }
  /// Whether the mesh fits the budget even in whole pages.
  [[nodiscard]] bool has_room_for(const Context& context, const Totals& mesh) const;
  [[nodiscard]] Mesh allocate_mesh(const Context& context, const Totals& totals) const;
};

/// Arrays for a grid, or for any with fewer layers.
Scratch carve_scratch(Carver& carver, const WordGrid& grid, Device device, bool with_holes);

/// Throws LimitExceeded if indices could not tell that many vertices apart.
void require_indexable(std::uint64_t vertices, bool is_whole_count);

/// The counted surface of a resident volume, or of a slab of one.
class Extraction {
public:
  /// `first_layer` is where `voxels` lie in the source. If the scratch lacks an array for holes that
  /// it turns out to need, one is allocated.
  Extraction(const Context& context, const Request& request, const VolumeView& voxels, std::int64_t first_layer,
             const Scratch& scratch);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Totals& totals() const { return totals_; }
  /// The part that belongs to these of its layers, with no place to go yet.
  [[nodiscard]] MeshPart part_in(const Range& layers) const;
  /// As much of the start of a part as fits.
  [[nodiscard]] MeshPart front_of(const MeshPart& part, const Capacity& capacity) const;
  /// Queues the work.
  void emit(const MeshPart& part) const;

private:
  [[nodiscard]] Cursor end() const;
  [[nodiscard]] Cursor cursor_before(std::int64_t layer) const;

  Job job_;
  Buffer<std::uint32_t> holes_;
  std::unique_ptr<Passes> passes_;
  Totals totals_;
};

/// Aims a part at its place in a mesh, after `before`.
MeshPart placed_in(Mesh& mesh, const Totals& before, MeshPart part);

} // namespace cubrick::surface
