#include "io/mesh_writer.hpp"

#include "io/mesh_encoding.hpp"
#include "io/output_file.hpp"
#include "volume/monitor.hpp"

namespace cubrick::io {
namespace {

/// A run of the output that waits in a file of its own until all before it is written.
class Section {
public:
  explicit Section(OutputFile& output) : output_(output), waiting_(std::in_place, output.path()) {}

  [[nodiscard]] OutputFile& file() { return waiting_ ? *waiting_ : output_; }
  void take_turn(const Monitor& monitor) {
    if (waiting_) {
      output_.take_from(*waiting_, [&] { throw_if_stopped(monitor); });
      waiting_.reset();
    }
  }

private:
  OutputFile& output_;
  std::optional<ScratchFile> waiting_;
};

/// What the formats share. The header is written last.
class FileWriter : public MeshWriter {
public:
  FileWriter(const std::filesystem::path& path, const MeshEncoding& how, const Monitor& given)
      : output(path), encoding(how), monitor(given) {
    output.write(std::as_bytes(std::span(header_)));
  }

  void add(const MeshPiece& piece) final {
    vertices_ += piece.vertices.size();
    triangles_ += piece.triangles.size();
    header_ = encoding.header(vertices_, triangles_);
    encode(piece);
  }

  void commit() final {
    output.overwrite_start(std::as_bytes(std::span(header_)));
    throw_if_stopped(monitor);
    output.commit();
  }

protected:
  virtual void encode(const MeshPiece& piece) = 0;

  OutputFile output;
  MeshEncoding encoding;
  const Monitor& monitor;

private:
  std::uint64_t vertices_ = 0;
  std::uint64_t triangles_ = 0;
  std::string header_ = encoding.header(0, 0);
};

/// PLY and OBJ.
class IndexedWriter final : public FileWriter {
public:
  using FileWriter::FileWriter;

  void end_vertices() override {
    normal_lines_.take_turn(monitor);
    faces_.take_turn(monitor);
  }

protected:
  void encode(const MeshPiece& piece) override {
    encoding.put_vertices(piece, output.appender(), normal_lines_.file().appender());
    encoding.put_faces(piece.triangles, faces_.file().appender());
  }

private:
  Section normal_lines_{output};
  Section faces_{output};
};

/// Facets repeat their corners, some of which come later, so both wait until the last vertex is known.
class StlWriter final : public FileWriter {
public:
  using FileWriter::FileWriter;

  void end_vertices() override {
    corners_.emplace(waiting_vertices_);
    const MappedOutput waiting(waiting_triangles_);
    write_facets(waiting.elements<Triangle>(), &waiting);
  }

protected:
  void encode(const MeshPiece& piece) override {
    waiting_vertices_.write(std::as_bytes(piece.vertices));
    corners_ ? write_facets(piece.triangles, nullptr) : waiting_triangles_.write(std::as_bytes(piece.triangles));
  }

private:
  /// `mapped` is where the facets lie, if in a file.
  void write_facets(std::span<const Triangle> facets, const MappedOutput* mapped) {
    constexpr std::size_t run_length = std::size_t{1} << 18;
    const std::span<const Vec3f> v = corners_->elements<Vec3f>(); // NOLINT(bugprone-unchecked-optional-access)
    for (std::size_t first = 0; first < facets.size(); first += run_length) {
      throw_if_stopped(monitor);
      MeshEncoding::put_facets(facets.subspan(first, std::min(run_length, facets.size() - first)), v,
                               output.appender());
      corners_->leave_memory(); // NOLINT(bugprone-unchecked-optional-access)
      if (mapped != nullptr) {
        mapped->leave_memory();
      }
    }
  }

  ScratchFile waiting_vertices_{output.path()};
  ScratchFile waiting_triangles_{output.path()};
  std::optional<MappedOutput> corners_;
};

} // namespace

std::unique_ptr<MeshWriter> MeshWriter::open(const std::filesystem::path& path, bool normals, const Monitor& monitor) {
  const MeshEncoding encoding{mesh_format_of(path), normals};
  if (encoding.format == MeshFormat::stl) {
    return std::make_unique<StlWriter>(path, encoding, monitor);
  }
  return std::make_unique<IndexedWriter>(path, encoding, monitor);
}

} // namespace cubrick::io
