// A rank's place in a mesh file is known only once all have counted, so its part waits in unnamed files until then.

#include "core/byte_size.hpp"
#include "io/mesh_encoding.hpp"
#include "io/output_file.hpp"
#include "mpi/shared_file.hpp"
#include "mpi/weld.hpp"
#include "volume/monitor.hpp"

#include <cubrick/timer.hpp>

namespace cubrick::mpi {
namespace {

/// A rank's bytes in each section of the file: vertices, normal lines, and faces or facets.
using Sizes = std::array<std::uint64_t, 3>;

class WaitingPart {
public:
  WaitingPart(const std::filesystem::path& path, bool normals, const Monitor& monitor)
      : encoding_{mesh_format_of(path), normals}, monitor_(monitor), vertices_(path), normal_lines_(path),
        triangles_(path), face_lines_(path) {}

  [[nodiscard]] const io::MeshEncoding& encoding() const { return encoding_; }

  void add(const MeshPiece& piece) {
    encoding_.put_vertices(piece, vertices_.appender(), normal_lines_.appender());
    triangles_.write(std::as_bytes(piece.triangles));
  }

  /// Collective.
  Sizes measure(const Weld& weld, const Group& group) {
    const std::uint64_t count = triangles_.size() / sizeof(Triangle);
    const std::uint64_t fixed_bytes = count * encoding_.triangle_bytes().value_or(0);
    if (encoding_.format == MeshFormat::stl) {
      std::span<const Vec3f> own;
      group.together([&] { own = corners_.emplace(vertices_).elements<Vec3f>(); });
      const std::vector<Vec3f> foreign = weld.ask_owners<Vec3f>([&](std::uint32_t number) { return own[number]; });
      group.together([&] {
        vertices_.write(std::as_bytes(std::span(foreign)));
        corners_.emplace(vertices_);
      });
      return {0, 0, fixed_bytes};
    }
    if (encoding_.format == MeshFormat::obj) {
      group.together([&] { put_triangles(weld, face_lines_.appender()); });
    }
    return {vertices_.size(), normal_lines_.size(), fixed_bytes + face_lines_.size()};
  }

  void write(const Weld& weld, const Sizes& offsets, SharedFile& file) {
    const auto send = [&](std::span<const std::byte> bytes) { file.write(bytes); };
    if (encoding_.format != MeshFormat::stl) {
      file.seek(offsets[0]);
      take_runs<std::byte>(vertices_, send);
      file.seek(offsets[1]);
      take_runs<std::byte>(normal_lines_, send);
    }
    file.seek(offsets[2]);
    encoding_.format == MeshFormat::obj ? take_runs<std::byte>(face_lines_, send) : put_triangles(weld, send);
  }

private:
  /// It empties the file as it goes, in whole huge pages.
  template <class T, class Use> void take_runs(io::OutputFile& file, Use use) const {
    constexpr std::uint64_t longest = 2 * kMiB / sizeof(T);
    const auto page_of = [](std::uint64_t index) { return index * sizeof(T) / (2 * kMiB) * (2 * kMiB); };
    std::vector<T> run;
    for (std::uint64_t first = 0, count = file.size() / sizeof(T); first < count; first += longest) {
      throw_if_stopped(monitor_);
      run.resize(std::min(longest, count - first));
      file.read_at(first * sizeof(T), std::as_writable_bytes(std::span(run)));
      const std::uint64_t freed = page_of(first);
      file.give_up(freed, page_of(first + run.size()) - freed);
      use(std::span<const T>(run));
    }
  }

  /// Calls `sink` on this thread only, as MPI needs.
  void put_triangles(const Weld& weld, const io::ByteSink& sink) {
    std::vector<Vec3<std::uint64_t>> numbered;
    std::vector<Triangle> local;
    std::vector<std::byte> bytes;
    const auto collect = [&](std::span<const std::byte> more) { bytes.append_range(more); };
    take_runs<Triangle>(triangles_, [&](std::span<const Triangle> run) {
      bytes.clear();
      if (corners_) {
        local.assign_range(run | std::views::transform([&](const Triangle& own) { return weld.local(own); }));
        io::MeshEncoding::put_facets(local, corners_->elements<Vec3f>(), collect);
        corners_->leave_memory();
      } else {
        numbered.assign_range(run | std::views::transform([&](const Triangle& own) { return weld.numbered(own); }));
        encoding_.put_faces<std::uint64_t>(numbered, collect);
      }
      sink(bytes);
    });
  }

  io::MeshEncoding encoding_;
  const Monitor& monitor_;
  io::ScratchFile vertices_;
  io::ScratchFile normal_lines_;
  io::ScratchFile triangles_;
  io::ScratchFile face_lines_;
  /// For STL: the own vertices, and then those that it only uses.
  std::optional<io::MappedOutput> corners_;
};

/// Each section holds rank after rank.
Sizes offsets_of(const Group& group, const Sizes& own, std::uint64_t start) {
  const std::vector<Sizes> all = group.gather(own);
  Sizes offsets{};
  for (std::size_t section = 0; section < offsets.size(); ++section) {
    for (int rank = 0; rank < group.size(); ++rank) {
      offsets.at(section) = rank == group.rank() ? start : offsets.at(section);
      start += all[rank].at(section);
    }
  }
  return offsets;
}

/// Collective.
void write_whole(const Group& group, const std::filesystem::path& path, const Weld& weld, WaitingPart& part,
                 const Monitor& monitor) {
  const Sizes sizes = part.measure(weld, group);
  const std::string header =
      group.made_together([&] { return part.encoding().header(weld.report().vertices, weld.report().triangles); });
  const Sizes offsets = offsets_of(group, sizes, header.size());
  std::optional<io::OutputFile> output;
  try {
    const std::string hidden = group.broadcast(group.made_together([&] {
      if (group.rank() > 0) {
        return std::string();
      }
      output.emplace(path).write(std::as_bytes(std::span(header)));
      return output->reveal().string();
    }));
    group.together([&] {
      SharedFile file(hidden, path.string());
      part.write(weld, offsets, file);
      file.close();
      throw_if_stopped(monitor);
      report_progress(monitor, 1, 1);
    });
    group.together([&] { output ? output->commit() : void(); });
  } catch (const Error&) {
    group.together([&] { output.reset(); }); // A rank that exited at once would have the first one killed.
    throw;
  }
}

} // namespace

SurfaceReport write_isosurface(const DistributedVolume& volume, double level, const std::filesystem::path& path,
                               const IsosurfaceOptions& options, const Monitor& monitor) {
  const Group& group = volume.share().group;
  group.require_same("the output " + path.string());
  const auto part = group.made_together([&] { return std::make_unique<WaitingPart>(path, options.normals, monitor); });
  const Weld weld(volume.share(), level, options, [&](const MeshPiece& piece) { part->add(piece); }, monitor);
  SurfaceReport report = weld.report();
  {
    const ScopedTimer timer(report.stream.write_seconds);
    write_whole(group, path, weld, *part, monitor);
  }
  return report;
}

} // namespace cubrick::mpi
