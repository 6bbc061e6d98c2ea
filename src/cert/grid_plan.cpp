#include "cert/grid.hpp"

#include <bit>

namespace cubrick::cert {
namespace {

/// Where each box starts and ends on one axis, as a share of all starts and ends.
struct Spans {
  std::vector<float> low;
  std::vector<float> high;
  int levels = 0;

  [[nodiscard]] float cells(std::size_t box, int level_count) const {
    const auto across = static_cast<float>(1 << level_count);
    return static_cast<float>(static_cast<int>(high[box] * across) - static_cast<int>(low[box] * across) + 1);
  }
};

Spans place_cuts(std::span<const double> boxes, std::size_t dimension, std::size_t axis, std::span<double> heap) {
  std::vector<double> ends;
  for (std::size_t at = axis; at < boxes.size(); at += dimension) {
    ends.push_back(boxes[at]);
  }
  std::vector<double> sorted = ends;
  std::ranges::sort(sorted);
  for (std::size_t node = 1; node < heap.size(); ++node) {
    const std::size_t row = std::bit_floor(node);
    heap[node] = sorted[(2 * (node - row) + 1) * sorted.size() / (2 * row)];
  }
  Spans spans;
  for (std::size_t end = 0; end < ends.size(); ++end) {
    const auto rank = std::ranges::upper_bound(sorted, ends[end]) - sorted.begin() - 1;
    (end % 2 == 0 ? spans.low : spans.high).push_back(static_cast<float>(rank) / static_cast<float>(ends.size()));
  }
  return spans;
}

} // namespace

GridPlan GridPlan::of(std::span<const double> boxes, int dimension) {
  const auto size = static_cast<std::size_t>(dimension);
  GridPlan plan{std::vector<double>(size * kCutsOnAnAxis), {}};
  if (boxes.empty()) {
    return plan;
  }
  std::vector<Spans> axes(size);
  for (std::size_t axis = 0; axis < size; ++axis) {
    axes[axis] = place_cuts(boxes, size, axis, std::span(plan.heaps).subspan(axis * kCutsOnAnAxis, kCutsOnAnAxis));
  }
  // Each level takes the axis that adds the fewest entries to the lists.
  std::vector<float> entries(boxes.size() / (2 * size), 1);
  const auto entries_after = [&](const Spans& spans, std::size_t box) {
    return entries[box] * spans.cells(box, spans.levels + 1) / spans.cells(box, spans.levels);
  };
  const auto cost = [&](const Spans& spans) {
    float sum = 0;
    for (std::size_t box = 0; box < entries.size(); ++box) {
      sum += entries_after(spans, box);
    }
    return std::tuple(spans.levels == kMostLevelsOnAnAxis, sum, spans.levels);
  };
  while (plan.axes.size() < kMostLevels) {
    const auto best = std::ranges::min_element(axes, {}, cost);
    for (std::size_t box = 0; box < entries.size(); ++box) {
      entries[box] = entries_after(*best, box);
    }
    ++best->levels;
    plan.axes.push_back(static_cast<int>(best - axes.begin()));
  }
  return plan;
}

} // namespace cubrick::cert
