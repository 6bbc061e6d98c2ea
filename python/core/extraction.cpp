// What is taken out of a volume: meshes, slices, samples and pictures.

#include "bridge.hpp"

#include "device/backend.hpp"

#include <cubrick/io.hpp>
#include <cubrick/sample.hpp>

namespace cubrick::python {
namespace {

using Window = std::optional<std::pair<double, double>>;
using Stop = std::tuple<double, Three<std::uint8_t>, double>;

std::optional<ValueRange> range_of(const Window& window) {
  return window.transform([](auto ends) { return ValueRange{ends.first, ends.second}; });
}

Interpolation interpolation_of(bool is_nearest) {
  return is_nearest ? Interpolation::nearest : Interpolation::trilinear;
}

/// Lets the arrays of a result outlive its Python object.
template <class T> struct Shared {
  std::shared_ptr<T> result;
  explicit Shared(T value) : result(std::make_shared<T>(std::move(value))) {}
};

template <class Element>
nb::object export_rows(const std::shared_ptr<Mesh>& mesh, const Buffer<Element>& rows, nb::dlpack::dtype type) {
  return export_array({rows.data(), {rows.size(), 3}, {}, type, rows.device()}, mesh);
}

void bind_meshes(nb::module_& module) {
  nb::class_<IsosurfaceOptions>(module, "SurfaceOptions")
      .def("__init__", [](IsosurfaceOptions* self, bool is_below, bool in_indices, bool close, bool normals) {
        new (self) IsosurfaceOptions{is_below ? Inside::below : Inside::above,
                                     in_indices ? Coordinates::index : Coordinates::world, close, normals};
      });
  nb::class_<Shared<Mesh>>(module, "Mesh")
      .def_prop_ro("counts",
                   [](const Shared<Mesh>& mesh) {
                     return std::pair(mesh.result->vertices.size(), mesh.result->triangles.size());
                   })
      .def("vertices",
           [](const Shared<Mesh>& mesh) { return export_rows(mesh.result, mesh.result->vertices, nb::dtype<float>()); })
      .def("normals",
           [](const Shared<Mesh>& mesh) { return export_rows(mesh.result, mesh.result->normals, nb::dtype<float>()); })
      .def("triangles",
           [](const Shared<Mesh>& mesh) { // PyTorch cannot index with unsigned numbers.
             return export_rows(mesh.result, mesh.result->triangles,
                                mesh.result->vertices.size() <= INT32_MAX ? nb::dtype<std::int32_t>()
                                                                          : nb::dtype<std::uint32_t>());
           })
      .def("save", [](const Shared<Mesh>& mesh, const Path& path) { write_mesh(path, *mesh.result); }, WithoutGil());
  module.def(
      "isosurface",
      [](const Context& context, const VolumeHandle& volume, double level, const IsosurfaceOptions& options,
         nb::handle progress) {
        return Shared(isosurface(context, volume.hold().source, level, options, monitor_for(progress)));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def(
      "write_isosurface",
      [](const Context& context, const VolumeHandle& volume, double level, const IsosurfaceOptions& options,
         const Path& path, nb::handle progress) {
        const SurfaceReport report =
            write_isosurface(context, volume.hold().source, level, path, options, monitor_for(progress));
        return std::pair(report.vertices, report.triangles);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
}

void bind_samples(nb::module_& module) {
  module.def(
      "slice",
      [](const Context& context, const VolumeHandle& volume, int axis, std::int64_t index) {
        return new VolumeHandle(
            slice(context, volume.hold().source, static_cast<Axis>(axis), index, monitor_for(Py_None)));
      },
      WithoutGil());
  module.def(
      "slice_oblique",
      [](const Context& context, const VolumeHandle& volume, const Three<double>& point, const Three<double>& normal,
         bool is_nearest) {
        const Plane plane = Plane::through(volume.info(), vector_of(point), vector_of(normal));
        return new VolumeHandle(
            slice(context, volume.hold().source, plane, interpolation_of(is_nearest), monitor_for(Py_None)));
      },
      WithoutGil());
  module.def(
      "sample", [](const Context& context, const VolumeHandle& volume, const Dense<double>& points, bool is_nearest) {
        const std::size_t count = points.size() / 3;
        return export_buffer(without_gil([&] {
                               Buffer<Vec3d> places(context, count);
                               if (count > 0) {
                                 context.backend().queue_copy(places.data(), points.data(), count * sizeof(Vec3d));
                               }
                               return sample(context, volume.hold().source, places, interpolation_of(is_nearest),
                                             monitor_for(Py_None));
                             }),
                             {count}, nb::dtype<double>());
      });
}

void bind_pictures(nb::module_& module) {
  nb::class_<Shared<Image>>(module, "Image")
      .def("pixels",
           [](const Shared<Image>& image) {
             const auto& [width, height, pixels] = *image.result;
             return export_array({pixels.data(),
                                  {static_cast<std::size_t>(height), static_cast<std::size_t>(width), 3},
                                  {},
                                  nb::dtype<std::uint8_t>(),
                                  pixels.device()},
                                 image.result);
           })
      .def("save", [](const Shared<Image>& image, const Path& path) { write_png(path, *image.result); }, WithoutGil());
  module.def(
      "draw_slice",
      [](const Context& context, const VolumeHandle& slice, const Window& window) {
        return Shared(draw_slice(context, slice.hold().memory(), range_of(window)));
      },
      nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def(
      "render",
      [](const Context& context, const VolumeHandle& volume, bool is_maximum, std::pair<int, int> size,
         const Three<double>& eye, const Window& window, const std::vector<Stop>& transfer,
         const Three<std::uint8_t>& background, nb::handle progress) {
        RenderOptions options{is_maximum ? RenderMode::maximum : RenderMode::shaded,
                              size.first,
                              size.second,
                              eye[0],
                              eye[1],
                              eye[2],
                              range_of(window),
                              {},
                              std::bit_cast<Rgb>(background)};
        for (const auto& [value, colour, opacity] : transfer) {
          options.transfer.push_back({value, std::bit_cast<Rgb>(colour), opacity});
        }
        return Shared(render(context, volume.hold().source, options, monitor_for(progress)));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(),
      WithoutGil());
}

} // namespace

void bind_extraction(nb::module_& module) {
  bind_meshes(module);
  bind_samples(module);
  bind_pictures(module);
}

} // namespace cubrick::python
