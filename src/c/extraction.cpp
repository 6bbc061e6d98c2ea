// What is taken out of a volume: meshes, slices and pictures.

#include "c/bridge.hpp"

#include <cubrick/io.hpp>

using namespace cubrick;
using namespace cubrick::c;

struct cubrick_mesh : Mesh {}; // NOLINT(readability-identifier-naming)

namespace {

IsosurfaceOptions options_of(unsigned flags) {
  if (flags >= 2 * CUBRICK_NORMALS) {
    fail<InvalidArgument>("{} has bits that are no flag of an isosurface", flags);
  }
  const auto has = [&](unsigned flag) { return (flags & flag) != 0; };
  return {has(CUBRICK_INSIDE_BELOW) ? Inside::below : Inside::above,
          has(CUBRICK_INDEX_SPACE) ? Coordinates::index : Coordinates::world, has(CUBRICK_CLOSE), has(CUBRICK_NORMALS)};
}

} // namespace

cubrick_status cubrick_isosurface(const cubrick_context* context, const cubrick_volume* volume, double level,
                                  unsigned flags, cubrick_mesh** mesh) {
  return create(mesh, [&] {
    return isosurface(CUBRICK_GIVEN(context), CUBRICK_GIVEN(volume).hold().source, level, options_of(flags));
  });
}

cubrick_status cubrick_write_isosurface(const cubrick_context* context, const cubrick_volume* volume, double level,
                                        unsigned flags, const char* path) {
  return guarded([&] {
    write_isosurface(CUBRICK_GIVEN(context), CUBRICK_GIVEN(volume).hold().source, level, &CUBRICK_GIVEN(path),
                     options_of(flags));
  });
}

cubrick_status cubrick_mesh_get_view(const cubrick_mesh* mesh, cubrick_mesh_view* view) {
  return guarded([&] {
    const auto& [vertices, normals, triangles] = static_cast<const Mesh&>(CUBRICK_GIVEN(mesh));
    CUBRICK_GIVEN(view) = {vertices.size(),
                           triangles.size(),
                           reinterpret_cast<const float*>(vertices.data()),
                           reinterpret_cast<const float*>(normals.data()),
                           reinterpret_cast<const std::uint32_t*>(triangles.data()),
                           to_c(vertices.device())};
  });
}

cubrick_status cubrick_mesh_to_host(const cubrick_mesh* mesh, cubrick_mesh** copy) {
  return create(copy, [&] {
    const auto fetch = []<class T>(const Buffer<T>& buffer) {
      return buffer.empty() ? Buffer<T>() : Buffer<T>(buffer.context().host(), buffer.to_host());
    };
    return Mesh{fetch(CUBRICK_GIVEN(mesh).vertices), fetch(mesh->normals), fetch(mesh->triangles)};
  });
}

cubrick_status cubrick_mesh_save(const cubrick_mesh* mesh, const char* path) {
  return guarded([&] { write_mesh(&CUBRICK_GIVEN(path), CUBRICK_GIVEN(mesh)); });
}

void cubrick_mesh_destroy(cubrick_mesh* mesh) { delete mesh; }

cubrick_status cubrick_slice(const cubrick_context* context, const cubrick_volume* volume, int axis, int64_t index,
                             cubrick_volume** slice) {
  return create(slice, [&] {
    return cubrick::slice(CUBRICK_GIVEN(context), CUBRICK_GIVEN(volume).hold().source,
                          enumerator(axis, Axis::z, "axis"), index);
  });
}

cubrick_status cubrick_slice_oblique(const cubrick_context* context, const cubrick_volume* volume,
                                     const double point[3], const double normal[3], int interpolation,
                                     cubrick_volume** slice) {
  return create(slice, [&] {
    const Plane plane =
        Plane::through(CUBRICK_GIVEN(volume).info(), vector_at(CUBRICK_GIVEN(point)), vector_at(CUBRICK_GIVEN(normal)));
    return cubrick::slice(CUBRICK_GIVEN(context), volume->hold().source, plane,
                          enumerator(interpolation, Interpolation::trilinear, "interpolation"));
  });
}

cubrick_status cubrick_draw_slice(const cubrick_context* context, const cubrick_volume* slice, const char* path) {
  return guarded([&] {
    write_png(&CUBRICK_GIVEN(path), draw_slice(CUBRICK_GIVEN(context), CUBRICK_GIVEN(slice).hold().memory()));
  });
}

cubrick_status cubrick_render(const cubrick_context* context, const cubrick_volume* volume, int width, int height,
                              double azimuth, double elevation, const char* path) {
  return guarded([&] {
    const RenderOptions options{.width = width, .height = height, .azimuth = azimuth, .elevation = elevation};
    write_png(&CUBRICK_GIVEN(path), render(CUBRICK_GIVEN(context), CUBRICK_GIVEN(volume).hold().source, options));
  });
}
