#pragma once

#include <cubrick/grow.hpp>

#include <filesystem>

// Files of regions, bodies, obstacles and queries. Each kind is told by its extension, in any letter case. A reader
// throws FileError, which names the file and the place in it.
namespace cubrick {

/// Drake's region YAML; a polyhedron of cdd as `.ine` or `.ext`; or the hull of each part of an OBJ file.
[[nodiscard]] std::vector<Region> read_regions(const std::filesystem::path& path);
/// Drake's region YAML, which reads back to the same bits. A region without a name is called after its index. The
/// file appears whole or not at all.
void write_regions(const std::filesystem::path& path, std::span<const Region> regions);
/// Throws InvalidArgument, as that would, unless the name ends in `.yaml` or `.yml`.
void require_region_file_name(const std::filesystem::path& path);

/// The parts of an OBJ file.
[[nodiscard]] std::vector<Convex> read_parts(const std::filesystem::path& path);
/// An OBJ file's parts, a MoveIt scene in YAML, or a table of points.
[[nodiscard]] Scene read_scene(const std::filesystem::path& path);
/// Tells these from a volume. An `.npy` array is a volume if it has three axes or more, and the last is not 3 long.
[[nodiscard]] bool is_scene_file(const std::filesystem::path& path);

/// Tables are `.npy` arrays or else text, with one row for each point, segment or motion.
[[nodiscard]] std::vector<double> read_points(const std::filesystem::path& path, int dimension = 3);
[[nodiscard]] std::vector<double> read_segments(const std::filesystem::path& path, int dimension = 3);
[[nodiscard]] std::vector<Vec3d> read_seeds(const std::filesystem::path& path);
/// A row is two poses, each `x, y, z, qx, qy, qz, qw`.
[[nodiscard]] std::vector<Motion> read_motions(const std::filesystem::path& path);

} // namespace cubrick
