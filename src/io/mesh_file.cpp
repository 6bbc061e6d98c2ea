#include <cubrick/io.hpp>

#include "io/output_file.hpp"
#include "io/text.hpp"

#include <fmt/compile.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace cubrick {
namespace {

static_assert(std::endian::native == std::endian::little, "binary PLY and STL are written as they lie in memory");

/// A buffer's elements on the host: in place, or downloaded.
template <class T> class HostArray {
public:
  explicit HostArray(const Buffer<T>& buffer)
      : downloaded_(buffer.device().is_cuda() ? buffer.to_host() : std::vector<T>()),
        elements_(buffer.device().is_cuda() ? downloaded_.data() : buffer.data(), buffer.size()) {}
  [[nodiscard]] std::span<const T> elements() const { return elements_; }

private:
  std::vector<T> downloaded_;
  std::span<const T> elements_;
};

struct HostMesh {
  std::span<const Vec3f> vertices;
  std::span<const Vec3f> normals;
  std::span<const Triangle> triangles;
};

void write_text(io::OutputFile& file, std::string_view text) { file.write(std::as_bytes(std::span(text))); }

/// Stores the parts as they lie in memory, and returns the end.
template <class... Parts> char* put(char* out, const Parts&... parts) {
  ((std::memcpy(out, &parts, sizeof parts), out += sizeof parts), ...);
  return out;
}

/// Encodes records on all threads and writes them in order. `encode(index, out)` stores at most
/// `most_bytes` and returns their end.
template <class Encode>
void write_records(io::OutputFile& file, std::size_t count, std::size_t most_bytes, Encode encode) {
  const std::size_t batch = (std::size_t{256} << 10) / most_bytes;
  std::size_t next = 0;
  const auto take_batch = [&](tbb::flow_control& flow) {
    if (next >= count) {
      flow.stop();
    }
    return std::exchange(next, next + batch);
  };
  const auto encode_batch = [&](std::size_t first) {
    std::string bytes(batch * most_bytes, '\0');
    char* out = bytes.data();
    for (std::size_t index = first; index < std::min(first + batch, count); ++index) {
      out = encode(index, out);
    }
    bytes.resize(out - bytes.data());
    return bytes;
  };
  tbb::parallel_pipeline(
      std::size_t{2} * tbb::this_task_arena::max_concurrency(),
      tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take_batch) &
          tbb::make_filter<std::size_t, std::string>(tbb::filter_mode::parallel, encode_batch) &
          tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order,
                                              [&](const std::string& bytes) { write_text(file, bytes); }));
}

void write_ply(io::OutputFile& file, const HostMesh& mesh) {
  // Some readers know only signed indices.
  write_text(file, fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
                               "property float x\nproperty float y\nproperty float z\n{}"
                               "element face {}\nproperty list uchar {} vertex_indices\nend_header\n",
                               mesh.vertices.size(),
                               mesh.normals.empty() ? "" : "property float nx\nproperty float ny\nproperty float nz\n",
                               mesh.triangles.size(), mesh.vertices.size() <= INT32_MAX ? "int" : "uint"));
  if (mesh.normals.empty()) {
    file.write(std::as_bytes(mesh.vertices));
  } else {
    write_records(file, mesh.vertices.size(), 2 * sizeof(Vec3f),
                  [&](std::size_t i, char* out) { return put(out, mesh.vertices[i], mesh.normals[i]); });
  }
  write_records(file, mesh.triangles.size(), 1 + sizeof(Triangle),
                [&](std::size_t i, char* out) { return put(out, std::uint8_t{3}, mesh.triangles[i]); });
}

/// Zero for a triangle without area.
Vec3f facet_normal(const Vec3f& a, const Vec3f& b, const Vec3f& c) {
  const auto from_a = [&](const Vec3f& to) {
    return Vec3d{double{to.x} - a.x, double{to.y} - a.y, double{to.z} - a.z};
  };
  const Vec3d normal = cross(from_a(b), from_a(c));
  const double length = std::sqrt(dot(normal, normal));
  const auto scaled = [&](int axis) { return static_cast<float>(length > 0 ? normal[axis] / length : 0); };
  return {scaled(0), scaled(1), scaled(2)};
}

void write_stl(io::OutputFile& file, const HostMesh& mesh) {
  if (mesh.triangles.size() > UINT32_MAX) {
    fail<LimitExceeded>("STL cannot hold {} triangles: write PLY", mesh.triangles.size());
  }
  const auto count = static_cast<std::uint32_t>(mesh.triangles.size());
  write_text(file, fmt::format("{:<80}", "Binary STL from Cubrick"));
  file.write(std::as_bytes(std::span(&count, 1)));
  write_records(file, count, 4 * sizeof(Vec3f) + 2, [&](std::size_t i, char* out) {
    const auto [a, b, c] = mesh.triangles[i];
    const std::span<const Vec3f> v = mesh.vertices;
    return put(out, facet_normal(v[a], v[b], v[c]), v[a], v[b], v[c], std::uint16_t{0});
  });
}

void write_obj(io::OutputFile& file, const HostMesh& mesh) {
  constexpr std::size_t longest_line = 80;
  const auto write_vectors = [&](std::string_view keyword, std::span<const Vec3f> vectors) {
    write_records(file, vectors.size(), longest_line, [&](std::size_t i, char* out) {
      return fmt::format_to(out, FMT_COMPILE("{} {} {} {}\n"), keyword, vectors[i].x, vectors[i].y, vectors[i].z);
    });
  };
  write_vectors("v", mesh.vertices);
  write_vectors("vn", mesh.normals);
  write_records(file, mesh.triangles.size(), longest_line, [&](std::size_t i, char* out) {
    const auto [a, b, c] = mesh.triangles[i];
    return mesh.normals.empty()
               ? fmt::format_to(out, FMT_COMPILE("f {} {} {}\n"), a + 1, b + 1, c + 1)
               : fmt::format_to(out, FMT_COMPILE("f {0}//{0} {1}//{1} {2}//{2}\n"), a + 1, b + 1, c + 1);
  });
}

void validate(const HostMesh& mesh) {
  if (!mesh.normals.empty() && mesh.normals.size() != mesh.vertices.size()) {
    fail<InvalidArgument>("cannot write a mesh with {} normals for {} vertices", mesh.normals.size(),
                          mesh.vertices.size());
  }
  std::uint32_t highest = 0;
  for (const Triangle& triangle : mesh.triangles) {
    highest = std::max({highest, triangle.x, triangle.y, triangle.z});
  }
  if (!mesh.triangles.empty() && highest >= mesh.vertices.size()) {
    fail<InvalidArgument>("cannot write a mesh that uses vertex {} but has only {}", highest, mesh.vertices.size());
  }
}

} // namespace

MeshFormat mesh_format_of(const std::filesystem::path& path) {
  const std::string extension = io::lowercase(path.extension().string());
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
  const MeshFormat format = mesh_format_of(path);
  io::OutputFile file(path);
  const HostArray vertices(mesh.vertices);
  const HostArray normals(mesh.normals);
  const HostArray triangles(mesh.triangles);
  const HostMesh host{vertices.elements(), normals.elements(), triangles.elements()};
  validate(host);
  switch (format) {
  case MeshFormat::ply: write_ply(file, host); break;
  case MeshFormat::stl: write_stl(file, host); break;
  case MeshFormat::obj: write_obj(file, host); break;
  }
  file.commit();
}

} // namespace cubrick
