#include "mpi/seams.hpp"

#include "core/vectors.hpp"
#include "device/backend.hpp"

#include <ranges>

namespace cubrick::mpi {
namespace {

using surface::kTileWords;
using Point = Vec3<std::int32_t>;

/// Where a patch meets others. It has no limit where the volume ends.
struct Cuts {
  explicit Cuts(const Patch& patch)
      : low(each_axis([&](int axis) {
          return patch.owned.origin[axis] > 0 ? static_cast<std::int32_t>(patch.owned.origin[axis]) : INT32_MIN;
        })),
        high(each_axis([&](int axis) {
          const std::int64_t end = patch.owned.end()[axis];
          return end < patch.whole.size[axis] ? static_cast<std::int32_t>(end) : INT32_MAX;
        })) {}

  Point low;
  Point high;

  [[nodiscard]] bool is_before(const Point& p) const { return p.x < low.x || p.y < low.y || p.z < low.z; }
  [[nodiscard]] bool is_after(const Point& p) const { return p.x >= high.x || p.y >= high.y || p.z >= high.z; }
  [[nodiscard]] bool owns(const Point& p) const { return !is_before(p) && !is_after(p); }
  /// Whether only this patch's cells touch the edges from `length` points along x.
  [[nodiscard]] bool is_inner(const Point& p, std::int32_t length = 1) const {
    return p.x > low.x && p.y > low.y && p.z > low.z && p.x <= high.x - length && !is_after(p);
  }
  [[nodiscard]] bool cross_layers() const {
    return std::max(low.x, low.y) > INT32_MIN || std::min(high.x, high.y) < INT32_MAX;
  }
};

/// Reads an array of the scratch from the host.
template <class T> class HostWindow {
public:
  HostWindow(const Context& context, const T* array) : context_(context), array_(array) {}

  /// Valid until the next call.
  const T* at(std::size_t first, std::size_t count) {
    if (!context_.device().is_cuda()) {
      return array_ + first;
    }
    copy_.resize(count);
    context_.backend().copy_out(copy_.data(), array_ + first, count * sizeof(T));
    return copy_.data();
  }

private:
  const Context& context_;
  const T* array_;
  std::vector<T> copy_;
};

/// Calls `visit(word, edges)` for the active words from `begin` to `end`, with first vertices as in the whole slab.
void for_each_active(const surface::Job& job, std::uint32_t begin, std::uint32_t end,
                     const std::function<void(std::uint32_t, const surface::WordEdges&)>& visit) {
  constexpr std::uint32_t run_tiles = 128;
  HostWindow tiles(job.context, job.scratch.tiles);
  HostWindow active(job.context, job.scratch.active);
  HostWindow edges(job.context, job.scratch.edges);
  const std::uint32_t end_tile = divide_up(end, kTileWords);
  for (std::uint32_t first_tile = begin / kTileWords; first_tile < end_tile; first_tile += run_tiles) {
    const std::uint32_t count = std::min(run_tiles, end_tile - first_tile);
    const std::span run(tiles.at(first_tile, count), count);
    if (std::ranges::none_of(run, &surface::Tile::active_words)) {
      continue;
    }
    const std::uint32_t first = first_tile * kTileWords;
    const std::uint32_t words = std::min(count * kTileWords, job.scratch.grid.words - first);
    const surface::ActiveWord* const listed = active.at(first, words);
    const surface::WordEdges* const crossings = edges.at(first, words);
    for (std::uint32_t start = 0; const surface::Tile& tile : run) {
      for (const surface::ActiveWord entry : std::span(listed + start, tile.active_words)) {
        if (const std::uint32_t place = start + entry.word_in_tile(); first + place >= begin && first + place < end) {
          visit(first + place, {crossings[place].crossing, crossings[place].first_vertex + tile.first_vertex});
        }
      }
      start += kTileWords;
    }
  }
}

/// The vertices on and past the cuts that a part holds or uses, in order, numbered from its first.
std::vector<SeamVertex> seam_of(const surface::Job& job, const surface::MeshPart& part, const Cuts& cuts) {
  const surface::WordGrid& grid = job.scratch.grid;
  const Point shift = job.placement.origin - Point{1, 1, 1} * grid.border;
  std::vector<SeamVertex> seam;
  const std::function note = [&](std::uint32_t word, const surface::WordEdges& edges) {
    const Point at = grid.origin(word) + shift;
    std::uint32_t number = edges.first_vertex - part.begin.vertex;
    for (int axis = 0; axis < 3 && !cuts.is_inner(at, 32); ++axis) {
      for (std::uint32_t crossing = edges.crossing[axis]; crossing != 0; ++number) {
        const Point point = at + Point{static_cast<std::int32_t>(take_lowest_bit(crossing)), 0, 0};
        if (!cuts.is_inner(point)) {
          seam.push_back({{point, axis}, number});
        }
      }
    }
  };
  const std::uint32_t end = std::min(part.end.word + grid.layer_words, grid.words);
  if (cuts.cross_layers()) {
    for_each_active(job, part.begin.word, end, note);
    return seam;
  }
  for (std::uint32_t first = part.begin.word; first < end; first += grid.layer_words) {
    if (!cuts.is_inner(grid.origin(first) + shift)) {
      for_each_active(job, first, first + grid.layer_words, note);
    }
  }
  return seam;
}

/// Takes what is foreign out of one slab's pieces.
class Trimmer {
public:
  Trimmer(const Cuts& cuts, Seams& seams, const surface::MeshPart& part, const std::vector<SeamVertex>& seam)
      : cuts_(cuts), seams_(seams), first_given_(part.first_index),
        first_own_(static_cast<std::uint32_t>(seams.vertices)) {
    std::size_t dropped = 0;
    for (const SeamVertex& vertex : seam) {
      const bool is_held = vertex.number < part.vertex_count();
      if (!cuts.owns(vertex.edge.point)) {
        blocks_.resize(vertex.number / 32 + 1, {0, static_cast<std::uint32_t>(foreign_.size())});
        blocks_.back().foreign |= 1U << vertex.number % 32;
        foreign_.push_back({vertex, std::nullopt});
        dropped += is_held ? 1 : 0;
      } else if (is_held) {
        seams.offered.push_back({vertex.edge, first_own_ + vertex.number - static_cast<std::uint32_t>(dropped)});
      }
    }
    blocks_.push_back({0, static_cast<std::uint32_t>(foreign_.size())});
    seams.vertices += part.vertex_count() - dropped;
  }

  /// The result is valid until the next call.
  MeshPiece trim(const MeshPiece& piece) {
    const MeshPiece kept{own_of(piece.vertices, vertices_), own_of(piece.normals, normals_), own_of(piece.triangles)};
    next_ += static_cast<std::uint32_t>(piece.vertices.size());
    seams_.triangles += kept.triangles.size();
    return kept;
  }

private:
  struct Foreign {
    SeamVertex vertex;
    /// What triangles call it, once one has.
    std::optional<std::uint32_t> alias;
  };

  /// Of 32 vertices: which are foreign, and how many before them are.
  struct Block {
    std::uint32_t foreign;
    std::uint32_t earlier;
  };

  struct Place {
    std::uint32_t foreign_before;
    bool is_foreign;
  };

  [[nodiscard]] Place place_of(std::uint32_t number) const {
    const Block block = blocks_[std::min<std::size_t>(number / 32, blocks_.size() - 1)];
    if (block.foreign == 0) {
      return {block.earlier, false};
    }
    return {block.earlier + count_bits(block.foreign & low_bits(number % 32)), (block.foreign >> number % 32 & 1) != 0};
  }

  std::span<const Vec3f> own_of(std::span<const Vec3f> given, std::vector<Vec3f>& room) const {
    const std::uint32_t first = place_of(next_).foreign_before;
    const std::uint32_t end = place_of(next_ + static_cast<std::uint32_t>(given.size())).foreign_before;
    if (first == end) {
      return given;
    }
    room.clear();
    std::size_t from = 0;
    for (const Foreign& foreign : std::span(foreign_).subspan(first, end - first)) {
      room.append_range(given.subspan(from, foreign.vertex.number - next_ - from));
      from = foreign.vertex.number - next_ + 1;
    }
    room.append_range(given.subspan(from));
    return room;
  }

  std::span<const Triangle> own_of(std::span<const Triangle> given) {
    triangles_.resize(std::max(triangles_.size(), given.size()));
    std::size_t count = 0;
    constexpr std::size_t run_length = 64;
    for (const std::span<const Triangle> run : given | std::views::chunk(run_length)) {
      Triangle* const out = &triangles_[count];
      count += shift_if_clear(run, out) ? run.size() : sift(run, out);
    }
    return std::span(triangles_).first(count);
  }

  /// The quick way, for triangles that all come before the slab's first foreign vertex.
  bool shift_if_clear(std::span<const Triangle> run, Triangle* out) const {
    const std::uint32_t first = first_given_;
    const std::uint32_t shift = first_own_ - first;
    const std::uint32_t limit = foreign_.empty() ? UINT32_MAX : foreign_.front().vertex.number;
    if (run.front().x - first >= limit) {
      return false;
    }
    const auto* const from = reinterpret_cast<const std::uint32_t*>(run.data());
    auto* const to = reinterpret_cast<std::uint32_t*>(out);
    std::uint32_t late = 0;
    for (std::size_t index = 0; index < 3 * run.size(); ++index) {
      late |= from[index] - first >= limit ? 1 : 0;
      to[index] = from[index] + shift;
    }
    return late == 0;
  }

  /// Returns how many it keeps.
  std::size_t sift(std::span<const Triangle> run, Triangle* out) {
    const Triangle start = Triangle{1, 1, 1} * first_given_;
    std::size_t count = 0;
    for (const Triangle& triangle : run) {
      const Triangle numbers = triangle - start;
      const Vec3<Place> places = each_axis([&](int corner) { return place_of(numbers[corner]); });
      const bool is_at_cut = places.x.is_foreign || places.y.is_foreign || places.z.is_foreign;
      if (!is_at_cut || owns_cell(places)) {
        out[count++] = each_axis([&](int corner) {
          const auto [before, is_foreign] = places[corner];
          return is_foreign ? alias_of(foreign_[before]) : first_own_ + numbers[corner] - before;
        });
      }
    }
    return count;
  }

  /// No triangle lies in a face of its cell, so on each axis one of its edges starts at the cell's lower side.
  [[nodiscard]] bool owns_cell(const Vec3<Place>& places) const {
    Point lowest{INT32_MAX, INT32_MAX, INT32_MAX};
    for (const Place& place : {places.x, places.y, places.z}) {
      const Point point = place.is_foreign ? foreign_[place.foreign_before].vertex.edge.point : cuts_.low;
      lowest = each_axis([&](int axis) { return std::min(lowest[axis], point[axis]); });
    }
    return cuts_.owns(lowest);
  }

  std::uint32_t alias_of(Foreign& foreign) {
    if (!foreign.alias) {
      foreign.alias = static_cast<std::uint32_t>(UINT32_MAX - seams_.wanted.size());
      seams_.wanted.push_back(foreign.vertex.edge);
    }
    return *foreign.alias;
  }

  Cuts cuts_;
  /// The constructor and trim() run on two threads, and change different members of it.
  Seams& seams_;
  std::uint32_t first_given_;
  std::uint32_t first_own_;
  /// The first vertex of the next piece.
  std::uint32_t next_ = 0;
  std::vector<Foreign> foreign_;
  /// The last stands for all later vertices.
  std::vector<Block> blocks_;
  std::vector<Vec3f> vertices_;
  std::vector<Vec3f> normals_;
  std::vector<Triangle> triangles_;
};

} // namespace

surface::SinkForSlab trimmed_to(const Patch& patch, Seams& seams, const surface::PieceSink& sink) {
  return [cuts = Cuts(patch), &seams, &sink](const surface::Extraction& extraction, const surface::MeshPart& part) {
    const auto trimmer = std::make_shared<Trimmer>(cuts, seams, part, seam_of(extraction.job(), part, cuts));
    return [trimmer, &sink](const MeshPiece& piece) { sink(trimmer->trim(piece)); };
  };
}

} // namespace cubrick::mpi
