#pragma once

#include <cubrick/certs.hpp>
#include <cubrick/isosurface.hpp>
#include <cubrick/live.hpp>

#include <limits>

// Growing certificates: large convex regions in 3D that hold their seed and touch no obstacle.
namespace cubrick {

namespace growing {
struct ObstacleTree;
class VoxelMask;
} // namespace growing

struct Bounds {
  Vec3d low;
  Vec3d high;
};

/// Solid, with flat ends that are centred on two points.
struct Cylinder {
  Vec3d from;
  Vec3d to;
  double radius;
};

// NOLINTBEGIN(readability-redundant-member-init): GCC lets designated initialisers omit only such members
struct Scene {
  std::vector<Convex> parts{};
  std::vector<Cylinder> cylinders{};
  /// A region can slip between points, so give them a radius that closes the gaps in a scanned surface.
  std::vector<Vec3d> points{};
  double point_radius = 0;
};

/// Which voxels are obstacles: those inside a level, or without one, all that are not zero. NaN always is.
struct Occupied {
  std::optional<double> level{};
  Inside inside = Inside::above;
};

struct GrowOptions {
  /// Regions stay within these, and within a volume. By default they are the box around the seeds and a scene, plus a
  /// quarter of its longest side all round.
  std::optional<Bounds> bounds{};
  /// And within this distance, on each axis, of the box around their seed.
  double reach = std::numeric_limits<double>::infinity();
  /// Picks the sampled seeds.
  std::uint64_t random_seed = 0;
  /// Its progress is the share of the regions that are done.
  Monitor monitor{};
};
// NOLINTEND(readability-redundant-member-init)

struct Growth {
  /// From one call.
  static constexpr std::size_t kMostRegions = 1'000'000;

  /// In the order of their seeds, and the centre of each one's seed.
  std::vector<Region> regions;
  std::vector<Vec3d> seeds;
  /// The given seeds that got no region, since they touch an obstacle or the bounds.
  std::vector<std::size_t> blocked;
};

/// Obstacles on a context's device, ready to grow regions among. Threads may share them.
class Obstacles {
public:
  /// Throws InvalidArgument for a number that is not finite or is past 1e15.
  Obstacles(const Context& context, const Scene& scene);
  /// Each occupied voxel is a solid box around its centre. The volume is read once, and need not fit the budget.
  Obstacles(const Context& context, const VolumeSource& volume, const Occupied& occupied = {},
            const Monitor& monitor = {});

  /// One region around each seed. A seed may be a whole shape, such as a body at a pose.
  [[nodiscard]] Growth grow(std::span<const Convex> seeds, const GrowOptions& options = {}) const;
  [[nodiscard]] Growth grow(std::span<const Vec3d> seeds, const GrowOptions& options = {}) const;
  /// So many regions, from free points that are sampled, first where no region is yet. Throws LimitExceeded if too few
  /// samples are free.
  [[nodiscard]] Growth grow(std::size_t count, const GrowOptions& options = {}) const;

private:
  friend class LiveCertSet;
  explicit Obstacles(std::shared_ptr<const growing::ObstacleTree> tree) : tree_(std::move(tree)) {}

  std::shared_ptr<const growing::ObstacleTree> tree_;
};

/// Certificates that follow a live volume. It holds no lease between calls.
class LiveCertSet {
public:
  LiveCertSet(const Context& context, const Lease& lease, const Occupied& occupied = {});
  LiveCertSet(LiveCertSet&&) noexcept;
  LiveCertSet& operator=(LiveCertSet&&) noexcept;
  LiveCertSet(const LiveCertSet&) = delete;
  LiveCertSet& operator=(const LiveCertSet&) = delete;
  ~LiveCertSet();

  /// Its verdicts name version().
  [[nodiscard]] const CertSet& certificates() const { return certificates_; }
  [[nodiscard]] Version version() const;

  /// As Obstacles::grow does in the current version. The regions join the certificates.
  template <class Seeds> Growth grow(const Seeds& seeds, const GrowOptions& options = {}) {
    Growth growth = obstacles().grow(seeds, options);
    certificates_.insert(growth.regions);
    return growth;
  }

  /// Moves on to the lease's version. It reads only the bricks that have changed, drops the certificates that newly
  /// occupied voxels touch, and returns the indices that those had. If it throws, the old version still holds.
  /// Throws InvalidArgument for an older version, or one from another publisher.
  std::vector<std::size_t> update(const Lease& lease);

private:
  const Obstacles& obstacles();

  std::unique_ptr<growing::VoxelMask> mask_;
  /// Made from the mask when a region is to grow.
  std::optional<Obstacles> obstacles_;
  CertSet certificates_;
  std::uint64_t publisher_id_;
};

} // namespace cubrick
