// A rank's part of a mesh in memory.

#include "mpi/weld.hpp"
#include "volume/monitor.hpp"

#include <cubrick/detail/parallel.hpp>

namespace cubrick::mpi {
namespace {

/// An array that comes in runs.
template <class T> class Runs {
public:
  explicit Runs(Context host) : host_(std::move(host)) {}

  void add(std::span<const T> run) {
    runs_.emplace_back(host_, run);
    size_ += run.size();
  }

  template <class Convert = std::identity> auto join(Convert convert = {}) {
    Buffer<std::remove_cvref_t<std::invoke_result_t<Convert, T>>> whole(host_, size_);
    auto* next = whole.data();
    for (const Buffer<T>& run : std::exchange(runs_, {})) {
      detail::in_parallel(std::ssize(run), 1 << 16, [&](std::int64_t first, std::int64_t end) {
        std::transform(run.data() + first, run.data() + end, next + first, convert);
      });
      next += run.size();
    }
    return whole;
  }

private:
  Context host_;
  std::vector<Buffer<T>> runs_;
  std::size_t size_ = 0;
};

} // namespace

MeshShare isosurface(const DistributedVolume& volume, double level, const IsosurfaceOptions& options,
                     const Monitor& monitor) {
  Runs<Vec3f> vertices(volume.context().host());
  Runs<Vec3f> normals(volume.context().host());
  Runs<Triangle> triangles(volume.context().host());
  const auto keep = [&](const MeshPiece& piece) {
    vertices.add(piece.vertices);
    normals.add(piece.normals);
    triangles.add(piece.triangles);
  };
  // On the CPU, the mesh shares the budget with the slabs.
  const Weld weld(volume.share(), level, options, keep, monitor, volume.context().budget_left() / 4);
  MeshShare mesh;
  volume.share().group.together([&] {
    mesh = {weld.report().vertices, weld.report().triangles,
            weld.first_vertex(),    vertices.join(),
            normals.join(),         triangles.join([&](const Triangle& triangle) { return weld.numbered(triangle); })};
    report_progress(monitor, 1, 1);
  });
  return mesh;
}

} // namespace cubrick::mpi
