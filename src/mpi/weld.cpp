#include "mpi/weld.hpp"

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "mpi/layout.hpp"

namespace cubrick::mpi {
namespace {

std::string describe(double level, const IsosurfaceOptions& options) {
  return fmt::format("a surface of what is {} {}, in {} coordinates{}{}",
                     options.inside == Inside::above ? "above" : "below", level,
                     options.coordinates == Coordinates::world ? "world" : "index", options.close ? ", closed" : "",
                     options.normals ? ", with normals" : "");
}

void add_to(StreamReport& sum, const StreamReport& part) {
  sum.chunks += part.chunks;
  sum.layers_per_chunk = std::max(sum.layers_per_chunk, part.layers_per_chunk);
  sum.read_seconds += part.read_seconds;
  sum.compute_seconds += part.compute_seconds;
  sum.write_seconds += part.write_seconds;
}

std::vector<int> owners_of(std::span<const Edge> edges, const Share& share) {
  const Index3 size = share.info.size;
  const auto meets = [&](const Box& box) {
    return [&](int rank) { return intersection(share.boxes[rank], box).has_value(); };
  };
  const Box reach = reach_of(share.box(), size);
  const std::vector<int> near{std::from_range,
                              std::views::iota(0, share.group.size()) | std::views::filter(meets(reach))};
  return {std::from_range, edges | std::views::transform([&](const Edge& edge) {
                             const Index3 voxel = each_axis([&](int axis) {
                               return std::clamp<std::int64_t>(edge.point[axis], 0, size[axis] - 1);
                             });
                             return *std::ranges::find_if(near, meets({voxel, {1, 1, 1}}));
                           })};
}

} // namespace

Weld::Weld(Share& share, double level, const IsosurfaceOptions& options, const surface::PieceSink& sink,
           const Monitor& monitor, std::uint64_t room)
    : group_(share.group) {
  group_.require_same(describe(level, options));
  Seams seams;
  for_each_patch(share, monitor, [&](const Patch& patch, const Monitor& of_patch) {
    add_to(report_.stream,
           surface::stream_patch(share.context, patch, level, options, trimmed_to(patch, seams, sink), of_patch, room)
               .stream);
    surface::require_indexable(seams.vertices + seams.wanted.size(), false);
  });
  own_vertices_ = seams.vertices;
  for (int rank = 0; const auto& [vertices, triangles] : group_.gather(std::array{seams.vertices, seams.triangles})) {
    first_vertex_ += rank++ < group_.rank() ? vertices : 0;
    report_.vertices += vertices;
    report_.triangles += triangles;
  }
  match(share, std::move(seams));
  numbers_ = ask_owners<std::uint64_t>([&](std::uint32_t own) { return first_vertex_ + own; });
}

void Weld::match(const Share& share, Seams seams) {
  std::vector<std::vector<Edge>> questions(group_.size());
  group_.together([&] {
    owners_ = owners_of(seams.wanted, share);
    for (const auto& [owner, edge] : std::views::zip(owners_, seams.wanted)) {
      questions[owner].push_back(edge);
    }
  });
  questions = group_.trade(std::move(questions));
  group_.together([&] {
    std::ranges::sort(seams.offered, {}, &SeamVertex::edge);
    for (const std::vector<Edge>& edges : questions) {
      for (std::vector<std::uint32_t>& numbers = asked_.emplace_back(); const Edge& edge : edges) {
        const auto found = std::ranges::lower_bound(seams.offered, edge, {}, &SeamVertex::edge);
        if (found == seams.offered.end() || found->edge != edge) {
          fail<InvalidArgument>("the ranks see different voxels at ({}, {}, {}): each must read the same volume, and "
                                "none may change it during the call",
                                edge.point.x, edge.point.y, edge.point.z);
        }
        numbers.push_back(found->number);
      }
    }
  });
}

} // namespace cubrick::mpi
