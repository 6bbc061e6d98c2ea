#include "surface/case_table.hpp"
#include "surface/passes.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <span>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "surface/passes_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cubrick::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace surface;

/// One bit for each of 32 words, set if the word may be active.
std::uint32_t find_candidates(const Scratch& scratch, std::size_t first_word) {
  std::array<std::uint32_t, 32> mixed;
  for (std::size_t i = 0; i < mixed.size(); ++i) {
    mixed[i] = Corners::load(scratch.inside, scratch.grid, first_word + i).mixed();
  }
  const hn::CappedTag<std::uint32_t, 32> tag;
  std::uint32_t idle = 0;
  for (std::size_t first = 0; first < mixed.size(); first += hn::Lanes(tag)) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Eq(hn::LoadU(tag, &mixed[first]), hn::Zero(tag)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    idle |= static_cast<std::uint32_t>(bits) << first;
  }
  return ~idle;
}

void count_tile(const Scratch& shared, const CaseTable& table, std::uint32_t tile) {
  const Scratch scratch = shared; // A local copy cannot alias the stores, so it stays in registers.
  const std::uint32_t begin = tile * kTileWords;
  const std::uint32_t end = std::min(begin + kTileWords, scratch.grid.words);
  std::uint32_t vertices = 0;
  std::uint32_t triangles = 0;
  std::uint32_t active_words = 0;
  for (std::uint32_t first = begin; first < end; first += 32) {
    for (std::uint32_t candidates = find_candidates(scratch, first) & low_bits(std::min(end - first, 32U));
         candidates != 0;) {
      const std::uint32_t word = first + take_lowest_bit(candidates);
      const WordCount count = count_word(scratch, word, table);
      if (count.edges.count() + count.triangles > 0) {
        scratch.edges[word] = {count.edges.crossing, vertices};
        scratch.active[begin + active_words++] = ActiveWord::of(word, triangles);
        vertices += count.edges.count();
        triangles += count.triangles;
      }
    }
  }
  scratch.tiles[tile] = {triangles, vertices, active_words}; // Totals, until the scan makes them offsets.
}

/// The active words of a tile that belong to a part, and where their results start and end within the part.
struct TileShare {
  std::uint32_t first_word;
  std::span<const ActiveWord> active;
  std::size_t first_vertex;
  std::size_t first_triangle;
  std::size_t end_triangle;
};

TileShare share_of(const Scratch& scratch, std::uint32_t tile, const MeshPart& part) {
  const std::uint32_t first_word = tile * kTileWords;
  const bool starts_part = part.begin.word >= first_word;
  const bool ends_part = part.end.word - first_word <= kTileWords;
  const Tile& own = scratch.tiles[tile];
  const std::uint32_t first = starts_part ? first_active_from(scratch, tile, part.begin.word - first_word) : 0;
  const std::uint32_t end = ends_part ? first_active_from(scratch, tile, part.end.word - first_word) : own.active_words;
  return {first_word,
          {scratch.active + first_word + first, end - first},
          starts_part ? 0 : own.first_vertex - part.begin.vertex,
          starts_part ? 0 : own.first_triangle - part.begin.triangle,
          (ends_part ? part.end.triangle : scratch.tiles[tile + 1].first_triangle) - part.begin.triangle};
}

/// Starts loading the voxels that a word's vertices need. They are scattered and long out of cache,
/// and arrive while the tile's triangles are written.
HWY_INLINE void prefetch_voxels(const VolumeView& volume, const Index3& first_voxel,
                                const Vec3<std::uint32_t>& crossing) {
  constexpr int into_level_two = 2;
  const std::uint32_t any = crossing.x | crossing.y | crossing.z;
  if (any == 0) {
    return;
  }
  // An integer, since the address may lie outside the volume, which a prefetch allows.
  const std::intptr_t row = reinterpret_cast<std::intptr_t>(volume.data) + dot(first_voxel, volume.strides);
  const int first = std::countr_zero(any);
  const int last = 31 - std::countl_zero(any);
  for (const int x : {first, (first + last + 1) / 2, last + 1}) {
    for (const std::int64_t step : {std::int64_t{0}, volume.strides.y, volume.strides.z}) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(row + step + x * volume.strides.x), 0, into_level_two);
    }
  }
}

void emit_triangles(const Job& job, const CaseTable& table, const TileShare& share, const MeshPart& part) {
  const Scratch scratch = job.scratch;
  const std::int32_t border = scratch.grid.border;
  const std::uint32_t second = job.placement.mirrors ? 2 : 1;
  const std::uint32_t shift = part.index_shift();
  std::size_t next = share.first_triangle;
  const std::size_t end = share.end_triangle;
  CellVertices vertices{};
  Triangle* const triangles = part.triangles;
  for (const ActiveWord active : share.active) {
    const std::uint32_t word = share.first_word + active.word_in_tile();
    const Corners corners = Corners::load(scratch.inside, scratch.grid, word);
    const WordOrigin at = scratch.grid.origin(word);
    prefetch_voxels(job.volume, {at.x - border, at.y - border, at.z - border}, scratch.edges[word].crossing);
    std::uint32_t cells = corners.mixed() & whole_cells(scratch, word, at);
    if (cells == 0) {
      continue;
    }
    vertices.load(scratch, word, cells, shift);
    while (cells != 0) {
      const std::uint32_t bit = take_lowest_bit(cells);
      const CellCase cell = table.cases[corners.of_cell(bit)].at(bit);
      const auto write = [&](std::uint32_t t) {
        const auto vertex = [&](std::uint32_t corner) {
          return vertices.edges[(cell.edges(t) >> (4 * corner)) & 15].vertex(31 - bit);
        };
        triangles[next + t] = {vertex(0), vertex(second), vertex(3 - second)};
      };
      // Writing too many, for the next cell to overwrite, is cheaper than a branch on the count.
      constexpr std::uint32_t usual_most = 4;
      if (cell.count() <= usual_most && next + usual_most <= end) {
        CUBRICK_UNROLL
        for (std::uint32_t t = 0; t < usual_most; ++t) {
          write(t);
        }
      } else {
        for (std::uint32_t t = 0; t < cell.count(); ++t) {
          write(t);
        }
      }
      next += cell.count();
    }
  }
}

template <class T, bool kNormals> void emit_vertices(const Job& job, const TileShare& share, const MeshPart& part) {
  const Scratch scratch = job.scratch;
  const VertexPlacer<T> placer(job.volume, scratch.grid, job.placement);
  Vec3f* const positions = part.vertices;
  Vec3f* const normals = part.normals;
  Vec3f unused{};
  std::size_t vertex = share.first_vertex;
  for (const ActiveWord active : share.active) {
    const std::uint32_t word = share.first_word + active.word_in_tile();
    const WordOrigin at = scratch.grid.origin(word);
    const std::int64_t offset = placer.offset(at);
    const WordEdges edges = scratch.edges[word];
    CUBRICK_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      for (std::uint32_t crossing = edges.crossing[axis]; crossing != 0; ++vertex) {
        placer.template place<kNormals>(placer.edge_at(at, offset, take_lowest_bit(crossing), axis), positions[vertex],
                                        kNormals ? normals[vertex] : unused);
      }
    }
  }
}

void emit_tile(const Job& job, const CaseTable& table, std::uint32_t tile, const MeshPart& part) {
  const TileShare share = share_of(job.scratch, tile, part);
  emit_triangles(job, table, share, part);
  with_voxel_type(job.volume.info.type, [&]<class T>(T) {
    (part.normals == nullptr ? emit_vertices<T, false> : emit_vertices<T, true>)(job, share, part);
  });
}

} // namespace
} // namespace cubrick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cubrick::cpu {

HWY_EXPORT(count_tile);
HWY_EXPORT(emit_tile);

namespace {

using namespace surface;

constexpr CaseTable kCaseTable = derive_case_table();

class CpuPasses final : public Passes {
public:
  explicit CpuPasses(const Job& job) : job_(job) {}

  Totals count(Mark mark) override {
    const Scratch& scratch = job_.scratch;
    Totals totals{0, 0, cpu::classify(job_, mark)};
    if (totals.has_holes && scratch.holes == nullptr) {
      return totals;
    }
    tbb::parallel_for(0U, scratch.grid.tiles(),
                      [&](std::uint32_t tile) { HWY_DYNAMIC_DISPATCH(count_tile)(scratch, kCaseTable, tile); });
    for (Tile& tile : std::span(scratch.tiles, scratch.grid.tiles())) {
      totals.vertices += std::exchange(tile.first_vertex, static_cast<std::uint32_t>(totals.vertices));
      totals.triangles += std::exchange(tile.first_triangle, totals.triangles);
    }
    return totals;
  }

  Cursor advance(const Advance& search, const Cursor& end) override { return search.run(job_.scratch, end); }

  void emit(const MeshPart& part) override {
    tbb::parallel_for(part.begin.word / kTileWords, divide_up(part.end.word, kTileWords), [&](std::uint32_t tile) {
      if (job_.scratch.tiles[tile].active_words > 0) {
        HWY_DYNAMIC_DISPATCH(emit_tile)(job_, kCaseTable, tile, part);
      }
    });
  }

private:
  const Job& job_;
};

} // namespace

std::unique_ptr<Passes> make_passes(const Job& job) { return std::make_unique<CpuPasses>(job); }

} // namespace cubrick::cpu
#endif
