#pragma once

#include "render/rays.hpp"
#include "sample/trilinear.hpp"

#include <algorithm>

namespace cubrick::rendering {

/// Four voxels for each lane: at `first[lane]`, and one step on from there in either direction, and in both.
template <class Lanes> struct Square {
  const std::byte* first[Lanes::kCount];
  std::int64_t one_step;
  std::int64_t other_step;
};

/// Reads voxels as floats, whose tones are `(value - offset) * scale`.
template <class T> class Reader {
public:
  static constexpr bool kIsFinite = std::is_integral_v<T>;

  explicit Reader(const Transfer& transfer)
      : offset(kIsWide ? 0 : static_cast<float>(transfer.offset)),
        scale(kIsWide ? 1 : static_cast<float>(transfer.scale)), wide_offset_(transfer.offset),
        wide_scale_(transfer.scale) {}

  /// `load(lane)` gives a voxel.
  template <class Lanes, class Load> [[nodiscard]] CUBRICK_INLINE Lanes::Float values(Load load) const {
    if constexpr (kIsWide) {
      return Lanes::of([&](int lane) { return static_cast<float>((load(lane) - wide_offset_) * wide_scale_); });
    } else if constexpr (std::is_integral_v<T>) {
#ifdef __CUDA_ARCH__
      constexpr float bias = 0x1.8p23F; // Two quick instructions in place of a slow one.
      return __int_as_float(__float_as_int(bias) + load(0)) - bias;
#else
      return Lanes::floated(Lanes::of([&](int lane) { return int{load(lane)}; }));
#endif
    } else {
      return Lanes::of(load);
    }
  }

  template <class Lanes> CUBRICK_INLINE void read(const Square<Lanes>& square, Lanes::Float* four) const {
    CUBRICK_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const std::int64_t step = corner % 2 * square.one_step + corner / 2 * square.other_step;
      four[corner] = values<Lanes>([&](int lane) { return Voxels<T>::load(square.first[lane] + step); });
    }
  }

  float offset;
  float scale;

private:
  /// Float would merge neighbouring values of these types, so each becomes a tone as it is read.
  static constexpr bool kIsWide = sizeof(T) > 2 && !std::is_same_v<T, float>;

  double wide_offset_;
  double wide_scale_;
};

/// A slab's voxels as tones, at the indices of the whole volume.
template <class AnyReader, class Lanes> class Tones {
public:
  using Float = Lanes::Float;
  using Int = Lanes::Int;

  Tones(const RayJob& job, const AnyReader& reader)
      : reader_(reader),
        voxels_{job.slab.data,
                each_axis([&](int axis) { return job.slab.info.size[axis] > 1 ? job.slab.strides[axis] : 0; })},
        size_(job.slab.info.size.as<int>()),
        last_cell_(each_axis([&](int axis) { return std::max(size_[axis] - 2, 0); })),
        low_{0, 0, static_cast<float>(job.first_layer)}, high_(low_ + (size_ - Vec3<int>{1, 1, 1}).as<float>()) {}

  /// The nearest place in the slab, counted from its first voxel.
  [[nodiscard]] CUBRICK_INLINE Vec3<Float> within(const Vec3<Float>& place) const {
    return each_axis([&](int axis) { return lesser(greater(place[axis], low_[axis]), high_[axis]) - low_[axis]; });
  }

  /// The voxels around a place in the slab.
  struct Cell {
    Vec3<Int> lower;
    const std::byte* first[Lanes::kCount];
    Corners<Float> corners;
  };

  [[nodiscard]] CUBRICK_INLINE Cell around(const Vec3<Float>& in_slab) const {
    Cell cell;
    cell.lower = each_axis([&](int axis) { return lesser(Lanes::truncated(in_slab[axis]), last_cell_[axis]); });
    cell.corners.weights = each_axis([&](int axis) { return in_slab[axis] - Lanes::floated(cell.lower[axis]); });
    CUBRICK_UNROLL
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      cell.first[lane] =
          voxels_.address(get_lane(cell.lower, lane).template as<std::uint32_t>().template as<std::int64_t>());
    }
    read_across(2, cell, Int{}, cell.corners.values);
    read_across(2, cell, Int{} + 1, cell.corners.values + 4);
    return cell;
  }

  [[nodiscard]] CUBRICK_INLINE Float tone_in(const Cell& cell) const {
    return (cell.corners.value() - reader_.offset) * reader_.scale;
  }

  /// At a cell's centre, in tones a voxel.
  [[nodiscard]] CUBRICK_INLINE Vec3<Float> coarse_gradient(const Cell& cell) const {
    const Float* v = cell.corners.values;
    return Vec3<Float>{(v[1] - v[0]) + (v[3] - v[2]) + (v[5] - v[4]) + (v[7] - v[6]),
                       (v[2] - v[0]) + (v[3] - v[1]) + (v[6] - v[4]) + (v[7] - v[5]),
                       (v[4] - v[0]) + (v[5] - v[1]) + (v[6] - v[2]) + (v[7] - v[3])} *
           spread<Float>(reader_.scale / 4);
  }

  /// The central differences at a cell's corners, interpolated, in tones a voxel. What is beyond the slab or not
  /// finite has tone 0, so a cut face is lit as one.
  [[nodiscard]] CUBRICK_INLINE Vec3<Float> smooth_gradient(const Cell& cell) const {
    return {slope_along<0>(cell), slope_along<1>(cell), slope_along<2>(cell)};
  }

private:
  /// The cell's lower side across an axis, so many steps along that.
  CUBRICK_INLINE void read_across(int axis, const Cell& cell, const Int& steps, Float* four) const {
    Square<Lanes> square{{}, voxels_.strides[axis == 0 ? 1 : 0], voxels_.strides[axis == 2 ? 1 : 2]};
    CUBRICK_UNROLL
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      square.first[lane] = cell.first[lane] + in_lane(steps, lane) * voxels_.strides[axis];
    }
    reader_.read(square, four);
  }

  template <int kAxis> [[nodiscard]] CUBRICK_INLINE Float slope_along(const Cell& cell) const {
    const float nothing = reader_.offset;
    const auto read_beside = [&](Lanes::Mask exists, int steps, Float* four) {
      read_across(kAxis, cell, exists ? steps : 0, four);
      CUBRICK_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const auto is_usable = AnyReader::kIsFinite ? exists : exists && is_finite(four[corner]);
        four[corner] = is_usable ? four[corner] : nothing;
      }
    };
    Float before[4];
    Float after[4];
    read_beside(cell.lower[kAxis] > 0, -1, before);
    read_beside(cell.lower[kAxis] < last_cell_[kAxis], 2, after);
    Corners<Float> differences = cell.corners;
    CUBRICK_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int near = corner + (corner >> kAxis << kAxis);
      const int far = near + (1 << kAxis);
      differences.values[near] = cell.corners.values[far] - before[corner];
      differences.values[far] = after[corner] - cell.corners.values[near];
    }
    return size_[kAxis] > 1 ? differences.value() * reader_.scale / 2 : Float{};
  }

  AnyReader reader_;
  /// Its stride is 0 on an axis of one voxel.
  Voxels<std::byte> voxels_;
  Vec3<int> size_;
  Vec3<int> last_cell_;
  Vec3f low_;
  Vec3f high_;
};

} // namespace cubrick::rendering
