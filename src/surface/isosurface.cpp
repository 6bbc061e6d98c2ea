// A whole mesh on the device.

#include <cubrick/isosurface.hpp>

#include "core/fail.hpp"
#include "surface/slabs.hpp"
#include "volume/monitor.hpp"

namespace cubrick {
namespace {

using namespace surface;

/// The fastest way. Gives nothing unless the scratch and the mesh fit together.
std::optional<Mesh> mesh_at_once(const Context& context, const VolumeView& volume, const Request& request) {
  const Index3 size = volume.info.size;
  if (size.z > WordGrid::most_layers(size, request.options.close)) {
    return std::nullopt;
  }
  const WordGrid grid = WordGrid::around(size, request.options.close);
  Carver measure;
  carve_scratch(measure, grid, context.device(), false);
  try {
    Buffer<std::byte> memory(context, measure.bytes());
    Carver carver(memory.data());
    const Extraction extraction(context, request, volume, 0, carve_scratch(carver, grid, context.device(), false));
    require_indexable(extraction.totals().vertices, true);
    if (!request.has_room_for(context, extraction.totals())) {
      return std::nullopt;
    }
    Mesh mesh = request.allocate_mesh(context, extraction.totals());
    extraction.emit(placed_in(mesh, {}, extraction.part_in({0, size.z})));
    context.synchronize(); // Before the scratch is freed: the other order makes the wait a quarter longer.
    return mesh;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

/// Keeps each slab's part of the mesh for as long as there will be room to join them.
class KeptParts {
public:
  KeptParts(const Context& context, const Request& request)
      : context_(context), request_(request), room_(context.budget_left()) {}

  void add(const Extraction& extraction, const MeshPart& part, const Totals& before, bool is_only) {
    const Totals own{part.vertex_count(), part.triangle_count()};
    const Totals all{before.vertices + own.vertices, before.triangles + own.triangles};
    complete_ = complete_ && (is_only || request_.bytes_of(all) <= room_ / 2) && request_.has_room_for(context_, own);
    try {
      if (complete_ && request_.bytes_of(own) > 0) {
        extraction.emit(placed_in(parts_.emplace_back(request_.allocate_mesh(context_, own)), {}, part));
      }
    } catch (const OutOfMemory&) {
      complete_ = false;
    }
    if (!complete_) {
      parts_.clear();
    }
  }

  /// Gives nothing unless all parts were kept and the whole fits beside them.
  std::optional<Mesh> join(const Totals& totals) && {
    std::vector<Mesh> parts = std::move(parts_);
    if (!complete_) {
      return std::nullopt;
    }
    if (parts.size() == 1) {
      return std::move(parts.front());
    }
    if (!request_.has_room_for(context_, totals)) {
      return std::nullopt;
    }
    try {
      Mesh mesh = request_.allocate_mesh(context_, totals);
      concatenate(parts, mesh, &Mesh::vertices);
      concatenate(parts, mesh, &Mesh::normals);
      concatenate(parts, mesh, &Mesh::triangles);
      context_.synchronize();
      return mesh;
    } catch (const OutOfMemory&) {
      return std::nullopt;
    }
  }

private:
  template <class T> void concatenate(const std::vector<Mesh>& parts, Mesh& whole, Buffer<T> Mesh::* array) const {
    T* next = (whole.*array).data();
    for (const Mesh& part : parts) {
      if (const Buffer<T>& elements = part.*array; !elements.empty()) {
        context_.backend().queue_copy(next, elements.data(), elements.size() * sizeof(T));
        next += elements.size();
      }
    }
  }

  const Context& context_;
  const Request& request_;
  std::uint64_t room_;
  std::vector<Mesh> parts_;
  bool complete_ = true;
};

/// Reads the source a second time, into a mesh of the size that the first reading found.
Mesh mesh_of_known_size(const Context& context, SlabSurfaces& slabs, const Request& request, const Totals& totals,
                        const Monitor& monitor) {
  stream::require_budget(context, slabs.needs(), request.bytes_of(totals), "a mesh");
  Mesh mesh = request.allocate_mesh(context, totals);
  const auto require_same = [](bool same) {
    if (!same) {
      fail<InvalidArgument>("the volume changed between two readings: its source must give the same voxels each time");
    }
  };
  const SurfaceReport again = slabs.run(
      [&](const Extraction& extraction, const MeshPart& part, const Totals& before, auto&&...) {
        require_same(before.vertices + part.vertex_count() <= totals.vertices &&
                     before.triangles + part.triangle_count() <= totals.triangles);
        extraction.emit(placed_in(mesh, before, part));
      },
      monitor);
  require_same(again.vertices == totals.vertices && again.triangles == totals.triangles);
  return mesh;
}

Mesh mesh_in_slabs(const Context& context, const VolumeSource& source, const Request& request, const Monitor& monitor) {
  SlabSurfaces slabs(context, Patch(source), request);
  KeptParts kept(context, request);
  const SurfaceReport found =
      slabs.run([&](const Extraction& extraction, const MeshPart& part, const Totals& before, const stream::Slab& slab,
                    auto&) { kept.add(extraction, part, before, slab.layers.count == source.info().size.z); },
                monitor, context.budget_left() / 2);
  const Totals totals{found.vertices, found.triangles};
  std::optional<Mesh> joined = std::move(kept).join(totals);
  return joined ? std::move(*joined) : mesh_of_known_size(context, slabs, request, totals, monitor);
}

} // namespace

Mesh isosurface(const Context& context, const VolumeSource& source, double level, const IsosurfaceOptions& options,
                const Monitor& monitor) {
  validate(source);
  const Request request(context, Patch(source), level, options);
  throw_if_stopped(monitor);
  if (request.has_cells && is_resident(source, context.device())) {
    if (std::optional<Mesh> mesh = mesh_at_once(context, *source.memory(), request)) {
      report_progress(monitor, 1, 1);
      return std::move(*mesh);
    }
  }
  return mesh_in_slabs(context, source, request, monitor);
}

} // namespace cubrick
