#include "render/window.hpp"

#include "core/fail.hpp"
#include "core/vectors.hpp"
#include "sample/sampler.hpp"
#include "sample/values.hpp"

#include <algorithm>
#include <numeric>

namespace cubrick::rendering {
namespace {

void keep_finite(std::vector<double>& values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
}

/// Leaves out a share of the values at each end, or none if that would leave just one value.
ValueRange central_range(std::vector<double>& values, double low_share, double high_share) {
  if (values.empty()) {
    return {};
  }
  const auto count = static_cast<double>(values.size());
  const auto low = values.begin() + static_cast<std::ptrdiff_t>(low_share * count);
  const auto high = values.end() - 1 - static_cast<std::ptrdiff_t>(high_share * count);
  std::nth_element(values.begin(), high, values.end());
  std::nth_element(values.begin(), low, high);
  if (*low < *high) {
    return {*low, *high};
  }
  const auto [least, most] = std::ranges::minmax(values);
  return {least, most};
}

/// One value is black or clear if it is zero, and otherwise white or solid.
ValueRange widened(const ValueRange& range) {
  if (range.min < range.max) {
    return range;
  }
  return range.min == 0 ? ValueRange{0, 1} : ValueRange{range.min - std::abs(range.min), range.min};
}

/// The value that parts those from `range.min` up into two classes with the most variance between them (Otsu, 1979).
double parting_value(std::span<const double> values, const ValueRange& range) {
  constexpr int bins = 256;
  std::array<double, bins> counts{};
  const double width = (range.max - range.min) / bins;
  double sum = 0;
  double all = 0;
  for (const double value : values) {
    if (value >= range.min) {
      const auto bin = static_cast<int>(std::min(bins - 1.0, (value - range.min) / width));
      ++counts.at(bin);
      sum += bin;
      ++all;
    }
  }
  double best = 0;
  int first_best = 0;
  int last_best = 0;
  double below = 0;
  double sum_below = 0;
  for (int bin = 0; bin + 1 < bins; ++bin) {
    below += counts.at(bin);
    sum_below += bin * counts.at(bin);
    const double gap = sum * below - sum_below * all;
    const double variance = below > 0 && below < all ? gap * gap / (below * (all - below)) : 0;
    first_best = variance > best ? bin : first_best;
    best = std::max(best, variance);
    last_best = variance == best ? bin : last_best;
  }
  return range.min + width * (0.5 * (first_best + last_best) + 1);
}

struct Survey {
  /// Of voxels spread evenly through the volume, and of the outermost of those.
  std::vector<double> values;
  std::vector<double> border;
};

Survey survey(const Context& context, const VolumeSource& source, const Monitor& monitor) {
  const VolumeInfo& info = source.info();
  const Index3 size = each_axis([&](int axis) { return std::min(info.size[axis], kSurveyEdge); });
  const Vec3d step =
      each_axis([&](int axis) { return static_cast<double>(info.size[axis]) / static_cast<double>(size[axis]); });
  Affine lattice;
  for (int axis = 0; axis < 3; ++axis) {
    lattice.set_column(axis, info.index_to_world.column(axis) * step[axis]);
  }
  lattice.set_column(3, info.index_to_world.apply((step - Vec3d{1, 1, 1}) * 0.5));
  Survey found{values_of(context, resample(context, source, size, lattice, Interpolation::nearest, monitor).view()),
               {}};
  for (std::int64_t row = 0; row < size.y * size.z; ++row) {
    const std::int64_t y = row % size.y;
    const std::int64_t z = row / size.y;
    const bool is_outer = y == 0 || z == 0 || y == size.y - 1 || z == size.z - 1;
    for (std::int64_t x = 0; x < size.x; x += is_outer ? 1 : std::max<std::int64_t>(size.x - 1, 1)) {
      found.border.push_back(found.values[row * size.x + x]);
    }
  }
  keep_finite(found.values);
  return found;
}

/// Where the background ends. If what lies above that fills much of the border, the picture would show a box, so
/// it is parted again, until it stands free.
double least_shown(const Survey& found, ValueRange range) {
  constexpr int most_partings = 4;
  for (int parting = 0; parting < most_partings; ++parting) {
    range.min = parting_value(found.values, range);
    const auto shown = std::ranges::count_if(found.border, [&](double value) { return value > range.min; });
    const double most_of_border = parting == 0 ? 0.15 : 0.06;
    if (static_cast<double>(shown) <= most_of_border * static_cast<double>(found.border.size())) {
      break;
    }
  }
  return range.min;
}

} // namespace

void validate(const ValueRange& window) {
  if (!std::isnormal(window.max - window.min) || window.max < window.min) {
    fail<InvalidArgument>("a window cannot run from {} to {}: give two finite values, the lower first", window.min,
                          window.max);
  }
}

ValueRange slice_window(const Context& context, const VolumeView& slice, int flat) {
  constexpr std::int64_t most_values = 1 << 20;
  std::int64_t step = divide_up(slice.info.voxels(), most_values);
  while (std::gcd(step, slice.info.size[flat == 0 ? 1 : 0]) > 1) { // Or some columns would never be seen.
    ++step;
  }
  std::vector<double> values;
  std::int64_t seen = 0;
  for_each_band(slice, flat, [&](const VolumeView& band) {
    std::ranges::copy_if(values_of(context, band), std::back_inserter(values),
                         [&](double) { return seen++ % step == 0; });
  });
  keep_finite(values);
  const ValueRange range = central_range(values, 0.005, 0.002);
  return widened(range.min == range.max && step > 1 ? value_range(context, slice).value_or(range) : range);
}

ValueRange volume_window(const Context& context, const VolumeSource& source, RenderMode mode, const Monitor& monitor) {
  Survey found = survey(context, source, monitor);
  // Most of a volume is background, over which a ray's maximum rises anyway.
  ValueRange range = central_range(found.values, mode == RenderMode::maximum ? 0.5 : 0.005, 0.001);
  if (range.min == range.max) { // The survey can miss a small feature.
    range = value_range(context, source, monitor).value_or(range);
    found.values = {range.min, range.max};
  }
  if (range.min == range.max) {
    return widened(range);
  }
  // Rays meet greater values than the survey does.
  return mode == RenderMode::maximum ? ValueRange{range.min, range.max + (range.max - range.min) / 3}
                                     : widened({least_shown(found, range), range.max});
}

} // namespace cubrick::rendering
