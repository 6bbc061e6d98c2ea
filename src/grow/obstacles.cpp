#include "core/fail.hpp"
#include "grow/grower.hpp"
#include "grow/shape_list.hpp"
#include "grow/voxel_mask.hpp"
#include "volume/monitor.hpp"

#include <cubrick/detail/parallel.hpp>

#include <random>

namespace cubrick {
namespace {

using namespace growing;

void validate(const GrowOptions& options) {
  if (!(options.reach > 0)) {
    fail<InvalidArgument>("a region's reach is {}: give a distance above zero", options.reach);
  }
  if (const std::optional<Bounds>& box = options.bounds) {
    cert::validate_shape(std::array{box->low, box->high}, 0, "a corner of bounds", 0);
    if (box->low.x >= box->high.x || box->low.y >= box->high.y || box->low.z >= box->high.z) {
      throw InvalidArgument("the bounds are empty: on each axis, give a low end below the high end");
    }
  }
}

/// The box that regions stay in. For a volume that is its own, which its walls make needless.
Bounds bounds_for(const ObstacleTree& tree, const std::optional<Bounds>& seeds, const GrowOptions& options) {
  if (options.bounds) {
    return *options.bounds;
  }
  if (!tree.bounds) {
    throw InvalidArgument("there is no obstacle, so give bounds to grow regions in");
  }
  if (tree.voxels) {
    return *tree.bounds;
  }
  const Bounds all = joined(*tree.bounds, seeds.value_or(*tree.bounds));
  const Vec3d size = all.high - all.low;
  return widened(all, size == Vec3d{} ? 1 : size[dominant_axis(size)] / 4);
}

void add_volume_walls(GrowJob& job, const ObstacleTree& tree, const Index3& voxels) {
  const Block whole = tree.view.frame.block({{}, voxels.as<float>()});
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d normal = normalized(cross(whole.arms[(axis + 1) % 3], whole.arms[(axis + 2) % 3]));
    for (const Vec3d& side : {normal, normal * -1.0}) {
      job.walls[job.wall_count++] = {side, highest(whole, side) - job.rounding};
    }
  }
}

Region region_of(std::span<const Face3> faces) {
  Region region{3, {}};
  region.faces.reserve(4 * faces.size());
  for (const Face3& face : faces) {
    region.faces.append_range(std::array{face.normal.x, face.normal.y, face.normal.z, face.offset});
  }
  return region;
}

/// Whether to make regions, or only to tell which seeds are free.
enum class Wanted : std::uint8_t { regions, seeds };

/// The call makes `in_all` regions, of which `earlier` are done.
Growth grow_in(const ObstacleTree& tree, const ShapeList& list, const Bounds& bounds, const GrowOptions& options,
               Wanted wanted, std::size_t in_all, std::size_t earlier = 0) {
  const Context& context = tree.context;
  const Buffer<Vec3d> vertices(context, list.vertices);
  GrowJob job{tree.view, nullptr, vertices.data(), {}, 0, 0, nullptr, nullptr};
  job.rounding = rounding_within(tree.bounds.value_or(bounds));
  if (tree.voxels) {
    add_volume_walls(job, tree, *tree.voxels);
  }
  const Bounds most = tree.voxels && !options.bounds ? widened(bounds, kInfinity) : bounds;
  const Affine to_frame = tree.to_world.inverse();

  const std::size_t faces_each = wanted == Wanted::regions ? kMostFaces : 0;
  const std::size_t most_regions = context.device().is_cuda() ? 8192 : 512 * detail::thread_count();
  const std::size_t piece =
      std::clamp<std::size_t>(context.budget_left() / 2 / (sizeof(Seed) + faces_each * sizeof(Face3)), 1,
                              (faces_each > 0 ? 1 : 128) * most_regions);
  Growth growth;
  for (std::size_t first = 0; first < list.shapes.size(); first += piece) {
    throw_if_stopped(options.monitor);
    std::vector<Seed> seeds(std::min(piece, list.shapes.size() - first));
    for (std::size_t index = first; Seed& seed : seeds) {
      const double reach = wanted == Wanted::regions ? options.reach : 8 * list.shapes[index].rounding;
      const Bounds near = widened(list.boxes[index], reach);
      seed = {list.shapes[index],
              to_frame.apply(middle_of(list.boxes[index])),
              {each_axis([&](int axis) { return std::max(near.low[axis], most.low[axis]); }),
               each_axis([&](int axis) { return std::min(near.high[axis], most.high[axis]); })}};
      ++index;
    }
    const Buffer<Seed> on_device(context, seeds);
    Buffer<Face3> faces(context, seeds.size() * faces_each);
    Buffer<std::uint32_t> face_counts(context, seeds.size());
    job.seeds = on_device.data();
    job.faces = faces.data();
    job.face_counts = face_counts.data();
    grow_regions(context, job, seeds.size());
    const std::vector<Face3> grown = faces.to_host();
    for (std::size_t index = 0; const std::uint32_t count : face_counts.to_host()) {
      if (count == 0) {
        growth.blocked.push_back(first + index);
      } else {
        growth.seeds.push_back(middle_of(list.boxes[first + index]));
        if (wanted == Wanted::regions) {
          growth.regions.push_back(region_of(std::span(grown).subspan(index * kMostFaces, count)));
        }
      }
      ++index;
    }
    const std::size_t done = earlier + (wanted == Wanted::regions ? first + seeds.size() : 0);
    report_progress(options.monitor, static_cast<std::int64_t>(done), static_cast<std::int64_t>(in_all));
  }
  return growth;
}

ShapeList list_of(std::span<const Vec3d> points) {
  ShapeList list;
  for (std::size_t index = 0; index < points.size(); ++index) {
    list.add(points.subspan(index, 1), 0, "seed", index);
  }
  return list;
}

/// Four for each region if they are easy to find, and otherwise those among some millions of samples.
std::vector<Vec3d> sample_free_points(const ObstacleTree& tree, const Bounds& bounds, const GrowOptions& options,
                                      std::size_t regions) {
  const Bounds known = tree.voxels ? tree.bounds.value_or(bounds) : bounds;
  std::mt19937_64 engine(options.random_seed);
  const auto sample = [&](int axis) { // The standard's distributions differ between libraries.
    return std::lerp(std::max(bounds.low[axis], known.low[axis]), std::min(bounds.high[axis], known.high[axis]),
                     0x1p-53 * static_cast<double>(engine() >> 11));
  };
  std::vector<Vec3d> free;
  const std::size_t most_samples = (std::size_t{1} << 21) + 64 * regions;
  for (std::size_t sampled = 0; free.size() < 4 * regions && sampled < most_samples;) {
    std::vector<Vec3d> points(std::min<std::size_t>(std::max(sampled, 5 * regions + 64), 1 << 20));
    std::ranges::generate(points, [&] { return each_axis(sample); });
    free.append_range(grow_in(tree, list_of(points), bounds, options, Wanted::seeds, regions).seeds);
    sampled += points.size();
  }
  return free;
}

} // namespace

Obstacles::Obstacles(const Context& context, const Scene& scene) : tree_(tree_of(context, scene)) {}

Obstacles::Obstacles(const Context& context, const VolumeSource& volume, const Occupied& occupied,
                     const Monitor& monitor)
    : tree_(VoxelMask(context, volume, occupied, monitor).tree()) {}

Growth Obstacles::grow(std::span<const Convex> seeds, const GrowOptions& options) const {
  validate(options);
  ShapeList list;
  for (std::size_t index = 0; const Convex& seed : seeds) {
    list.add(seed.vertices, seed.radius, "seed", index++);
  }
  return grow_in(*tree_, list, bounds_for(*tree_, list.bounds, options), options, Wanted::regions, seeds.size());
}

Growth Obstacles::grow(std::span<const Vec3d> seeds, const GrowOptions& options) const {
  validate(options);
  const ShapeList list = list_of(seeds);
  return grow_in(*tree_, list, bounds_for(*tree_, list.bounds, options), options, Wanted::regions, seeds.size());
}

Growth Obstacles::grow(std::size_t count, const GrowOptions& options) const {
  if (count > Growth::kMostRegions) {
    fail<LimitExceeded>("cannot grow {} regions at once: the most is {}", count, Growth::kMostRegions);
  }
  validate(options);
  const Bounds bounds = bounds_for(*tree_, {}, options);
  std::vector<Vec3d> open = sample_free_points(*tree_, bounds, options, count);
  std::vector<Vec3d> covered;
  Growth growth;
  // Few rounds, since on a GPU one region takes as long as thousands.
  for (auto goal = divide_up<std::size_t>(count, 27); growth.regions.size() < count; goal *= 3) {
    goal = std::min(goal, count);
    const std::size_t due = goal - growth.regions.size();
    while (open.size() < due && !covered.empty()) {
      open.push_back(covered.back());
      covered.pop_back();
    }
    if (open.size() < due) {
      fail<LimitExceeded>("found room for only {} of {} regions: check the bounds and what counts as occupied, or give "
                          "seeds",
                          growth.regions.size() + open.size(), count);
    }
    Growth round = grow_in(*tree_, list_of(std::span(open).last(due)), bounds, options, Wanted::regions, count,
                           growth.regions.size());
    open.resize(open.size() - due);
    if (goal < count) {
      CertSet grown(tree_->context);
      grown.insert(round.regions);
      const std::vector<Location> places = grown.locate({reinterpret_cast<double*>(open.data()), 3 * open.size()});
      for (std::size_t index = 0; const Vec3d& point : std::exchange(open, {})) {
        (places[index++].region < 0 ? open : covered).push_back(point);
      }
    }
    growth.regions.append_range(round.regions | std::views::as_rvalue);
    growth.seeds.append_range(round.seeds);
  }
  return growth;
}

} // namespace cubrick
