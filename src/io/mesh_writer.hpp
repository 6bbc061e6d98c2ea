#pragma once

#include <cubrick/io.hpp>

#include <memory>

namespace cubrick::io {

/// Writes a mesh that comes in pieces, holding none of it. The bytes do not depend on how it was cut.
/// Whatever comes before its turn in the format waits in unnamed files beside the output.
class MeshWriter {
public:
  MeshWriter() = default;
  MeshWriter(const MeshWriter&) = delete;
  MeshWriter& operator=(const MeshWriter&) = delete;
  virtual ~MeshWriter() = default;

  /// The monitor only stops the work, and must outlive the writer.
  static std::unique_ptr<MeshWriter> open(const std::filesystem::path& path, bool normals, const Monitor& monitor);

  virtual void add(const MeshPiece& piece) = 0;
  /// Promises that only triangles follow, which then need not wait. It comes once, before commit().
  virtual void end_vertices() = 0;
  /// Gives the file its name.
  virtual void commit() = 0;
};

} // namespace cubrick::io
