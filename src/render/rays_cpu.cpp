#include "render/ray.hpp"

#include <cubrick/detail/parallel.hpp>

// Highway includes this file again for each instruction set. To compile quickly, x86 has only AVX2 and its baseline.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSE4 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/rays_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cubrick::rendering::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct VectorLanes {
  static constexpr int kCount = HWY_TARGET == HWY_AVX2 ? 8 : 4;
  using Float [[gnu::vector_size(4 * kCount)]] = float;
  using Int [[gnu::vector_size(4 * kCount)]] = int;
  using Mask = Int;

  static bool any(const Mask& mask) {
    const hn::CappedTag<std::int32_t, kCount> tag;
    bool has_some = false;
    for (int first = 0; first < kCount; first += static_cast<int>(hn::Lanes(tag))) {
      has_some |= !hn::AllFalse(tag, hn::MaskFromVec(hn::LoadU(tag, &in_lane(mask, first))));
    }
    return has_some;
  }

  static Int truncated(const Float& value) { return __builtin_convertvector(value, Int); }
  static Float floated(const Int& value) { return __builtin_convertvector(value, Float); }

  template <class In> static auto of(In in) {
    return [&]<int... kLanes>(std::integer_sequence<int, kLanes...>) {
      return std::conditional_t<std::is_same_v<decltype(in(0)), float>, Float, Int>{in(kLanes)...};
    }(std::make_integer_sequence<int, kCount>{});
  }
};

/// A Reader of any type, so that the rest is compiled once.
struct ErasedReader {
  static constexpr bool kIsFinite = false;

  template <class T>
  explicit ErasedReader(const Reader<T>& reader)
      : offset(reader.offset), scale(reader.scale), typed(&reader), read_typed(read_as<T>) {}

  template <class T>
  [[gnu::flatten]] static void read_as(const void* reader, const Square<VectorLanes>& square,
                                       VectorLanes::Float* four) {
    static_cast<const Reader<T>*>(reader)->read(square, four);
  }

  void read(const Square<VectorLanes>& square, VectorLanes::Float* four) const { read_typed(typed, square, four); }

  float offset;
  float scale;
  const void* typed;
  void (*read_typed)(const void*, const Square<VectorLanes>&, VectorLanes::Float*);
};

using Caster = RayCaster<ErasedReader, VectorLanes>;

[[gnu::flatten, gnu::noinline]] void cast_run(const Caster& caster, std::int64_t first, std::int64_t end) {
  for (std::int64_t call = first; call < end; ++call) {
    caster(call);
  }
}

void cast_all(const Scene& scene, const RayJob& job) {
  with_voxel_type(job.slab.info.type, [&]<class T>(T) {
    const Reader<T> reader(scene.transfer);
    const Caster caster(scene, job, ErasedReader(reader));
    detail::in_parallel(caster.calls(), 64, std::bind_front(cast_run, std::cref(caster)));
  });
}

} // namespace
} // namespace cubrick::rendering::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cubrick::rendering {

HWY_EXPORT(cast_all);

void cast_rays_in_lanes(const Scene& scene, const RayJob& job) { HWY_DYNAMIC_DISPATCH(cast_all)(scene, job); }

} // namespace cubrick::rendering
#endif
