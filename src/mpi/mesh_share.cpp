// A rank's part of a mesh in memory.

#include "mpi/weld.hpp"
#include "volume/monitor.hpp"

#include <cubrick/detail/parallel.hpp>

namespace cubrick::mpi {
namespace {

/// An array that comes in runs. Its blocks grow, since only large ones get huge pages.
template <class T> class Runs {
public:
  explicit Runs(Context host) : host_(std::move(host)) {}

  void add(std::span<const T> run) {
    while (!run.empty()) {
      if (size_ == capacity_) {
        capacity_ += blocks_.emplace_back(host_, std::max(run.size(), size_ / 4)).size();
      }
      const std::size_t count = std::min(run.size(), capacity_ - size_);
      std::ranges::copy(run.first(count), blocks_.back().data() + blocks_.back().size() - (capacity_ - size_));
      run = run.subspan(count);
      size_ += count;
    }
  }

  template <class Convert = std::identity> auto join(Convert convert = {}) {
    Buffer<std::remove_cvref_t<std::invoke_result_t<Convert, T>>> whole(host_, size_);
    std::size_t done = 0;
    for (const Buffer<T>& block : std::exchange(blocks_, {})) {
      const auto count = static_cast<std::int64_t>(std::min(block.size(), size_ - done));
      detail::in_parallel(count, 1 << 16, [&](std::int64_t first, std::int64_t end) {
        std::transform(block.data() + first, block.data() + end, whole.data() + done + first, convert);
      });
      done += count;
    }
    return whole;
  }

private:
  Context host_;
  std::vector<Buffer<T>> blocks_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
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
