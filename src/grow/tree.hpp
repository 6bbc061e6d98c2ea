#pragma once

#include "grow/shapes.hpp"

#include <cubrick/grow.hpp>

// Obstacles as a tree of boxes. Node n of a level holds nodes 32 n to 32 n + 31 of the level below.
namespace cubrick::growing {

constexpr std::uint32_t kFanOut = 32;
constexpr int kMostTreeLevels = 7;

/// In the tree's frame.
struct NodeBox {
  Vec3f low;
  Vec3f high;
};

struct Frame {
  /// The world's steps along each of the frame's axes, their lengths, and the world's place of its origin.
  Vec3<Vec3d> steps;
  Vec3d spacing;
  Vec3d origin;

  static Frame of(const Affine& to_world) {
    return {{to_world.column(0), to_world.column(1), to_world.column(2)}, to_world.spacing(), to_world.column(3)};
  }

  [[nodiscard]] CUBRICK_INLINE Block block(const NodeBox& box) const {
    const Vec3d middle = (box.low.as<double>() + box.high.as<double>()) * 0.5;
    const Vec3d half = box.high.as<double>() - middle;
    return {scaled_plus(steps.x, middle.x, scaled_plus(steps.y, middle.y, scaled_plus(steps.z, middle.z, origin))),
            {steps.x * half.x, steps.y * half.y, steps.z * half.z}};
  }
};

struct TreeView {
  Frame frame;
  /// Level 0 is the obstacles. The top level has at most 32 nodes.
  const NodeBox* levels[kMostTreeLevels];
  std::uint32_t counts[kMostTreeLevels];
  int level_count;
  /// One for each box of level 0. Without shapes, those boxes are the obstacles.
  const Shape* shapes;
  const Vec3d* vertices;
};

/// Bounds the error of how far something within `bounds` reaches in any direction.
inline double rounding_within(const Bounds& bounds) {
  return 4 * cert::rounding_at(magnitude(bounds.low) + magnitude(bounds.high));
}

struct ObstacleTree {
  /// Builds the upper levels. Neighbours in `leaves` should be neighbours in space.
  ObstacleTree(Context owner, const Affine& frame_to_world, Buffer<NodeBox> leaves);

  Context context;
  Affine to_world;
  TreeView view{};
  std::vector<Buffer<NodeBox>> levels;
  Buffer<Shape> shapes;
  Buffer<Vec3d> vertices;
  /// The world's box around a scene or a volume.
  std::optional<Bounds> bounds;
  /// For a volume. Nothing is known beyond it.
  std::optional<Index3> voxels;
};

/// The threads that work on one region: a warp, or one thread of the CPU. All run the same code on the same values.
struct Team {
#ifdef __CUDA_ARCH__
  static constexpr std::uint32_t kSize = 32;
  __device__ static std::uint32_t member() { return threadIdx.x % kSize; }
  __device__ static void meet() { __syncwarp(); }
#else
  static constexpr std::uint32_t kSize = 1;
  static std::uint32_t member() { return 0; }
  static void meet() {}
#endif

  /// Shares the calls out. What they write can be read afterwards, and was read before.
  template <class Visit> CUBRICK_INLINE static void each(std::uint32_t count, Visit visit) {
    meet();
    for (std::uint32_t index = member(); index < count; index += kSize) {
      visit(index);
    }
    meet();
  }

  struct Least {
    double key;
    std::uint32_t index;
  };

  /// The first index with the least key.
  template <class Key> CUBRICK_INLINE static Least least(std::uint32_t count, Key key_of) {
    Least best{kInfinity, 0};
    each(count, [&](std::uint32_t index) {
      const double key = key_of(index);
      best = key < best.key ? Least{key, index} : best;
    });
#ifdef __CUDA_ARCH__
    for (int distance = kSize / 2; distance > 0; distance /= 2) {
      const Least other{__shfl_xor_sync(~0U, best.key, distance), __shfl_xor_sync(~0U, best.index, distance)};
      best = other.key < best.key || (other.key == best.key && other.index < best.index) ? other : best;
    }
#endif
    return best;
  }
};

/// The keys of the nodes that a search has yet to visit.
struct SearchStack {
  double keys[kMostTreeLevels][kFanOut];
};

/// The obstacle with the least finite key, or the first with no more than `enough`, by branch and bound. `key(level,
/// node, bound)` is no more than that of any obstacle below the node, and may be anything from `bound` on if it is no
/// less.
template <class Key>
CUBRICK_INLINE Team::Least find_least(const TreeView& tree, SearchStack& stack, double enough, Key key) {
  Team::Least best{kInfinity, 0};
  std::uint32_t parent = 0;
  bool is_new = true;
  for (int level = tree.level_count - 1; level < tree.level_count && best.key > enough;) {
    double* keys = stack.keys[level];
    const std::uint32_t first = parent * kFanOut;
    const Team::Least child = Team::least(std::min(+kFanOut, tree.counts[level] - first), [&](std::uint32_t slot) {
      return is_new ? keys[slot] = key(level, first + slot, best.key) : keys[slot];
    });
    is_new = level > 0 && child.key < best.key;
    if (is_new) {
      Team::each(1, [&](std::uint32_t /*only*/) { keys[child.index] = kInfinity; });
      parent = first + child.index;
      --level;
    } else {
      best = child.key < best.key ? Team::Least{child.key, first + child.index} : best;
      parent /= kFanOut;
      ++level;
    }
  }
  return best;
}

} // namespace cubrick::growing
