#include "cert/bound.hpp"
#include "cert/grid.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/primitives.hpp>

namespace cubrick::cert {
namespace {

/// A cell above a region, so that entries sort by cell and then by region.
using Entry = std::uint64_t;
constexpr Entry kNoEntry = UINT64_MAX;
/// Cells are halved until there are so many entries, or so many cells, for each region.
constexpr std::size_t kEntriesEach = 20;
constexpr std::size_t kCellsEach = 16;
constexpr std::uint32_t kSampledBoxes = 2048;

/// More than a query's rounding, within the extent.
CUBRICK_INLINE double padding(double extent) { return 0x1p-38 * extent; }

template <int kDimension> struct RegionRows {
  const double* first;
  int rows;
  Dimension<kDimension> dimension;

  [[nodiscard]] CUBRICK_INLINE int count() const { return rows; }
  [[nodiscard]] CUBRICK_INLINE double normal(int row, int axis) const {
    return first[std::ptrdiff_t{row} * (dimension.count() + 1) + axis];
  }
  [[nodiscard]] CUBRICK_INLINE double offset(int row) const { return normal(row, dimension.count()); }
};

/// One side of one region's box. An empty region's are infinite, and inside out.
template <int kDimension> struct FindSide {
  Faces<kDimension> faces;
  double extent;
  double* boxes;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const int size = faces.dimension.count();
    const std::uint32_t* starts = faces.starts + at / size / 2;
    const RegionRows<kDimension> rows{faces.unit + faces.row(starts[0]), static_cast<int>(starts[1] - starts[0]),
                                      faces.dimension};
    const double sign = at / size % 2 == 0 ? -1 : 1;
    boxes[at] = sign * (Bounder(faces.dimension, rows, extent).upper(at % size, sign) + padding(extent));
  }
};

struct SampleBoxes {
  const double* boxes;
  std::uint32_t regions;
  int numbers;
  double* sample;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    constexpr std::uint64_t prime = 2654435761; // A plain stride could fall in step with a lattice of regions.
    sample[at] = boxes[at / numbers * prime % regions * numbers + at % numbers];
  }
};

/// At first there is one cell.
struct EnterRegion {
  const double* boxes;
  int dimension;
  Entry* entries;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t region) const {
    const double* box = boxes + region * 2 * dimension;
    bool has_points = true;
    for (int axis = 0; axis < dimension; ++axis) {
      has_points = has_points && box[axis] <= box[dimension + axis];
    }
    entries[region] = has_points ? region : kNoEntry;
  }
};

/// All lower halves come before all upper ones, which keeps the entries sorted.
template <int kDimension> struct HalveEntry {
  Faces<kDimension> faces;
  Cuts cuts;
  const double* boxes;
  double slack;
  int level;
  int cut_axis;
  const Entry* entries;
  Entry* lower;
  Entry* upper;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const Entry entry = entries[at];
    const auto region = static_cast<std::uint32_t>(entry);
    const double* box = boxes + std::size_t{region} * 2 * faces.dimension.count();
    Point<kDimension> low{};
    Point<kDimension> high{};
    double cut = 0;
    double below = 0;
    double above = 0;
    faces.dimension.each([&](int axis) {
      low.at[axis] = box[axis];
      high.at[axis] = box[faces.dimension.count() + axis];
      const double* next = cuts.descend(axis, [&](std::uint32_t earlier, double place) {
        const bool is_upper = (entry >> (32 + earlier) & 1) != 0;
        low.at[axis] = is_upper ? std::max(low.at[axis], place) : low.at[axis];
        high.at[axis] = is_upper ? high.at[axis] : std::min(high.at[axis], place);
        return is_upper;
      });
      if (axis == cut_axis) {
        cut = *next;
        below = cut - low.at[axis];
        above = high.at[axis] - cut;
      }
    });
    bool in_lower = below > 0;
    bool in_upper = above >= 0;
    if (in_lower && in_upper) {
      for (std::uint32_t face = faces.starts[region]; face < faces.starts[region + 1]; ++face) {
        const double* numbers = faces.unit + faces.row(face);
        double least = -numbers[faces.dimension.count()];
        faces.dimension.each([&](int axis) {
          least = multiply_add(numbers[axis], numbers[axis] > 0 ? low.at[axis] : high.at[axis], least);
        });
        const double rate = numbers[cut_axis];
        in_lower = in_lower && least - std::min(rate, 0.0) * above <= slack;
        in_upper = in_upper && least + std::max(rate, 0.0) * below <= slack;
      }
    }
    lower[at] = in_lower ? entry : kNoEntry;
    upper[at] = in_upper ? entry | Entry{1} << (32 + level) : kNoEntry;
  }
};

struct IsEntry {
  CUBRICK_HOST_DEVICE bool operator()(Entry entry) const { return entry != kNoEntry; }
};

struct MakeLists {
  const Entry* entries;
  std::int64_t entry_count;
  std::int64_t cell_count;
  std::uint32_t* starts;
  std::uint32_t* lists;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    if (at < entry_count) {
      lists[at] = static_cast<std::uint32_t>(entries[at]);
    }
    if (at <= cell_count) {
      std::int64_t first = 0;
      for (std::int64_t end = entry_count; first < end;) {
        const std::int64_t middle = (first + end) / 2;
        const bool is_before = entries[middle] < static_cast<Entry>(at) << 32;
        first = is_before ? middle + 1 : first;
        end = is_before ? end : middle;
      }
      starts[at] = static_cast<std::uint32_t>(first);
    }
  }
};

GridPlan plan_for(const Context& context, const Buffer<double>& boxes, std::uint32_t regions, int dimension) {
  const int numbers = 2 * dimension;
  Buffer<double> sample(context, std::size_t{std::min(regions, kSampledBoxes)} * numbers);
  for_each(context, std::ssize(sample), SampleBoxes{boxes.data(), regions, numbers, sample.data()});
  const std::vector<double> sampled = sample.to_host();
  std::vector<double> kept;
  for (auto box = sampled.begin(); box != sampled.end(); box += numbers) {
    if (std::equal(box, box + dimension, box + dimension, std::less_equal{})) {
      kept.insert(kept.end(), box, box + numbers);
    }
  }
  return GridPlan::of(kept, dimension);
}

/// A GPU sets the largest stack aside for every thread that it can hold, outside any budget. That of up to 8 dimensions
/// fits what it has set aside anyway.
template <int kDimension>
void find_boxes(const Context& context, const Faces<kDimension>& faces, double extent, Buffer<double>& boxes) {
  constexpr int few = 8;
  if (kDimension == kAnyDimension && faces.dimension.count() <= few) {
    for_each(context, std::ssize(boxes), FindSide<-few>{faces.template as<-few>(), extent, boxes.data()});
  } else {
    for_each(context, std::ssize(boxes), FindSide<kDimension>{faces, extent, boxes.data()});
  }
}

template <int kDimension>
Index build(const Context& context, const Faces<kDimension>& faces, std::uint32_t regions, double extent) {
  const int dimension = faces.dimension.count();
  Buffer<double> boxes(context, std::size_t{regions} * 2 * dimension);
  find_boxes(context, faces, extent, boxes);
  const GridPlan plan = plan_for(context, boxes, regions, dimension);
  Index index;
  index.heaps = Buffer<double>(context, plan.heaps);
  Cuts cuts{index.heaps.data()};

  // The last level may double the entries, in two arrays. As much again is left for the lists and the queries.
  const std::size_t affordable = std::max<std::size_t>(context.budget_left() / (8 * sizeof(Entry)), regions);
  const std::size_t most_entries = std::min({kEntriesEach * regions, affordable, std::size_t{1} << 29});
  const std::size_t most_cells = std::min(kCellsEach * regions, affordable);
  Buffer<Entry> halves(context, std::max<std::size_t>(2 * most_entries, regions));
  Buffer<Entry> entries(context, halves.size());
  const auto keep_entries = [&](std::size_t count) {
    return copy_if(context, Items<const Entry>(halves).part(0, count), entries, IsEntry{});
  };
  for_each(context, regions, EnterRegion{boxes.data(), dimension, halves.data()});
  std::size_t count = keep_entries(regions);
  int level = 0;
  for (; level < std::ssize(plan.axes) && count <= most_entries && (std::size_t{2} << level) <= most_cells; ++level) {
    for_each(context, static_cast<std::int64_t>(count),
             HalveEntry<kDimension>{faces, cuts, boxes.data(), padding(extent), level, plan.axes[level], entries.data(),
                                    halves.data(), halves.data() + count});
    count = keep_entries(2 * count);
    cuts.levels[plan.axes[level]] |= 1U << level;
  }
  halves = {};

  const std::int64_t cells = std::int64_t{1} << level;
  index.list_starts = Buffer<std::uint32_t>(context, cells + 1);
  index.lists = Buffer<std::uint32_t>(context, count);
  for_each(context, std::max(cells + 1, std::ssize(index.lists)),
           MakeLists{entries.data(), std::ssize(index.lists), cells, index.list_starts.data(), index.lists.data()});
  context.synchronize();
  index.grid = {cuts, index.list_starts.data(), index.lists.data(), regions, extent};
  return index;
}

} // namespace

Index build_index(const Context& context, const Faces<kAnyDimension>& faces, std::uint32_t regions, double extent) {
  Index index;
  with_dimension(faces.dimension.count(), [&]<int kDimension>(Dimension<kDimension>) {
    index = build(context, faces.as<kDimension>(), regions, extent);
  });
  return index;
}

} // namespace cubrick::cert
