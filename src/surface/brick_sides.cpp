#include "surface/brick_sides.hpp"

#include "core/byte_size.hpp"
#include "device/backend.hpp"

namespace cubrick::surface {

SideTable::SideTable(const Context& context, const VolumeSource& source, double limit) {
  const std::span<const ValueRange> ranges = source.brick_ranges();
  // A GPU reads a small volume faster than it takes a table. A tight budget is left to the job.
  const bool is_worth_it = !context.device().is_cuda() || std::cmp_greater(source.info().bytes(), 64 * kMiB);
  if (ranges.empty() || !is_worth_it || context.budget_left() < 4 * context.backend().footprint(ranges.size()) + kMiB) {
    return;
  }
  std::vector<Side> sides(ranges.size());
  std::ranges::transform(ranges, sides.begin(), [&](const ValueRange& range) {
    const Side if_not_all_below = range.min >= limit ? Side::not_below : Side::both;
    return range.max < limit ? Side::below : if_not_all_below;
  });
  const auto open = static_cast<std::size_t>(std::ranges::count(sides, Side::both));
  if (open < sides.size()) {
    table_ = Buffer<Side>(context, sides);
    const Vec3<std::int32_t> bricks = BrickGrid(source.info().size).size().as<std::int32_t>();
    sides_ = {table_.data(), bricks.x, bricks.y, 0, static_cast<double>(open) / static_cast<double>(sides.size())};
  }
}

} // namespace cubrick::surface
