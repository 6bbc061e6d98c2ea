// The built-in edits, for both back ends.

#include <cubrick/detail/voxel_loop.hpp>

#include "core/boxes.hpp"
#include "edit/brush.hpp"
#include "edit/stored.hpp"

#include <limits>
#include <numeric>

namespace cubrick {
namespace {

template <class T> struct Set {
  T value;

  CUBRICK_INLINE T operator()(T /*voxel*/, const Index3& /*index*/) const { return value; }
};

template <class T> struct SetInside {
  BrushShape shape;
  T value;

  CUBRICK_INLINE T operator()(T voxel, const Index3& index) const { return shape.holds(index) ? value : voxel; }
};

template <class T> struct Add {
  T amount;

  Add(double steps, Overflow /*overflow*/) : amount(static_cast<T>(steps)) {}
  CUBRICK_INLINE T operator()(T voxel, const Index3& /*index*/) const { return voxel + amount; }
};

/// A wrapping sum saturates if the voxel is first kept out of the values that would wrap.
template <std::integral T> struct Add<T> {
  using Bits = std::make_unsigned_t<T>;

  T low = std::numeric_limits<T>::min();
  T high = std::numeric_limits<T>::max();
  Bits amount;

  Add(double steps, Overflow overflow) {
    const double span = std::numeric_limits<Bits>::max();
    const auto whole = static_cast<std::int64_t>(overflow == Overflow::wrap ? std::fmod(steps, span + 1)
                                                                            : std::clamp(steps, -span, span));
    amount = static_cast<Bits>(whole);
    if (overflow == Overflow::saturate) {
      whole < 0 ? low = static_cast<T>(low - whole) : high = static_cast<T>(high - whole);
    }
  }

  CUBRICK_INLINE T operator()(T voxel, const Index3& /*index*/) const {
    return static_cast<T>(static_cast<Bits>(std::min(std::max(voxel, low), high)) + amount);
  }

#ifdef __CUDACC__
  /// Byte by byte, a GPU adds more slowly than its memory delivers. This does two at a time, as unsigned halves.
  [[nodiscard]] __device__ std::uint32_t on_four_bytes(std::uint32_t bytes) const
    requires(sizeof(T) == 1)
  {
    constexpr std::uint32_t bias = std::is_signed_v<T> ? 0x80 : 0;
    const auto twice = [](Bits byte) { return (byte ^ bias) * 0x10001U; };
    const auto sum = [&](std::uint32_t halves) {
      return __vminu2(__vmaxu2((halves & 0xFF00FFU) ^ twice(0), twice(low)), twice(high)) + twice(amount);
    };
    return __byte_perm(sum(bytes), sum(bytes >> 8), 0x6240);
  }
#endif
};

/// For a rule that ignores the index, dense voxels are recut into aligned rows, and what is left at each end.
template <class T, class Rule> void edit_anywhere(const Context& context, const EditTarget& target, const Rule& rule) {
  constexpr std::int64_t step = sizeof(T);
  const auto edit = [&](const Context& local, const MutableVolumeView& view, const Index3& origin) {
    if (!view.dense()) {
      detail::edit_rows<T>(local, view, origin, rule);
      return;
    }
    const std::int64_t row_bytes = local.device().is_cuda() ? 512 : 16 << 10; // A block then has one run of memory.
    std::byte* next = view.data;
    const auto edit_next = [&](std::int64_t bytes, std::int64_t rows) {
      if (bytes * rows > 0) {
        const VolumeInfo shape{{bytes / step, rows, 1}, view.info.type};
        detail::edit_rows<T>(local, {shape, next, {step, row_bytes, 0}, view.device}, origin, rule);
        next += bytes * rows;
      }
    };
    const std::int64_t head = std::min(view.info.bytes(), -reinterpret_cast<std::intptr_t>(next) & 127);
    edit_next(head, 1);
    edit_next(row_bytes, (view.info.bytes() - head) / row_bytes);
    edit_next((view.info.bytes() - head) % row_bytes, 1);
  };
  detail::run_edit(context, target, target.box(), {&target.box(), 1}, detail::kCompiledFor, edit);
}

using detail::BitsOf;

/// Rules that only store need no more kernels than there are sizes.
template <class T> BitsOf<T> bits_of(double stored) { return std::bit_cast<BitsOf<T>>(static_cast<T>(stored)); }

} // namespace

void fill(const Context& context, const EditTarget& target, double value) {
  const double stored = stored_value(target.whole().info, value);
  with_voxel_type(target.whole().info.type,
                  [&]<class T>(T) { edit_anywhere<BitsOf<T>>(context, target, Set<BitsOf<T>>{bits_of<T>(stored)}); });
}

void add(const Context& context, const EditTarget& target, double amount, Overflow overflow) {
  const double steps = stored_amount(target.whole().info, amount);
  with_voxel_type(target.whole().info.type,
                  [&]<class T>(T) { edit_anywhere<T>(context, target, Add<T>(steps, overflow)); });
}

void brush(const Context& context, const EditTarget& target, const Sphere& sphere, double value) {
  const VolumeInfo& info = target.whole().info;
  const double stored = stored_value(info, value);
  const BrushShape shape(info, sphere);
  const std::vector<Box> touched = shape.touched_bricks(target.box());
  if (touched.empty()) {
    return;
  }
  const auto edit = [&](const Context& local, const MutableVolumeView& rows, const Index3& origin) {
    with_voxel_type(info.type, [&]<class T>(T) {
      detail::edit_rows<BitsOf<T>>(local, rows, origin, SetInside<BitsOf<T>>{shape, bits_of<T>(stored)});
    });
  };
  detail::run_edit(context, target, std::accumulate(touched.begin(), touched.end(), touched.front(), hull), touched,
                   detail::kCompiledFor, edit);
}

} // namespace cubrick
