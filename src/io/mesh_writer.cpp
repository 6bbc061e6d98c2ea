#include "io/mesh_writer.hpp"

#include "core/fail.hpp"
#include "io/output_file.hpp"
#include "volume/monitor.hpp"

#include <fmt/compile.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace cubrick::io {
namespace {

static_assert(std::endian::native == std::endian::little, "binary PLY and STL are written as they lie in memory");

void write_text(OutputFile& file, std::string_view text) { file.write(std::as_bytes(std::span(text))); }

/// Stores the parts as they lie in memory, and returns the end.
template <class... Parts> char* put(char* out, const Parts&... parts) {
  ((std::memcpy(out, &parts, sizeof parts), out += sizeof parts), ...);
  return out;
}

/// Encodes records on all threads and writes them in order. `encode(index, out)` stores at most
/// `most_bytes` and returns their end.
template <class Encode> void write_records(OutputFile& file, std::size_t count, std::size_t most_bytes, Encode encode) {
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
          tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order,
                                              [&](const std::string& bytes) { write_text(file, bytes); }));
}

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
  std::optional<OutputFile> waiting_;
};

/// What the formats share. A header has one length whatever the counts, and is written last.
class FileWriter : public MeshWriter {
public:
  FileWriter(const std::filesystem::path& path, bool with_normals, const Monitor& given)
      : output(path), normals(with_normals), monitor(given) {}

  void add(const MeshPiece& piece) final {
    vertices += piece.vertices.size();
    triangles += piece.triangles.size();
    encode(piece);
  }

  void commit() final {
    output.overwrite_start(std::as_bytes(std::span<const char>(header())));
    throw_if_stopped(monitor);
    output.commit();
  }

  void reserve_header() { write_text(output, header()); }

protected:
  [[nodiscard]] virtual std::string header() const = 0;
  virtual void encode(const MeshPiece& piece) = 0;

  OutputFile output;
  bool normals;
  const Monitor& monitor;
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
};

class PlyWriter final : public FileWriter {
public:
  using FileWriter::FileWriter;

  void end_vertices() override { faces_.take_turn(monitor); }

protected:
  [[nodiscard]] std::string header() const override {
    constexpr std::size_t body_length = 256;
    // Some readers know only signed indices.
    const std::string body = fmt::format(
        "element vertex {}\nproperty float x\nproperty float y\nproperty float z\n{}"
        "element face {}\nproperty list uchar {} vertex_indices\nend_header\n",
        vertices, normals && vertices > 0 ? "property float nx\nproperty float ny\nproperty float nz\n" : "", triangles,
        vertices <= INT32_MAX ? "int" : "uint");
    return fmt::format("ply\nformat binary_little_endian 1.0\ncomment {:<{}}\n{}", "Made with Cubrick",
                       body_length - body.size(), body);
  }

  void encode(const MeshPiece& piece) override {
    if (normals) {
      write_records(output, piece.vertices.size(), 2 * sizeof(Vec3f),
                    [&](std::size_t i, char* out) { return put(out, piece.vertices[i], piece.normals[i]); });
    } else {
      output.write(std::as_bytes(piece.vertices));
    }
    write_records(faces_.file(), piece.triangles.size(), 1 + sizeof(Triangle),
                  [&](std::size_t i, char* out) { return put(out, std::uint8_t{3}, piece.triangles[i]); });
  }

private:
  Section faces_{output};
};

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
  [[nodiscard]] std::string header() const override {
    std::string text = fmt::format("{:<84}", "Binary STL from Cubrick");
    put(&text[80], static_cast<std::uint32_t>(triangles));
    return text;
  }

  void encode(const MeshPiece& piece) override {
    if (triangles > UINT32_MAX) {
      fail<LimitExceeded>("STL cannot hold {} triangles or more: write PLY", triangles);
    }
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
      write_records(output, std::min(run_length, facets.size() - first), 4 * sizeof(Vec3f) + 2,
                    [&](std::size_t i, char* out) {
                      const auto [a, b, c] = facets[first + i];
                      return put(out, facet_normal(v[a], v[b], v[c]), v[a], v[b], v[c], std::uint16_t{0});
                    });
      corners_->leave_memory(); // NOLINT(bugprone-unchecked-optional-access)
      if (mapped != nullptr) {
        mapped->leave_memory();
      }
    }
  }

  OutputFile waiting_vertices_{output.path()};
  OutputFile waiting_triangles_{output.path()};
  std::optional<MappedOutput> corners_;
};

class ObjWriter final : public FileWriter {
public:
  using FileWriter::FileWriter;

  void end_vertices() override {
    normal_lines_.take_turn(monitor);
    faces_.take_turn(monitor);
  }

protected:
  [[nodiscard]] std::string header() const override { return ""; }

  static constexpr std::size_t kLongestLine = 80;

  static void write_vectors(OutputFile& file, std::string_view keyword, std::span<const Vec3f> vectors) {
    write_records(file, vectors.size(), kLongestLine, [&](std::size_t i, char* out) {
      return fmt::format_to(out, FMT_COMPILE("{} {} {} {}\n"), keyword, vectors[i].x, vectors[i].y, vectors[i].z);
    });
  }

  void encode(const MeshPiece& piece) override {
    write_vectors(output, "v", piece.vertices);
    write_vectors(normal_lines_.file(), "vn", piece.normals);
    write_records(faces_.file(), piece.triangles.size(), kLongestLine, [&](std::size_t i, char* out) {
      const auto [a, b, c] = piece.triangles[i];
      return normals ? fmt::format_to(out, FMT_COMPILE("f {0}//{0} {1}//{1} {2}//{2}\n"), a + 1, b + 1, c + 1)
                     : fmt::format_to(out, FMT_COMPILE("f {} {} {}\n"), a + 1, b + 1, c + 1);
    });
  }

private:
  Section normal_lines_{output};
  Section faces_{output};
};

} // namespace

std::unique_ptr<MeshWriter> MeshWriter::open(const std::filesystem::path& path, bool normals, const Monitor& monitor) {
  std::unique_ptr<FileWriter> writer;
  switch (mesh_format_of(path)) {
  case MeshFormat::ply: writer = std::make_unique<PlyWriter>(path, normals, monitor); break;
  case MeshFormat::stl: writer = std::make_unique<StlWriter>(path, normals, monitor); break;
  case MeshFormat::obj: writer = std::make_unique<ObjWriter>(path, normals, monitor); break;
  }
  writer->reserve_header();
  return writer;
}

} // namespace cubrick::io
