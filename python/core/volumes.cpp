#include "bridge.hpp"

#include "volume/access.hpp"
#include "volume/copier.hpp"

#include <cubrick/io.hpp>

namespace cubrick::python {
namespace {

using Rows = decltype(Affine::rows);
using Corners = std::pair<Three<std::int64_t>, Three<std::int64_t>>;

nb::dlpack::dtype dtype_of(VoxelType type) {
  return with_voxel_type(type, []<class T>(T) { return nb::dtype<T>(); });
}

template <class Enum> Enum named(std::string_view name, Enum last, const char* what) {
  std::string known;
  for (unsigned index = 0; index <= std::to_underlying(last); ++index) {
    if (to_string(static_cast<Enum>(index)) == name) {
      return static_cast<Enum>(index);
    }
    known += ' ' + std::string(to_string(static_cast<Enum>(index)));
  }
  throw InvalidArgument(std::string(what) + " is one of:" + known);
}

VoxelType voxel_type_of_array(const Input& array) {
  for (unsigned index = 0; index <= std::to_underlying(VoxelType::float64); ++index) {
    if (dtype_of(static_cast<VoxelType>(index)) == array.dtype()) {
      return static_cast<VoxelType>(index);
    }
  }
  return array.dtype() == nb::dtype<bool>() ? VoxelType::uint8
                                            : throw InvalidArgument("voxels are real numbers or booleans");
}

/// The world's axes are the array's. x is its last axis, or if `by_stride`, its fastest.
MutableVolumeView view_of_array(const Input& array, bool by_stride) {
  if (array.ndim() != 3) {
    throw InvalidArgument("a volume has 3 axes, and this array has " + std::to_string(array.ndim()));
  }
  const std::array strides{stride_of(array, 0), stride_of(array, 1), stride_of(array, 2)};
  std::array axes{2, 1, 0};
  if (by_stride) {
    std::ranges::stable_sort(axes, {}, [&](int axis) {
      return array.shape(axis) > 1 && strides[axis] != 0 ? std::abs(strides[axis]) : INT64_MAX;
    });
  }
  const auto along = [&](const std::int64_t* numbers) {
    return Index3{numbers[axes[0]], numbers[axes[1]], numbers[axes[2]]};
  };
  VolumeInfo info{along(array.shape_ptr()), voxel_type_of_array(array), {Rows{}}};
  for (int axis = 0; axis < 3; ++axis) {
    info.index_to_world.rows.at(axes.at(axis)).at(axis) = 1;
  }
  info.validate();
  return {info, static_cast<std::byte*>(const_cast<void*>(array.data())),
          along(strides.data()) * voxel_bytes(info.type), device_of(array)};
}

/// Slowest axis first.
nb::object export_view(const VolumeView& view, bool is_writable, VolumeHandle::Owner owner) {
  const auto [x, y, z] = view.info.size.as<std::size_t>();
  const std::int64_t bytes = voxel_bytes(view.info.type);
  return export_array({view.data,
                       {z, y, x},
                       {view.strides.z / bytes, view.strides.y / bytes, view.strides.x / bytes},
                       dtype_of(view.info.type),
                       view.device,
                       is_writable},
                      std::move(owner));
}

std::optional<Box> box_of(const std::optional<Corners>& box) {
  return box.transform([](const Corners& both) { return Box{vector_of(both.first), vector_of(both.second)}; });
}

void bind_info(nb::module_& module) {
  nb::class_<VolumeInfo>(module, "Info")
      .def("__init__",
           [](VolumeInfo* self, const Three<std::int64_t>& size, const std::string& type, const Rows& rows,
              const std::string& space, const std::string& unit) {
             new (self) VolumeInfo{vector_of(size),
                                   named(type, VoxelType::float64, "the type"),
                                   {rows},
                                   named(space, Space::lps, "the space"),
                                   1,
                                   0,
                                   named(unit, Unit::metre, "the unit")};
             self->validate();
           })
      .def_prop_ro("size", [](const VolumeInfo& info) { return tuple_of(info.size); })
      .def_prop_ro("type", [](const VolumeInfo& info) { return std::string(to_string(info.type)); })
      .def_prop_ro("rows", [](const VolumeInfo& info) { return info.index_to_world.rows; })
      .def_prop_ro("spacing", [](const VolumeInfo& info) { return tuple_of(info.index_to_world.spacing()); })
      .def_prop_ro("space", [](const VolumeInfo& info) { return std::string(to_string(info.space)); })
      .def_prop_ro("unit", [](const VolumeInfo& info) { return std::string(to_string(info.unit)); })
      .def_ro("slope", &VolumeInfo::slope)
      .def_ro("intercept", &VolumeInfo::intercept);
}

void bind_sources(nb::module_& module) {
  module.def(
      "open_volume",
      [](const Path& path, std::optional<std::int64_t> frame) { return new VolumeHandle(open_volume(path, {frame})); },
      nb::arg(), nb::arg().none(), WithoutGil());
  module.def(
      "open_raw",
      [](const Path& path, const VolumeInfo& info, std::uint64_t offset, bool is_big_endian) {
        return new VolumeHandle(open_raw(path, info, offset, is_big_endian ? std::endian::big : std::endian::little));
      },
      WithoutGil());
  module.def("peek", [](const Input& array) {
    return new VolumeHandle(view_of_array(array, true), std::make_shared<Input>(array));
  });
  module.def(
      "borrow",
      [](const Input& array, bool is_writable, const std::optional<VolumeInfo>& info) {
        MutableVolumeView view = view_of_array(array, false);
        view.info = info ? derived_from(*info, view.info.size, view.info.type, info->index_to_world) : view.info;
        const auto lender = std::make_shared<Input>(array);
        return is_writable ? new VolumeHandle(Volume::borrow(view), lender) : new VolumeHandle(view, lender);
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("generate", [](const VolumeInfo& info, const nb::callable& fill) {
    const std::shared_ptr<nb::callable> kept(new nb::callable(fill), [](const nb::callable* ending) {
      const GilHeld held;
      delete ending;
    });
    return new VolumeHandle(VolumeSource(info, [kept](std::int64_t first, const MutableVolumeView& layers) {
      const GilHeld held;
      const auto made =
          nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>((*kept)(first, layers.info.size.z));
      if (std::cmp_not_equal(made.nbytes(), layers.info.bytes())) {
        throw InvalidArgument("the function gave layers of another size");
      }
      std::copy_n(static_cast<const std::byte*>(made.data()), made.nbytes(), layers.data);
    }));
  });
}

/// The layers that it shares with the chunk before come from that, since a file is read only forward.
VolumeHandle* read_chunk(const VolumeHandle& volume, const Context& context, std::int64_t first, std::int64_t count,
                         const VolumeHandle* before, std::int64_t shared) {
  const VolumeHandle::Held held = volume.hold();
  const auto chunk = std::make_shared<Volume>(context, layers_of(volume.info(), {first, count}));
  Copier copier(context, [] {});
  if (before != nullptr && shared > 0) {
    copier.copy(layers_of(before->hold().memory(), {before->info().size.z - shared, shared}),
                layers_of(chunk->modify(), {0, shared}));
  }
  copier.read(held.source, first + shared, layers_of(chunk->modify(), {shared, count - shared}));
  context.synchronize();
  return new VolumeHandle(chunk->view(), chunk);
}

void bind_edits(nb::class_<VolumeHandle>& voxels) {
  voxels
      .def(
          "fill",
          [](VolumeHandle& self, const Context& context, const std::optional<Corners>& box, double value) {
            self.edit(box_of(box), [&](const EditTarget& target) { fill(context, target, value); });
          },
          nb::arg(), nb::arg().none(), nb::arg(), WithoutGil())
      .def(
          "add",
          [](VolumeHandle& self, const Context& context, const std::optional<Corners>& box, double amount, bool wraps) {
            self.edit(box_of(box), [&](const EditTarget& target) {
              add(context, target, amount, wraps ? Overflow::wrap : Overflow::saturate);
            });
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), WithoutGil())
      .def(
          "brush",
          [](VolumeHandle& self, const Context& context, const Three<double>& centre, double radius, double value) {
            self.edit({},
                      [&](const EditTarget& target) { brush(context, target, {vector_of(centre), radius}, value); });
          },
          WithoutGil())
      .def("paste",
           [](VolumeHandle& self, const Context& context, const VolumeHandle& source,
              const Three<std::int64_t>& origin) {
             const VolumeHandle::Held held = source.hold();
             const GilReleased released;
             self.edit({}, [&](const EditTarget& target) { paste(context, target, held.source, vector_of(origin)); });
           })
      .def(
          "modify",
          [](VolumeHandle& self, const std::optional<Corners>& box) {
            const VolumeHandle::Owner owner = self.hold().owner;
            return export_view(self.modify(box_of(box).value_or(Box{{}, self.info().size})), true, owner);
          },
          nb::arg().none())
      .def("commit", &VolumeHandle::commit, WithoutGil());
}

} // namespace

void bind_volumes(nb::module_& module) {
  bind_info(module);
  nb::class_<VolumeHandle> voxels(module, "Voxels");
  voxels.def_prop_ro("info", &VolumeHandle::info, nb::rv_policy::copy)
      .def_prop_ro("device",
                   [](const VolumeHandle& self) {
                     const VolumeHandle::Held held = self.hold();
                     return held.source.memory() != nullptr ? std::optional(to_string(held.memory().device))
                                                            : std::nullopt;
                   })
      .def_prop_ro("is_writable", &VolumeHandle::is_writable)
      .def_prop_ro("version", &VolumeHandle::version)
      .def("changed_since",
           [](const VolumeHandle& self, Version earlier) {
             const auto corners = [](const Box& box) { return std::pair(tuple_of(box.origin), tuple_of(box.size)); };
             return self.changed_since(earlier) | std::views::transform(corners) | std::ranges::to<std::vector>();
           })
      .def(
          "look",
          [](const VolumeHandle& self, const std::optional<Corners>& box) {
            const VolumeHandle::Held held = self.hold();
            return export_view(held.memory().cropped(box_of(box).value_or(Box{{}, self.info().size})), false,
                               held.owner);
          },
          nb::arg().none())
      .def(
          "fetch",
          [](const VolumeHandle& self, const Context& context, const std::optional<Corners>& box) {
            const VolumeHandle::Held held = self.hold();
            const VolumeView part = held.memory().cropped(box_of(box).value_or(Box{{}, self.info().size}));
            const auto fetched = std::make_shared<Volume>(context.host(), part.info);
            without_gil([&] { copy(context, part, fetched->modify()); });
            return export_view(fetched->view(), false, fetched);
          },
          nb::arg(), nb::arg().none())
      .def(
          "load",
          [](const VolumeHandle& self, const Context& context, nb::handle progress) {
            return new VolumeHandle(Volume(context, self.hold().source, monitor_for(progress)));
          },
          nb::arg(), nb::arg().none(), WithoutGil())
      .def(
          "save",
          [](const VolumeHandle& self, const Context& context, const Path& path, nb::handle progress) {
            write_volume(context, self.hold().source, path, monitor_for(progress));
          },
          nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def(
          "value_range",
          [](const VolumeHandle& self, const Context& context, nb::handle progress) {
            return value_range(context, self.hold().source, monitor_for(progress))
                .transform([](const ValueRange& range) { return std::pair(range.min, range.max); });
          },
          nb::arg(), nb::arg().none(), WithoutGil())
      .def("chunk", read_chunk, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), WithoutGil())
      .def("close", &VolumeHandle::close, WithoutGil());
  bind_edits(voxels);
  bind_sources(module);
}

} // namespace cubrick::python
