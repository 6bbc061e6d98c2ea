#include "c/bridge.hpp"

#include <cubrick/io.hpp>

#include <cmath>
#include <cstring>

using namespace cubrick;
using namespace cubrick::c;

namespace {

Box box_from_c(const cubrick_box& box) { return {vector_at(box.origin[0]), vector_at(box.size[0])}; }

cubrick_view view_to_c(const VolumeView& view) {
  return {const_cast<std::byte*>(view.data), {view.strides.x, view.strides.y, view.strides.z}, to_c(view.device)};
}

cubrick_volume_info info_to_c(const VolumeInfo& info) {
  cubrick_volume_info plain{{info.size.x, info.size.y, info.size.z},
                            std::to_underlying(info.type),
                            std::to_underlying(info.space),
                            std::to_underlying(info.unit),
                            {},
                            info.slope,
                            info.intercept};
  std::memcpy(plain.index_to_world, &info.index_to_world, sizeof plain.index_to_world);
  return plain;
}

} // namespace

VolumeInfo c::from_c(const cubrick_volume_info& info) {
  const VolumeInfo typed{vector_at(info.size[0]),
                         enumerator(info.type, VoxelType::float64, "voxel type"),
                         std::bit_cast<Affine>(info.index_to_world),
                         enumerator(info.space, Space::lps, "space"),
                         info.slope,
                         info.intercept,
                         enumerator(info.unit, Unit::metre, "unit")};
  typed.validate();
  return typed;
}

cubrick_volume_info cubrick_plain_volume_info(int64_t nx, int64_t ny, int64_t nz, int type) {
  cubrick_volume_info info = info_to_c({{nx, ny, nz}});
  info.type = type;
  return info;
}

cubrick_status cubrick_volume_open(const char* path, int64_t frame, cubrick_volume** volume) {
  return create(volume, [&] {
    return open_volume(&CUBRICK_GIVEN(path), {frame == CUBRICK_ONLY_FRAME ? std::nullopt : std::optional(frame)});
  });
}

cubrick_status cubrick_volume_wrap(const cubrick_volume_info* info, void* data, const int64_t strides[3],
                                   cubrick_device device, cubrick_volume** volume) {
  return create(volume, [&] {
    const VolumeInfo typed = from_c(CUBRICK_GIVEN(info));
    return Volume::borrow({typed, &given(static_cast<std::byte*>(data), "data"),
                           strides != nullptr ? vector_at(*strides) : typed.dense_strides(), from_c(device)});
  });
}

cubrick_status cubrick_volume_load(const cubrick_context* context, const cubrick_volume* source,
                                   cubrick_volume** volume) {
  return create(volume, [&] { return Volume(CUBRICK_GIVEN(context), CUBRICK_GIVEN(source).hold().source); });
}

cubrick_status cubrick_volume_get_info(const cubrick_volume* volume, cubrick_volume_info* info) {
  return guarded([&] { CUBRICK_GIVEN(info) = info_to_c(CUBRICK_GIVEN(volume).info()); });
}

cubrick_status cubrick_volume_get_view(const cubrick_volume* volume, cubrick_view* view) {
  return guarded([&] { CUBRICK_GIVEN(view) = view_to_c(CUBRICK_GIVEN(volume).hold().memory()); });
}

cubrick_status cubrick_volume_modify(cubrick_volume* volume, const cubrick_box* box, cubrick_view* view) {
  return guarded([&] {
    cubrick_view& result = CUBRICK_GIVEN(view);
    result = view_to_c(CUBRICK_GIVEN(volume).modify(box_from_c(CUBRICK_GIVEN(box))));
  });
}

cubrick_status cubrick_volume_fill(const cubrick_context* context, cubrick_volume* volume, const cubrick_box* box,
                                   double value) {
  return guarded([&] {
    CUBRICK_GIVEN(volume).edit(box_from_c(CUBRICK_GIVEN(box)),
                               [&](const EditTarget& target) { fill(CUBRICK_GIVEN(context), target, value); });
  });
}

cubrick_status cubrick_volume_copy(const cubrick_context* context, const cubrick_volume* source,
                                   cubrick_volume* target) {
  return guarded([&] {
    const VolumeHandle::Held from = CUBRICK_GIVEN(source).hold();
    if (from.source.info().size != CUBRICK_GIVEN(target).info().size) {
      throw InvalidArgument("cannot copy between volumes of different sizes");
    }
    target->edit({}, [&](const EditTarget& whole) { paste(CUBRICK_GIVEN(context), whole, from.source); });
  });
}

cubrick_status cubrick_volume_range(const cubrick_context* context, const cubrick_volume* volume, double* min,
                                    double* max) {
  return guarded([&] {
    const auto outputs = std::tie(CUBRICK_GIVEN(min), CUBRICK_GIVEN(max));
    const ValueRange range =
        value_range(CUBRICK_GIVEN(context), CUBRICK_GIVEN(volume).hold().source).value_or(ValueRange{NAN, NAN});
    outputs = std::pair(range.min, range.max);
  });
}

cubrick_status cubrick_volume_save(const cubrick_context* context, const cubrick_volume* volume, const char* path) {
  return guarded(
      [&] { write_volume(CUBRICK_GIVEN(context), CUBRICK_GIVEN(volume).hold().source, &CUBRICK_GIVEN(path)); });
}

cubrick_status cubrick_volume_version(const cubrick_volume* volume, uint64_t* version) {
  return guarded([&] { CUBRICK_GIVEN(version) = CUBRICK_GIVEN(volume).version(); });
}

cubrick_status cubrick_volume_changed_since(const cubrick_volume* volume, uint64_t version, cubrick_box* bricks,
                                            size_t capacity, size_t* count) {
  return guarded([&] {
    list(CUBRICK_GIVEN(volume).changed_since(version), bricks, capacity, count,
         [](const Box& box) { return std::bit_cast<cubrick_box>(box); });
  });
}

void cubrick_volume_destroy(cubrick_volume* volume) { delete volume; }
