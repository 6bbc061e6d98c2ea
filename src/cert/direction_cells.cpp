#include "cert/direction_cells.hpp"

#include <ranges>

namespace cubrick::cert {
namespace {

using Indices = std::vector<std::uint32_t>;

struct Rival {
  /// Of its centre, along each corner of a cell.
  std::array<double, 4> reach;
  float radius;
  std::uint32_t ball;
};

/// Those of some balls that no other outreaches throughout a cell. Reach is linear, so the cell's corners decide that.
/// `rivals` is scratch.
Indices unbeaten(std::span<const Ball> balls, const Indices& given, int cell, int side, std::vector<Rival>& rivals) {
  constexpr double overlap = 1e-4; // More than the rounding of cell_of_direction.
  constexpr std::size_t most_rivals = 32;
  const int face = cell / (side * side);
  const auto edge = [&](int step, int end) { return 2.0 * (step + end) / side - 1 + (2 * end - 1) * overlap; };
  std::array<Vec3d, 4> corners{};
  for (int corner = 0; corner < 4; ++corner) {
    const Vec3d turned{face % 2 == 0 ? -1.0 : 1.0, edge(cell % side, corner % 2), edge(cell / side % side, corner / 2)};
    corners.at(corner) = each_axis([&](int axis) { return turned[(axis + 3 - face / 2) % 3]; });
  }
  rivals.clear();
  for (const std::uint32_t ball : given) {
    Rival& rival = rivals.emplace_back(Rival{{}, balls[ball].radius, ball});
    std::ranges::transform(
        corners, rival.reach.begin(),
        [centre = balls[ball].centre.as<double>()](const Vec3d& corner) { return dot(centre, corner); });
  }
  // The farthest one left stays, and most of the others fall to the first few.
  Indices kept;
  kept.reserve(std::min(given.size(), most_rivals));
  while (!rivals.empty() && kept.size() < most_rivals) {
    const Rival best = std::ranges::max(rivals, {}, [](const Rival& one) { return one.reach[0] + one.reach[3]; });
    kept.push_back(best.ball);
    std::erase_if(rivals, [&](const Rival& other) {
      return best.radius >= other.radius && std::ranges::equal(best.reach, other.reach, std::greater_equal{});
    });
  }
  kept.append_range(rivals | std::views::transform(&Rival::ball));
  return kept;
}

} // namespace

DirectionCells DirectionCells::of(std::span<const Ball> balls) {
  constexpr std::size_t few = 16;
  constexpr int longest_side = 16;
  const Indices all(std::from_range, std::views::iota(0U, static_cast<std::uint32_t>(balls.size())));
  if (balls.size() <= few) {
    return {0, {all}};
  }
  // Each round quarters the cells, until there are as many as balls.
  DirectionCells cells{0, {all}};
  std::size_t listed = balls.size();
  std::vector<Rival> rivals;
  while (cells.side < longest_side && cells.candidates.size() < balls.size()) {
    DirectionCells finer{std::max(2 * cells.side, 1), {}};
    std::size_t finer_listed = 0;
    for (int cell = 0, side = finer.side; cell < 6 * side * side; ++cell) {
      const int parent = (cell / side / 2 * cells.side + cell % side / 2) * std::min(cells.side, 1);
      finer_listed +=
          finer.candidates.emplace_back(unbeaten(balls, cells.candidates[parent], cell, side, rivals)).size();
    }
    if (finer_listed > 16 * balls.size()) { // Balls of many sizes beat few others.
      break;
    }
    cells = std::move(finer);
    listed = finer_listed;
  }
  return 2 * listed <= cells.candidates.size() * balls.size() ? cells : DirectionCells{0, {all}};
}

} // namespace cubrick::cert
