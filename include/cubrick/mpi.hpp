#pragma once

#include <cubrick/io.hpp>
#include <cubrick/sample.hpp>

#include <mpi.h>

// One volume over the ranks of a communicator. Link cubrick::mpi, and start MPI with MPI_THREAD_FUNNELED or more.
//
// Every function here that can throw is collective: all ranks call it, in the same order, and with the same arguments
// except where it says otherwise. If it fails on any rank, it throws the same exception on all.
namespace cubrick::mpi {

/// Runs each rank's own `work`. If one throws, all then throw its message, as the same kind of Error.
void together(MPI_Comm communicator, const std::function<void()>& work);

/// As choose_device(), but "auto" and "cuda" deal a host's fit GPUs out to its ranks in turn. By default, ranks on one
/// device split its safe_memory_limit(). Ranks may give different requests and budgets.
[[nodiscard]] Context make_context(MPI_Comm communicator, std::string_view request = "auto",
                                   std::optional<Budget> budget = {});

class Share;

/// A volume of which each rank owns a box, which may be empty. It works on its own copy of the communicator. Copies
/// share everything, and one thread uses them at a time.
class DistributedVolume {
public:
  /// In slabs of whole layers, in the order of the ranks. Each rank gives its own source of the whole volume. Jobs
  /// stream only the rank's slab from it, and the three layers around that.
  [[nodiscard]] static DistributedVolume split(MPI_Comm communicator, const Context& context,
                                               const VolumeSource& source);
  /// The same for a file, as open_volume() reads it.
  [[nodiscard]] static DistributedVolume open(MPI_Comm communicator, const Context& context,
                                              const std::filesystem::path& path, const ReadOptions& options = {});
  /// Each rank gives the voxels that it owns, if any, and where they start in `whole`. They stay where they are, on
  /// any device, and may change between calls. Only their size and type count of their own info. Kernels that
  /// write them must run on the context's stream, or be done.
  /// Throws InvalidArgument if boxes overlap, stick out or leave a hole.
  [[nodiscard]] static DistributedVolume adopt(MPI_Comm communicator, const Context& context, const VolumeInfo& whole,
                                               const Index3& origin, const std::optional<VolumeView>& voxels);

  /// A copy in which each rank holds its box on its device, so that jobs need not read a file again.
  [[nodiscard]] DistributedVolume load(const Monitor& monitor = {}) const;

  /// For a stencil of your own; jobs fetch what they need themselves. `padded` stands for the rank's box with `width`
  /// more voxels on each side, and may hold the adopted voxels in its middle. This fills what other ranks own of it,
  /// edges and corners too, and leaves the rest. A rank with an empty box gives any view. Not for a split volume.
  void exchange_ghosts(const MutableVolumeView& padded, std::int64_t width = 1) const;

  [[nodiscard]] const VolumeInfo& info() const noexcept;
  [[nodiscard]] const Context& context() const noexcept;
  /// This rank's, and those of all by rank.
  [[nodiscard]] const Box& box() const noexcept;
  [[nodiscard]] std::span<const Box> boxes() const noexcept;
  /// The voxels, edges and vertex numbers that this rank has sent to others so far.
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept;

  [[nodiscard]] Share& share() const noexcept { return *share_; }

private:
  explicit DistributedVolume(std::shared_ptr<Share> share) : share_(std::move(share)) {}

  std::shared_ptr<Share> share_;
};

// Each of these gives what its namesake gives on the whole volume, to the bit. A monitor is the rank's own: it follows
// the rank's part, and a stop on one rank cancels the job on all.

[[nodiscard]] std::optional<ValueRange> value_range(const DistributedVolume& volume, const Monitor& monitor = {});

/// Every rank gets the whole slice, on its device.
[[nodiscard]] Volume slice(const DistributedVolume& volume, Axis axis, std::int64_t index, const Monitor& monitor = {});
[[nodiscard]] Volume slice(const DistributedVolume& volume, const Plane& plane,
                           Interpolation interpolation = Interpolation::trilinear, const Monitor& monitor = {});

/// A rank's part of a mesh, on its host. Vertices are numbered rank after rank, and each belongs to one.
struct MeshShare {
  /// Of the whole mesh.
  std::uint64_t total_vertices = 0;
  std::uint64_t total_triangles = 0;
  std::uint64_t first_vertex = 0;
  Buffer<Vec3f> vertices;
  Buffer<Vec3f> normals;
  /// Those of the rank's cells. At the cuts they name other ranks' vertices.
  Buffer<Vec3<std::uint64_t>> triangles;
};

/// With slabs in the order of the ranks, the vertices and triangles keep their order too.
/// Throws LimitExceeded if one rank has 2^32 vertices.
[[nodiscard]] MeshShare isosurface(const DistributedVolume& volume, double level, const IsosurfaceOptions& options = {},
                                   const Monitor& monitor = {});

/// Writes it as one file, whole or not at all, in a folder that all ranks share. No rank's part need fit its memory.
/// The report has the whole mesh's counts, and this rank's times.
SurfaceReport write_isosurface(const DistributedVolume& volume, double level, const std::filesystem::path& path,
                               const IsosurfaceOptions& options = {}, const Monitor& monitor = {});

} // namespace cubrick::mpi
