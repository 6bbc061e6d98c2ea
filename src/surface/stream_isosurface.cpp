// A mesh that leaves the device piece by piece.

#include "surface/stream_isosurface.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "surface/slabs.hpp"

#include <algorithm>

namespace cubrick {
namespace {

using namespace surface;

constexpr std::uint64_t kLargestPiece = 8 * kMiB;

std::uint64_t piece_bytes(const stream::SlabShape& shape) {
  return std::clamp(shape.room / 8, Capacity::kLeastBytes, kLargestPiece);
}

int piece_slots(const stream::SlabShape& shape) { return piece_bytes(shape) > Capacity::kLeastBytes ? 2 : 1; }

/// Lays a part out in one run of bytes, for one transfer: vertices, triangles, then normals.
MeshPart packed_at(std::byte* bytes, MeshPart part, bool normals) {
  part.vertices = reinterpret_cast<Vec3f*>(bytes);
  part.triangles = reinterpret_cast<Triangle*>(part.vertices + part.vertex_count());
  part.normals = normals ? reinterpret_cast<Vec3f*>(part.triangles + part.triangle_count()) : nullptr;
  return part;
}

MeshPiece piece_of(const MeshPart& part) {
  return {{part.vertices, part.vertex_count()},
          {part.normals, part.normals != nullptr ? part.vertex_count() : 0},
          {part.triangles, part.triangle_count()}};
}

} // namespace

SurfaceReport surface::stream_patch(const Context& context, const Patch& patch, double level,
                                    const IsosurfaceOptions& options, const SinkForSlab& sink_for,
                                    const Monitor& monitor, std::uint64_t room) {
  const Request request(context, patch, level, options);
  std::array<std::byte*, 2> slots{};
  Capacity capacity{.normals = options.normals};
  stream::Stage pieces{.result_unit = kLargestPiece, .result_slots = piece_slots};
  pieces.carve = [&](const stream::SlabShape& shape, Carver& carver) {
    capacity.bytes = piece_bytes(shape);
    for (int slot = 0; slot < piece_slots(shape); ++slot) {
      slots.at(slot) = carver.take(capacity.bytes);
    }
  };

  const auto send_slab = [&](const Extraction& extraction, MeshPart rest, const Totals& /*before*/,
                             const stream::Slab& slab, stream::Outbox& outbox) {
    const PieceSink sink = sink_for(extraction, rest);
    while (rest.vertex_count() + rest.triangle_count() > 0) {
      const MeshPart front = extraction.front_of(rest, capacity);
      rest.begin = front.end;
      rest.first_index += static_cast<std::uint32_t>(front.vertex_count());
      std::byte* slot = slots.at(outbox.free_slot());
      extraction.emit(packed_at(slot, front, options.normals));
      const std::size_t bytes = capacity.bytes_of(front.vertex_count(), front.triangle_count());
      outbox.send(slab.last && rest.begin.word == rest.end.word, [&, sink, slot, front, bytes](Copier& copier) {
        copier.context().backend().download(slot, bytes, bytes, [&](std::size_t, std::span<std::byte> host) {
          sink(piece_of(packed_at(host.data(), front, options.normals)));
        });
      });
    }
  };
  return SlabSurfaces(context, patch, request, pieces).run(send_slab, monitor, room);
}

SurfaceReport stream_isosurface(const Context& context, const VolumeSource& source, double level,
                                const std::function<void(const MeshPiece&)>& sink, const IsosurfaceOptions& options,
                                const Monitor& monitor) {
  validate(source);
  if (!sink) {
    fail<InvalidArgument>("cannot stream to a sink whose function is empty");
  }
  return stream_patch(context, Patch(source), level, options, [&](auto&&...) { return std::cref(sink); }, monitor);
}

} // namespace cubrick
