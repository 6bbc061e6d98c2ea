#include <cubrick/io.hpp>
#include <cubrick/timer.hpp>

#include "device/backend.hpp"
#include "io/mesh_writer.hpp"
#include "io/text.hpp"
#include "volume/monitor.hpp"

namespace cubrick {
namespace {

/// Calls `visit(first, elements)` for runs of a buffer, on the host.
template <class T, class Visit>
void for_each_run(const Buffer<T>& buffer, std::size_t first, std::size_t count, Visit visit) {
  if (count > 0) {
    buffer.context().backend().download(
        reinterpret_cast<const std::byte*>(buffer.data() + first), count * sizeof(T), sizeof(T),
        [&](std::size_t offset, std::span<std::byte> bytes) {
          visit(first + offset / sizeof(T),
                std::span(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)));
        });
  }
}

void add_vertices(io::MeshWriter& writer, const Mesh& mesh) {
  if (mesh.normals.empty()) {
    for_each_run(mesh.vertices, 0, mesh.vertices.size(), [&](std::size_t, auto run) { writer.add({.vertices = run}); });
    return;
  }
  // A context makes one download at a time, so a run of normals is set aside first.
  constexpr std::size_t run_length = std::size_t{1} << 16;
  std::vector<Vec3f> normals(run_length);
  for (std::size_t start = 0; start < mesh.vertices.size(); start += run_length) {
    const std::size_t count = std::min(run_length, mesh.vertices.size() - start);
    for_each_run(mesh.normals, start, count,
                 [&](std::size_t first, auto run) { std::ranges::copy(run, &normals[first - start]); });
    for_each_run(mesh.vertices, start, count, [&](std::size_t first, auto run) {
      writer.add({.vertices = run, .normals = std::span(normals).subspan(first - start, run.size())});
    });
  }
}

void require_known_vertices(std::span<const Triangle> triangles, std::size_t vertices) {
  std::uint32_t highest = 0;
  for (const Triangle& triangle : triangles) {
    highest = std::max({highest, triangle.x, triangle.y, triangle.z});
  }
  if (highest >= vertices) {
    fail<InvalidArgument>("cannot write a mesh that uses vertex {} but has only {}", highest, vertices);
  }
}

} // namespace

MeshFormat mesh_format_of(const std::filesystem::path& path) {
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".ply") {
    return MeshFormat::ply;
  }
  if (extension == ".stl") {
    return MeshFormat::stl;
  }
  if (extension == ".obj") {
    return MeshFormat::obj;
  }
  fail<InvalidArgument>("cannot write a mesh to '{}': end its name in .ply, .stl or .obj", path.string());
}

void write_mesh(const std::filesystem::path& path, const Mesh& mesh) {
  if (!mesh.normals.empty() && mesh.normals.size() != mesh.vertices.size()) {
    fail<InvalidArgument>("cannot write a mesh with {} normals for {} vertices", mesh.normals.size(),
                          mesh.vertices.size());
  }
  const Monitor unmonitored;
  const auto writer = io::MeshWriter::open(path, !mesh.normals.empty(), unmonitored);
  add_vertices(*writer, mesh);
  writer->end_vertices();
  for_each_run(mesh.triangles, 0, mesh.triangles.size(), [&](std::size_t, auto run) {
    require_known_vertices(run, mesh.vertices.size());
    writer->add({.triangles = run});
  });
  writer->commit();
}

SurfaceReport write_isosurface(const Context& context, const VolumeSource& source, double level,
                               const std::filesystem::path& path, const IsosurfaceOptions& options,
                               const Monitor& monitor) {
  const auto writer = io::MeshWriter::open(path, options.normals, monitor);
  SurfaceReport report = stream_isosurface(
      context, source, level, [&](const MeshPiece& piece) { writer->add(piece); }, options, short_of_the_end(monitor));
  {
    const ScopedTimer timer(report.stream.write_seconds);
    writer->end_vertices();
    report_progress(monitor, 1, 1);
    writer->commit();
  }
  return report;
}

} // namespace cubrick
