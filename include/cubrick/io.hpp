#pragma once

#include <cubrick/mesh.hpp>
#include <cubrick/volume.hpp>

#include <cstdint>
#include <filesystem>

namespace cubrick {

/// Reads a NIfTI, NRRD, MetaImage or TIFF volume, told by its extension, onto the context's device.
/// Throws FileError if it is missing, truncated, inconsistent or of an unsupported kind.
[[nodiscard]] Volume read_volume(const Context& context, const std::filesystem::path& path);

enum class MeshFormat : std::uint8_t { ply, stl, obj };

/// The format that the extension names, in any letter case. Throws InvalidArgument for any other.
[[nodiscard]] MeshFormat mesh_format_of(const std::filesystem::path& path);

/// Writes binary PLY, binary STL or OBJ, told by the extension. STL cannot hold vertex normals.
/// The file appears whole or not at all: on any failure an existing one stays as it was.
void write_mesh(const std::filesystem::path& path, const Mesh& mesh);

} // namespace cubrick
