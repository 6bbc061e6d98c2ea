#pragma once

#include <cubrick/io.hpp>

// The bytes of mesh files. A file is its header and then its vertices, its normal lines (OBJ) and its faces, or for STL
// its facets.
namespace cubrick::io {

/// Calls come in order, maybe from another thread.
using ByteSink = std::function<void(std::span<const std::byte>)>;

struct MeshEncoding {
  MeshFormat format;
  bool normals;

  /// Its length does not depend on the counts. Throws LimitExceeded if the format cannot hold that many.
  [[nodiscard]] std::string header(std::uint64_t vertices, std::uint64_t triangles) const;
  /// For STL it gives the bare positions, which the file does not hold.
  void put_vertices(const MeshPiece& piece, const ByteSink& vertices, const ByteSink& normal_lines) const;
  /// Not for STL. Index is std::uint32_t or std::uint64_t.
  template <class Index> void put_faces(std::span<const Vec3<Index>> triangles, const ByteSink& sink) const;
  static void put_facets(std::span<const Triangle> triangles, std::span<const Vec3f> corners, const ByteSink& sink);
  /// Of a face or a facet. Nothing for OBJ, whose lines differ.
  [[nodiscard]] std::optional<std::uint64_t> triangle_bytes() const;
};

} // namespace cubrick::io
