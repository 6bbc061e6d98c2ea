#pragma once

#include <cubrick/context.hpp>
#include <cubrick/mesh.hpp>
#include <cubrick/stream.hpp>

#include <cstdint>

namespace cubrick {

/// Which values the surface encloses: those at or above the level, or all the others.
enum class Inside : std::uint8_t { above, below };

enum class Coordinates : std::uint8_t { world, index };

struct IsosurfaceOptions {
  Inside inside = Inside::above;
  Coordinates coordinates = Coordinates::world;
  /// Caps the surface where it meets the border, half a voxel beyond the outermost voxel centres.
  bool close = false;
  bool normals = false;
};

/// The surface where the volume crosses `level`, complete on the context's device when this returns.
///
/// Each crossing grid edge has one vertex, shared by its triangles, which face outward. A cell with a
/// non-finite corner yields nothing. The result is the same, in the same order, on every run and device,
/// and under every budget.
///
/// Only the mesh must fit the budget: the volume comes in slabs as needed. If the mesh takes more than
/// half of what is left, the source may be read twice, and progress then starts again.
///
/// Throws OverBudget, and LimitExceeded if the mesh has too many vertices for 32-bit indices.
[[nodiscard]] Mesh isosurface(const Context& context, const VolumeSource& source, double level,
                              const IsosurfaceOptions& options = {}, const Monitor& monitor = {});

struct SurfaceReport {
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  StreamReport stream;
};

/// The same mesh in pieces, so that neither it nor the volume need fit. The source is read once. Calls of
/// `sink` come in order, maybe from another thread, and a piece is valid until its call returns.
SurfaceReport stream_isosurface(const Context& context, const VolumeSource& source, double level,
                                const std::function<void(const MeshPiece&)>& sink,
                                const IsosurfaceOptions& options = {}, const Monitor& monitor = {});

} // namespace cubrick
