// The work that a Team does for each region: growing it, and looking for obstacles in it.

#include "cert/bound.hpp"
#include "grow/grower.hpp"

#include <cubrick/for_each.hpp>

namespace cubrick::growing {
namespace {

#ifdef __CUDACC__
template <class Workspace, class Work>
__global__ void __launch_bounds__(32) run_team(const __grid_constant__ Work work) {
  __shared__ Workspace workspace;
  work(blockIdx.x, workspace);
}
#endif

/// Calls `work(index, workspace)` in every member of a team, for each index.
template <class Workspace, class Work> void for_each_team(const Context& context, std::size_t count, const Work& work) {
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    launch(context, run_team<Workspace, Work>, {static_cast<unsigned>(count), 32}, work);
    return;
  }
#else
  detail::require_cpu(context, "grow regions");
#endif
  detail::in_parallel(static_cast<std::int64_t>(count), 1, [&](std::int64_t first, std::int64_t end) {
    Workspace workspace;
    for (std::int64_t index = first; index < end; ++index) {
      work(index, workspace);
    }
  });
}

struct Grow {
  GrowJob job;
  CUBRICK_HOST_DEVICE void operator()(std::size_t seed, Grower::Workspace& workspace) const {
    Grower(job, seed, workspace).run();
  }
};

/// A region's faces in the frame in which a block is the cube from -1 to 1, all moved out by the rounding.
struct FacesOnBlock {
  const Face3* faces;
  int face_count;
  Block block;
  double scale;
  double rounding;

  [[nodiscard]] CUBRICK_INLINE int count() const { return face_count; }
  [[nodiscard]] CUBRICK_INLINE double normal(int row, int axis) const {
    return dot(faces[row].normal, block.arms[axis]) * scale;
  }
  [[nodiscard]] CUBRICK_INLINE double offset(int row) const {
    return (rounding - faces[row].height(block.centre)) * scale;
  }
};

struct FindTouch {
  TreeView tree;
  cert::Faces<cert::kAnyDimension> set;
  double rounding;
  std::uint8_t* touched;

  [[nodiscard]] CUBRICK_INLINE bool may_touch(std::size_t region, const Block& block, bool is_leaf) const {
    const FacesOnBlock rows{reinterpret_cast<const Face3*>(set.unit) + set.starts[region],
                            static_cast<int>(set.starts[region + 1] - set.starts[region]), block,
                            1 / (length(block.arms.x) + length(block.arms.y) + length(block.arms.z)), rounding};
    for (int row = 0; row < rows.count(); ++row) {
      if (lowest(block, rows.faces[row].normal) - rows.faces[row].offset > rounding) {
        return false;
      }
    }
    // Beside an edge of the region, no single face may shut a box out.
    return !is_leaf || cert::Bounder(cert::Dimension<3>{3}, rows, 1).upper(0, 1) > -kInfinity;
  }

  CUBRICK_HOST_DEVICE void operator()(std::size_t region, SearchStack& stack) const {
    const Team::Least found = find_least(tree, stack, 0, [&](int level, std::uint32_t node, double /*bound*/) {
      return may_touch(region, tree.frame.block(tree.levels[level][node]), level == 0) ? 0 : kInfinity;
    });
    Team::each(1, [&](std::uint32_t /*only*/) { touched[region] = found.key == 0 ? 1 : 0; });
  }
};

struct Enclose {
  const NodeBox* children;
  std::int64_t child_count;
  NodeBox* parents;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t parent) const {
    NodeBox all = children[parent * kFanOut];
    for (std::int64_t child = parent * kFanOut + 1; child < std::min((parent + 1) * kFanOut, child_count); ++child) {
      const NodeBox box = children[child];
      all = {each_axis([&](int axis) { return std::min(all.low[axis], box.low[axis]); }),
             each_axis([&](int axis) { return std::max(all.high[axis], box.high[axis]); })};
    }
    parents[parent] = all;
  }
};

} // namespace

ObstacleTree::ObstacleTree(Context owner, const Affine& frame_to_world, Buffer<NodeBox> leaves)
    : context(std::move(owner)), to_world(frame_to_world) {
  levels.push_back(std::move(leaves));
  while (levels.back().size() > kFanOut) {
    Buffer<NodeBox> parents(context, divide_up<std::size_t>(levels.back().size(), kFanOut));
    for_each(context, std::ssize(parents), Enclose{levels.back().data(), std::ssize(levels.back()), parents.data()});
    levels.push_back(std::move(parents));
  }
  view.frame = Frame::of(to_world);
  for (const Buffer<NodeBox>& level : levels) {
    view.levels[view.level_count] = level.data();
    view.counts[view.level_count++] = static_cast<std::uint32_t>(level.size());
  }
}

void grow_regions(const Context& context, const GrowJob& job, std::size_t seed_count) {
  for_each_team<Grower::Workspace>(context, seed_count, Grow{job});
}

std::vector<std::uint8_t> find_touched(const ObstacleTree& tree, const cert::Faces<cert::kAnyDimension>& faces,
                                       std::uint32_t regions, double rounding) {
  Buffer<std::uint8_t> touched(tree.context, regions);
  for_each_team<SearchStack>(tree.context, regions, FindTouch{tree.view, faces, rounding, touched.data()});
  return touched.to_host();
}

} // namespace cubrick::growing
