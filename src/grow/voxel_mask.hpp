#pragma once

#include "grow/tree.hpp"

namespace cubrick::growing {

/// A bit for each occupied voxel. A word holds a cube of 4³, and each brick's words lie together, in Morton order.
struct BrickBits {
  static constexpr std::int64_t kWords = 4096;

  /// The origins of some bricks, and their words.
  Buffer<Index3> origins;
  Buffer<std::uint64_t> words;
};

/// The occupied voxels of one version of a volume.
class VoxelMask {
public:
  VoxelMask(Context context, const VolumeSource& volume, const Occupied& occupied, const Monitor& monitor);

  /// Boxes that together are exactly the occupied voxels.
  [[nodiscard]] std::shared_ptr<ObstacleTree> tree() const { return tree_of(all_, nullptr); }

  /// Reads some bricks of another version. That does not change this mask.
  [[nodiscard]] BrickBits read(const VolumeView& volume, std::span<const Box> bricks) const;
  /// The same as tree() for the voxels that are occupied there but not here.
  [[nodiscard]] std::shared_ptr<ObstacleTree> tree_of_new(const BrickBits& bricks) const {
    return tree_of(bricks, all_.words.data());
  }
  void write(const BrickBits& bricks);

private:
  /// Marks the part of `bits` that lies in `box` of the volume. `voxels` are that box.
  void mark(const VolumeSource& voxels, const Box& box, BrickBits& bits, const Range& bricks,
            const Monitor& monitor) const;
  [[nodiscard]] std::shared_ptr<ObstacleTree> tree_of(const BrickBits& bricks, const std::uint64_t* except) const;

  Context context_;
  VolumeInfo info_;
  Occupied occupied_;
  Index3 grid_;
  BrickBits all_;
};

} // namespace cubrick::growing
