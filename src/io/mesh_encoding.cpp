#include "io/mesh_encoding.hpp"

#include "core/fail.hpp"
#include "core/vectors.hpp"

#include <fmt/compile.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace cubrick::io {
namespace {

static_assert(std::endian::native == std::endian::little, "binary PLY and STL are written as they lie in memory");

constexpr std::size_t kFaceBytes = 1 + sizeof(Triangle);
constexpr std::size_t kFacetBytes = 4 * sizeof(Vec3f) + 2;
constexpr std::size_t kLongestVectorLine = 80;

/// Stores the parts as they lie in memory, and returns the end.
template <class... Parts> char* put(char* out, const Parts&... parts) {
  ((std::memcpy(out, &parts, sizeof parts), out += sizeof parts), ...);
  return out;
}

/// Encodes records on all threads and hands them on in order. `encode(index, out)` stores at most
/// `most_bytes` and returns their end.
template <class Encode>
void put_records(const ByteSink& sink, std::size_t count, std::size_t most_bytes, Encode encode) {
  const std::size_t batch = (std::size_t{256} << 10) / most_bytes;
  constexpr int most_batches = 32;
  std::size_t next = 0;
  const auto take_batch = [&](tbb::flow_control& flow) {
    if (next >= count) {
      flow.stop();
    }
    return std::exchange(next, next + batch);
  };
  const auto encode_batch = [&](std::size_t first) {
    std::string bytes(std::min(batch, count - first) * most_bytes, '\0');
    char* out = bytes.data();
    for (std::size_t index = first; index < std::min(first + batch, count); ++index) {
      out = encode(index, out);
    }
    bytes.resize(out - bytes.data());
    return bytes;
  };
  tbb::parallel_pipeline(
      std::min(2 * tbb::this_task_arena::max_concurrency(), most_batches),
      tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take_batch) &
          tbb::make_filter<std::size_t, std::string>(tbb::filter_mode::parallel, encode_batch) &
          tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order, [&](const std::string& bytes) {
            sink(std::as_bytes(std::span(bytes)));
          }));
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

void put_vector_lines(const ByteSink& sink, std::string_view keyword, std::span<const Vec3f> vectors) {
  put_records(sink, vectors.size(), kLongestVectorLine, [&](std::size_t i, char* out) {
    return fmt::format_to(out, FMT_COMPILE("{} {} {} {}\n"), keyword, vectors[i].x, vectors[i].y, vectors[i].z);
  });
}

std::string ply_header(std::uint64_t vertices, std::uint64_t triangles, bool normals) {
  if (vertices > UINT32_MAX) {
    fail<LimitExceeded>("PLY's indices cannot tell {} vertices apart: write OBJ", vertices);
  }
  constexpr std::size_t body_length = 256;
  // Some readers know only signed indices.
  const std::string body =
      fmt::format("element vertex {}\nproperty float x\nproperty float y\nproperty float z\n{}"
                  "element face {}\nproperty list uchar {} vertex_indices\nend_header\n",
                  vertices, normals && vertices > 0 ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
                  triangles, vertices <= INT32_MAX ? "int" : "uint");
  return fmt::format("ply\nformat binary_little_endian 1.0\ncomment {:<{}}\n{}", "Made with Cubrick",
                     body_length - body.size(), body);
}

std::string stl_header(std::uint64_t triangles) {
  if (triangles > UINT32_MAX) {
    fail<LimitExceeded>("STL cannot hold {} triangles or more: write PLY or OBJ", triangles);
  }
  std::string text = fmt::format("{:<84}", "Binary STL from Cubrick");
  put(&text[80], static_cast<std::uint32_t>(triangles));
  return text;
}

} // namespace

std::string MeshEncoding::header(std::uint64_t vertices, std::uint64_t triangles) const {
  switch (format) {
  case MeshFormat::ply: return ply_header(vertices, triangles, normals);
  case MeshFormat::stl: return stl_header(triangles);
  case MeshFormat::obj: break;
  }
  return "";
}

void MeshEncoding::put_vertices(const MeshPiece& piece, const ByteSink& vertices, const ByteSink& normal_lines) const {
  if (format == MeshFormat::obj) {
    put_vector_lines(vertices, "v", piece.vertices);
    put_vector_lines(normal_lines, "vn", piece.normals);
  } else if (format == MeshFormat::ply && normals) {
    put_records(vertices, piece.vertices.size(), 2 * sizeof(Vec3f),
                [&](std::size_t i, char* out) { return put(out, piece.vertices[i], piece.normals[i]); });
  } else {
    vertices(std::as_bytes(piece.vertices));
  }
}

template <class Index>
void MeshEncoding::put_faces(std::span<const Vec3<Index>> triangles, const ByteSink& sink) const {
  if (format == MeshFormat::ply) {
    put_records(sink, triangles.size(), kFaceBytes, [&](std::size_t i, char* out) {
      return put(out, std::uint8_t{3}, triangles[i].template as<std::uint32_t>());
    });
    return;
  }
  constexpr std::size_t longest_line = 6 * (std::numeric_limits<Index>::digits10 + 3);
  put_records(sink, triangles.size(), longest_line, [&](std::size_t i, char* out) {
    const auto [a, b, c] = triangles[i];
    return normals ? fmt::format_to(out, FMT_COMPILE("f {0}//{0} {1}//{1} {2}//{2}\n"), a + 1, b + 1, c + 1)
                   : fmt::format_to(out, FMT_COMPILE("f {} {} {}\n"), a + 1, b + 1, c + 1);
  });
}

template void MeshEncoding::put_faces(std::span<const Vec3<std::uint32_t>>, const ByteSink&) const;
template void MeshEncoding::put_faces(std::span<const Vec3<std::uint64_t>>, const ByteSink&) const;

void MeshEncoding::put_facets(std::span<const Triangle> triangles, std::span<const Vec3f> corners,
                              const ByteSink& sink) {
  put_records(sink, triangles.size(), kFacetBytes, [&](std::size_t i, char* out) {
    const auto [a, b, c] = each_axis([&](int corner) { return corners[triangles[i][corner]]; });
    return put(out, facet_normal(a, b, c), a, b, c, std::uint16_t{0});
  });
}

std::optional<std::uint64_t> MeshEncoding::triangle_bytes() const {
  return format == MeshFormat::obj ? std::nullopt : std::optional(format == MeshFormat::ply ? kFaceBytes : kFacetBytes);
}

} // namespace cubrick::io
