#pragma once

#include "cert/faces.hpp"
#include "grow/tree.hpp"

namespace cubrick::growing {

using cert::Face3;

constexpr std::uint32_t kMostFaces = 96;

struct Seed {
  Shape shape;
  /// Its centre in the tree's frame.
  Vec3d centre;
  /// The box within which its region stays.
  Bounds bounds;
};

struct GrowJob {
  TreeView tree;
  const Seed* seeds;
  const Vec3d* seed_vertices;
  /// More faces that every region starts with.
  Face3 walls[6];
  std::uint32_t wall_count;
  /// That of the tree's boxes. Each shape has its own, so that one far away does not blur the others.
  double rounding;
  /// Room for kMostFaces each, or null. A seed that is blocked gets no face.
  Face3* faces;
  std::uint32_t* face_counts;
};

/// Queues a job.
void grow_regions(const Context& context, const GrowJob& job, std::size_t seed_count);

/// For each region of a set on the tree's device, 1 unless there is proof that it touches no box of level 0.
[[nodiscard]] std::vector<std::uint8_t> find_touched(const ObstacleTree& tree,
                                                     const cert::Faces<cert::kAnyDimension>& faces,
                                                     std::uint32_t regions, double rounding);

/// Grows one region. It finds the nearest obstacle that no face shuts out, and shuts it out, until there is none. Faces
/// only ever move inward, so the choice of obstacles and faces decides how large the region is, but not whether it is
/// free.
class Grower {
public:
  struct Wall {
    Face3 face;
    /// How far a box of unit half-size in the tree's frame reaches along the normal, for each axis.
    Vec3d spread;
    /// The seed's own greatest offset.
    double seed_top;
    double first_offset;
  };

  struct Workspace {
    Wall walls[kMostFaces];
    SearchStack stack;
  };

  CUBRICK_INLINE Grower(const GrowJob& job, std::size_t seed, Workspace& workspace)
      : job_(job), index_(seed), seed_{job.seed_vertices, job.seeds[seed].shape}, centre_(job.seeds[seed].centre),
        walls_(workspace.walls), stack_(workspace.stack) {}

  CUBRICK_INLINE void run() {
    bool is_free = add_bounds();
    double cleared = 0;
    for (int found = 0; is_free; ++found) {
      // Among many obstacles at about one distance, finding the very nearest each time would visit them all.
      const double near_enough = found < kExactSearches ? 0 : kNearEnough * cleared;
      const Team::Least next =
          find_least(job_.tree, stack_, near_enough, [&](int level, std::uint32_t node, double bound) {
            return squared_distance_if_open(level, node, cleared, bound);
          });
      if (next.key == kInfinity) {
        break;
      }
      cleared = next.key > near_enough ? next.key : cleared;
      is_free = job_.tree.shapes != nullptr
                    ? shut_out(shape_of(next.index), shape_of(next.index).shape.rounding)
                    : shut_out(job_.tree.frame.block(job_.tree.levels[0][next.index]), job_.rounding);
    }
    Team::each(is_free && job_.faces != nullptr ? count_ : 0,
               [&](std::uint32_t face) { job_.faces[index_ * kMostFaces + face] = walls_[face].face; });
    Team::each(1, [&](std::uint32_t /*only*/) { job_.face_counts[index_] = is_free ? count_ : 0; });
  }

private:
  [[nodiscard]] CUBRICK_INLINE PlacedShape shape_of(std::uint32_t leaf) const {
    return {job_.tree.vertices, job_.tree.shapes[leaf]};
  }

  CUBRICK_INLINE bool add_bounds() {
    const Bounds& box = job_.seeds[index_].bounds;
    bool fits = true;
    for (std::uint32_t wall = 0; wall < 6 + job_.wall_count && fits; ++wall) {
      const int axis = static_cast<int>(wall / 2);
      const Vec3d normal = each_axis([&](int other) { return other != axis ? 0 : 2.0 * (wall % 2) - 1; });
      const Face3 side{normal, wall % 2 == 0 ? -box.low[axis] : box.high[axis]};
      fits = (wall < 6 && side.offset == kInfinity) || add(wall < 6 ? side : job_.walls[wall - 6]);
    }
    return fits;
  }

  /// False if the seed is not within the face.
  CUBRICK_INLINE bool add(const Face3& face) {
    const double top = highest(seed_, face.normal) + seed_.shape.rounding;
    Team::each(1, [&](std::uint32_t /*only*/) {
      walls_[count_] = {face, magnitudes(times(job_.tree.frame.steps, face.normal)), top, face.offset};
    });
    ++count_;
    return top < face.offset;
  }

  /// From the seed's centre to a node's box, or infinity if nothing in it can touch the region. All that is nearer than
  /// `cleared` is known not to.
  [[nodiscard]] CUBRICK_INLINE double squared_distance_if_open(int level, std::uint32_t node, double cleared,
                                                               double bound) const {
    const NodeBox box = job_.tree.levels[level][node];
    double nearest = 0;
    double farthest = 0;
    CUBRICK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double below = (box.low[axis] - centre_[axis]) * job_.tree.frame.spacing[axis];
      const double above = (centre_[axis] - box.high[axis]) * job_.tree.frame.spacing[axis];
      const double near = cert::greatest(below, above, 0);
      nearest += near * near;
      farthest += std::min(below, above) * std::min(below, above);
    }
    if (nearest >= bound || farthest < cleared) {
      return kInfinity;
    }
    const Vec3d middle = job_.tree.frame.block(box).centre;
    const Vec3d half = (box.high.as<double>() - box.low.as<double>()) * -0.5;
    for (std::uint32_t wall = count_; wall-- > 0;) { // The last ones are the likeliest.
      if (dot_plus(walls_[wall].spread, half, walls_[wall].face.height(middle)) > job_.rounding) {
        return kInfinity;
      }
    }
    for (std::uint32_t wall = 0; wall < count_ && level == 0 && job_.tree.shapes != nullptr; ++wall) {
      if (lowest(shape_of(node), walls_[wall].face.normal) - walls_[wall].face.offset > shape_of(node).shape.rounding) {
        return kInfinity;
      }
    }
    return nearest;
  }

  /// A new face cuts the region off at the obstacle's distance, so an old one moves if that is little beside it, or if
  /// there is no room for more. False if the seed is in the way of both.
  template <class Convex> CUBRICK_INLINE bool shut_out(const Convex& obstacle, double rounding) {
    const Vec3d normal = widest_gap(seed_, obstacle);
    const double start = lowest(obstacle, normal) - 2 * rounding;
    const double gap = start - highest(seed_, normal) - seed_.shape.rounding;
    if (!(gap > seed_.shape.rounding)) {
      return false;
    }
    const bool is_full = count_ == kMostFaces;
    const auto offset_for = [&](const Wall& wall) { return lowest(obstacle, wall.face.normal) - 2 * rounding; };
    const Team::Least move = Team::least(count_, [&](std::uint32_t index) {
      const Wall& wall = walls_[index];
      const double offset = offset_for(wall);
      const double loss = wall.first_offset - offset;
      const bool is_small = loss < kSmallMove * gap && loss < (wall.first_offset - wall.seed_top) / 2;
      return wall.seed_top < offset && (is_full || is_small) ? loss : kInfinity;
    });
    if (move.key == kInfinity) {
      return !is_full && add({normal, start - kMargin * gap});
    }
    Team::each(1, [&](std::uint32_t /*only*/) {
      Wall& wall = walls_[move.index];
      const double offset = offset_for(wall);
      wall.face.offset = offset - std::min(kSmallMove * gap, offset - wall.seed_top) / 16; // So that few moves follow.
    });
    return true;
  }

  static constexpr int kExactSearches = 24;
  static constexpr double kNearEnough = 1.05;
  /// As shares of the gap between the seed and an obstacle.
  static constexpr double kSmallMove = 0.08;
  static constexpr double kMargin = 1e-5;

  const GrowJob& job_;
  std::size_t index_;
  PlacedShape seed_;
  Vec3d centre_;
  Wall* walls_;
  SearchStack& stack_;
  std::uint32_t count_ = 0;
};

} // namespace cubrick::growing
