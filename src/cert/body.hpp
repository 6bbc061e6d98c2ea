#pragma once

#include "cert/direction_cells.hpp"

namespace cubrick::cert {

struct Vertex {
  Vec3d place;
  double radius;
  /// As the caller counts them.
  std::int32_t number;
};

/// Vertices from their part's centre, in units of its radius, laid out for vector instructions.
struct alignas(32) Pack {
  static constexpr int kSize = 8;
  float x[kSize];
  float y[kSize];
  float z[kSize];
  float radius[kSize];
  std::uint32_t vertex[kSize];

  [[nodiscard]] CUBRICK_INLINE float along(const Vec3f& direction, int lane) const {
    return multiply_add(z[lane], direction.z,
                        multiply_add(y[lane], direction.y, multiply_add(x[lane], direction.x, radius[lane])));
  }
};

struct Part {
  /// A sphere around the part, whose centre lies within it.
  Vec3d centre;
  double radius;
  std::uint32_t first_vertex;
  std::uint32_t vertex_count;
  /// Of its DirectionCells.
  std::uint32_t first_cell;
  int side;
};

/// Part 0 is the whole body. If that has several parts, they follow. The last vertex of a cell fills up its pack.
struct BodyView {
  const Part* parts;
  const Pack* packs;
  const Vertex* vertices;
  /// Each cell's first pack, and at the end the number of packs.
  const std::uint32_t* cell_starts;
  std::uint32_t part_count;

  struct Support {
    double distance;
    std::uint32_t first_pack;
    std::uint32_t end_pack;
    int lane;
  };

  /// How far a part reaches from its centre along a direction of length 1 to 1.5, and in which lane of which packs.
  /// That is wrong by less than 0.6 of `kSupportError` times its radius.
  static constexpr double kSupportError = 0x1p-20;
  [[nodiscard]] CUBRICK_INLINE Support support(const Part& part, const Vec3d& wide_direction) const {
    const Vec3f direction = wide_direction.as<float>();
    const std::uint32_t* starts = cell_starts + part.first_cell + cell_of_direction(direction, part.side);
    float most[Pack::kSize];
    for (float& value : most) {
      value = -2;
    }
    for (std::uint32_t index = starts[0]; index < starts[1]; ++index) {
      const Pack pack = packs[index]; // A GPU loads a copy in vectors.
      for (int lane = 0; lane < Pack::kSize; ++lane) {
        most[lane] = greater(pack.along(direction, lane), most[lane]);
      }
    }
    int best_lane = 0;
    float best = most[0];
    CUBRICK_UNROLL
    for (int lane = 1; lane < Pack::kSize; ++lane) {
      best_lane = most[lane] > best ? lane : best_lane;
      best = greater(most[lane], best);
    }
    return {best * part.radius, starts[0], starts[1], best_lane};
  }

  /// The vertex that gave a support.
  [[nodiscard]] CUBRICK_INLINE const Vertex& vertex_of(const Vec3d& wide_direction, const Support& found) const {
    const Vec3f direction = wide_direction.as<float>();
    std::uint32_t best_pack = found.first_pack;
    float best = -2;
    for (std::uint32_t pack = found.first_pack; pack < found.end_pack; ++pack) {
      const float value = packs[pack].along(direction, found.lane);
      best_pack = value > best ? pack : best_pack;
      best = greater(value, best);
    }
    return vertices[packs[best_pack].vertex[found.lane]];
  }

private:
  /// In the form that is one instruction.
  CUBRICK_INLINE static float greater(float a, float b) {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
  }
};

struct BodyArrays {
  std::vector<Part> parts;
  std::vector<Pack> packs;
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> cell_starts{0};
};

/// The arrays of a BodyView in one block, which takes one copy to a device.
class PreparedBody {
public:
  explicit PreparedBody(const BodyArrays& body);

  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(block_)); }
  /// Views those bytes, or a copy that is aligned as a Pack is.
  [[nodiscard]] BodyView view_at(const std::byte* bytes) const {
    const auto* packs = reinterpret_cast<const Pack*>(bytes);
    const auto* parts = reinterpret_cast<const Part*>(packs + pack_count_);
    const auto* vertices = reinterpret_cast<const Vertex*>(parts + part_count_);
    return {parts, packs, vertices, reinterpret_cast<const std::uint32_t*>(vertices + vertex_count_), part_count_};
  }

private:
  std::vector<Pack> block_;
  std::size_t pack_count_;
  std::size_t vertex_count_;
  std::uint32_t part_count_;
};

/// Shapes lie within this distance of the origin on each axis, and their radii are no larger.
constexpr double kLargestShape = 1e15;

/// Throws InvalidArgument, which names the shape as "`what` `index`", unless it has vertices and usable numbers.
void validate_shape(std::span<const Vec3d> vertices, double radius, const char* what, std::size_t index);

} // namespace cubrick::cert
