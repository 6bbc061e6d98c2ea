#include "grow/voxel_mask.hpp"

#include "device/backend.hpp"
#include "volume/access.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/primitives.hpp>

namespace cubrick::growing {
namespace {

constexpr std::int64_t kWords = BrickBits::kWords;

/// The first voxel of a word's cube within its brick.
CUBRICK_INLINE Index3 cube_origin(std::int64_t word) {
  return each_axis([&](int axis) {
    const std::int64_t bits = word >> axis;
    return 4 * ((bits & 1) | (bits >> 2 & 2) | (bits >> 4 & 4) | (bits >> 6 & 8));
  });
}

/// Where a word of some bricks is among those of all.
CUBRICK_INLINE std::int64_t word_among_all(const Index3* origins, const Index3& grid, std::int64_t word) {
  const Index3 brick = each_axis([&](int axis) { return origins[word / kWords][axis] / BrickGrid::kEdge; });
  return ((brick.z * grid.y + brick.y) * grid.x + brick.x) * kWords + word % kWords;
}

/// A word whose cube begins before the box keeps its bits from there, so layers can come in any chunks, in order.
template <class T> struct MarkWord {
  Voxels<T> voxels;
  Box box;
  double slope;
  double intercept;
  bool has_level;
  double level;
  bool inside_is_above;
  const Index3* origins;
  std::uint64_t* words;

  [[nodiscard]] CUBRICK_INLINE bool is_occupied(T stored) const {
    const double value = slope * static_cast<double>(stored) + intercept;
    return has_level ? std::isnan(value) || (value >= level) == inside_is_above : value != 0;
  }

  CUBRICK_HOST_DEVICE void operator()(std::int64_t word) const {
    const Index3 origin = origins[word / kWords] + cube_origin(word % kWords) - box.origin;
    const Index3 end = each_axis([&](int axis) { return std::min<std::int64_t>(4, box.size[axis] - origin[axis]); });
    std::uint64_t bits = origin.z < 0 ? words[word] : 0;
    for (std::int64_t z = std::max<std::int64_t>(-origin.z, 0); z < end.z; ++z) {
      for (std::int64_t y = 0; y < end.y; ++y) {
        for (std::int64_t x = 0; x < end.x; ++x) {
          bits |= std::uint64_t{is_occupied(voxels.at(origin + Index3{x, y, z}))} << (16 * z + 4 * y + x);
        }
      }
    }
    words[word] = bits;
  }
};

/// Cuts each word's voxels into boxes, greedily. Without `boxes` it counts them into `ends`.
struct CutWord {
  const Index3* origins;
  const std::uint64_t* words;
  const std::uint64_t* except;
  Index3 grid;
  std::uint64_t* ends;
  NodeBox* boxes;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t word) const {
    std::uint64_t bits = words[word] & ~(except != nullptr ? except[word_among_all(origins, grid, word)] : 0);
    std::uint64_t count = 0;
    for (; bits != 0; ++count) {
      std::uint32_t half = static_cast<std::uint32_t>(bits) != 0 ? bits : bits >> 32;
      const std::uint32_t first = take_lowest_bit(half) + (static_cast<std::uint32_t>(bits) != 0 ? 0 : 32);
      const Index3 low{first % 4, first / 4 % 4, first / 16};
      std::uint64_t taken = std::uint64_t{1} << first;
      const auto stretch = [&](int axis) {
        std::int64_t end = low[axis] + 1;
        const int step = 1 << 2 * axis;
        for (; end < 4 && (taken << step & ~bits) == 0; ++end) {
          taken |= taken << step;
        }
        return end;
      };
      const std::int64_t x = stretch(0);
      const std::int64_t y = stretch(1);
      const Index3 high{x, y, stretch(2)};
      bits &= ~taken;
      if (boxes != nullptr) {
        const Index3 origin = origins[word / kWords] + cube_origin(word % kWords);
        boxes[ends[word] - 1 - count] = {(origin + low).as<float>(), (origin + high).as<float>()};
      }
    }
    if (boxes == nullptr) {
      ends[word] = count;
    }
  }
};

struct WriteWord {
  const Index3* origins;
  const std::uint64_t* words;
  Index3 grid;
  std::uint64_t* all;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t word) const {
    all[word_among_all(origins, grid, word)] = words[word];
  }
};

BrickBits bits_for(const Context& context, std::span<const Box> bricks) {
  std::vector<Index3> origins(bricks.size());
  std::ranges::transform(bricks, origins.begin(), &Box::origin);
  return {{context, origins}, {context, bricks.size() * kWords}};
}

} // namespace

VoxelMask::VoxelMask(Context context, const VolumeSource& volume, const Occupied& occupied, const Monitor& monitor)
    : context_(std::move(context)), info_(volume.info()), occupied_(occupied) {
  validate(volume);
  if (occupied.level && !is_finite(*occupied.level)) {
    throw InvalidArgument("the level of occupied voxels must be a finite number");
  }
  if (!info_.index_to_world.invertible()) {
    throw InvalidArgument("cannot grow regions in a volume whose axes are not independent");
  }
  if (std::max({info_.size.x, info_.size.y, info_.size.z}) > 1 << 24) { // Boxes are floats.
    throw LimitExceeded("cannot grow regions in a volume of over 16,777,216 voxels on an axis");
  }
  const BrickGrid grid(info_.size);
  grid_ = grid.size();
  all_ = bits_for(context_, grid.newer_than(std::vector<Version>(grid.count(), 1), 0));
  mark(volume, {{}, info_.size}, all_, {0, std::ssize(all_.origins)}, monitor);
}

void VoxelMask::mark(const VolumeSource& voxels, const Box& box, BrickBits& bits, const Range& bricks,
                     const Monitor& monitor) const {
  const auto queue = [&](const VolumeView& view, const Box& part, const Range& some) {
    with_voxel_type(info_.type, [&]<class T>(T) {
      for_each(context_, some.count * kWords,
               MarkWord<T>{{view.data, view.strides},
                           part,
                           info_.slope,
                           info_.intercept,
                           occupied_.level.has_value(),
                           occupied_.level.value_or(0),
                           occupied_.inside == Inside::above,
                           bits.origins.data() + some.first,
                           bits.words.data() + some.first * kWords});
    });
  };
  if (is_resident(voxels, context_.device())) {
    queue(*voxels.memory(), box, bricks);
    context_.synchronize();
    return;
  }
  const std::int64_t in_layer = bricks.count / divide_up(box.size.z, BrickGrid::kEdge);
  const auto mark_chunk = [&](const Chunk& chunk) {
    const std::int64_t first = chunk.layers.first / BrickGrid::kEdge;
    queue(chunk.input, {box.origin + Index3{0, 0, chunk.layers.first}, chunk.input.info.size},
          {bricks.first + first * in_layer, (divide_up(chunk.layers.end(), BrickGrid::kEdge) - first) * in_layer});
  };
  stream_chunks(context_, voxels, mark_chunk, {}, {}, monitor);
}

BrickBits VoxelMask::read(const VolumeView& volume, std::span<const Box> bricks) const {
  BrickBits bits = bits_for(context_, bricks);
  if (is_resident(volume, context_.device())) {
    mark(volume, {{}, info_.size}, bits, {0, std::ssize(bricks)}, {});
    return bits;
  }
  for (std::int64_t brick = 0; brick < std::ssize(bricks); ++brick) {
    mark(volume.cropped(bricks[brick]), bricks[brick], bits, {brick, 1}, {});
  }
  return bits;
}

void VoxelMask::write(const BrickBits& bricks) {
  for_each(context_, std::ssize(bricks.words),
           WriteWord{bricks.origins.data(), bricks.words.data(), grid_, all_.words.data()});
}

std::shared_ptr<ObstacleTree> VoxelMask::tree_of(const BrickBits& bricks, const std::uint64_t* except) const {
  Buffer<std::uint64_t> ends(context_, bricks.words.size());
  CutWord cut{bricks.origins.data(), bricks.words.data(), except, grid_, ends.data(), nullptr};
  for_each(context_, std::ssize(ends), cut);
  inclusive_scan(context_, ends, ends);
  std::uint64_t count = 0;
  if (!ends.empty()) {
    context_.backend().copy_out(&count, ends.data() + ends.size() - 1, sizeof count);
  }
  if (count > INT32_MAX) {
    throw LimitExceeded("cannot grow regions among occupied voxels that make over 2,147,483,647 boxes");
  }
  Buffer<NodeBox> leaves(context_, count);
  cut.boxes = leaves.data();
  for_each(context_, count > 0 ? std::ssize(ends) : 0, cut);

  Affine corners_to_world = info_.index_to_world;
  corners_to_world.set_column(3, info_.index_to_world.apply({-0.5, -0.5, -0.5}));
  auto tree = std::make_shared<ObstacleTree>(context_, corners_to_world, std::move(leaves));
  const Block whole = tree->view.frame.block({{}, info_.size.as<float>()});
  const Vec3d half = magnitudes(whole.arms.x) + magnitudes(whole.arms.y) + magnitudes(whole.arms.z);
  tree->bounds = {whole.centre - half, whole.centre + half};
  tree->voxels = info_.size;
  return tree;
}

} // namespace cubrick::growing
