#pragma once

#include <cubrick/context.hpp>
#include <cubrick/mesh.hpp>
#include <cubrick/view.hpp>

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
/// non-finite corner yields nothing. The result is the same, in the same order, on every run and device.
/// A volume on another device is copied first.
///
/// Throws LimitExceeded if the mesh has too many vertices for 32-bit indices.
[[nodiscard]] Mesh isosurface(const Context& context, const VolumeView& volume, double level,
                              const IsosurfaceOptions& options = {});

} // namespace cubrick
