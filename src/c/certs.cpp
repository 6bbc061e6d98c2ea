#include "c/bridge.hpp"

#include <cubrick/cert_io.hpp>

#include <cmath>

using namespace cubrick;
using namespace cubrick::c;

// NOLINTBEGIN(readability-identifier-naming)
struct cubrick_certs : CertSet {
  using CertSet::CertSet;
};

struct cubrick_body : Body {
  using Body::Body;
};
// NOLINTEND(readability-identifier-naming)

namespace {

static_assert(offsetof(cubrick_location, region) == offsetof(Location, region));
static_assert(offsetof(cubrick_verdict, face) == offsetof(CertVerdict, face) &&
              offsetof(cubrick_verdict, certified) == offsetof(CertVerdict, certified));

/// The caller's array as one of the C++ type that has its layout. `count` items have `numbers` elements each.
template <class T, class Plain>
std::span<T> array_of(Plain* array, const char* name, std::size_t count, std::size_t numbers = 1) {
  static_assert(sizeof(T) == sizeof(Plain));
  if (count > PTRDIFF_MAX / sizeof(T) / numbers) {
    fail<InvalidArgument>("{} {} cannot be in memory", count, name);
  }
  return {reinterpret_cast<T*>(&given(array, name)), count * numbers};
}

std::vector<Convex> parts_of(const cubrick_convex* parts, std::size_t count) {
  std::vector<Convex> all;
  for (const cubrick_convex& part : array_of<const cubrick_convex>(parts, "parts", count)) {
    all.push_back({{std::from_range, array_of<const Vec3d>(reinterpret_cast<const Vec3d*>(part.vertices), "vertices",
                                                           part.vertex_count)},
                   part.radius});
  }
  return all;
}

} // namespace

cubrick_status cubrick_certs_create(const cubrick_context* context, int dimension, cubrick_certs** certs) {
  return create(certs, [&] { return cubrick_certs(CUBRICK_GIVEN(context), dimension); });
}

cubrick_status cubrick_certs_read(const cubrick_context* context, const char* path, cubrick_certs** certs) {
  return create(certs, [&] { return cubrick_certs(CUBRICK_GIVEN(context), read_regions(&CUBRICK_GIVEN(path))); });
}

cubrick_status cubrick_certs_save(const cubrick_certs* certs, const char* path) {
  return guarded([&] { write_regions(&CUBRICK_GIVEN(path), CUBRICK_GIVEN(certs).regions()); });
}

cubrick_status cubrick_certs_insert(cubrick_certs* certs, const double* faces, size_t face_count) {
  return guarded([&] {
    CUBRICK_GIVEN(certs).insert(array_of<const double>(faces, "faces", face_count, certs->dimension() + 1),
                                {&face_count, 1});
  });
}

cubrick_status cubrick_certs_grow_in_volume(cubrick_certs* certs, const cubrick_volume* volume, double level,
                                            size_t count) {
  return guarded([&] {
    const Obstacles obstacles(CUBRICK_GIVEN(certs).context(), CUBRICK_GIVEN(volume).hold().source,
                              {std::isnan(level) ? std::nullopt : std::optional(level)});
    certs->insert(obstacles.grow(count).regions);
  });
}

cubrick_status cubrick_certs_grow_among(cubrick_certs* certs, const cubrick_convex* obstacles, size_t obstacle_count,
                                        size_t count) {
  return guarded([&] {
    CUBRICK_GIVEN(certs).insert(Obstacles(certs->context(), {parts_of(obstacles, obstacle_count)}).grow(count).regions);
  });
}

cubrick_status cubrick_certs_size(const cubrick_certs* certs, size_t* regions, int* dimension) {
  return guarded([&] {
    CUBRICK_GIVEN(regions) = CUBRICK_GIVEN(certs).size();
    CUBRICK_GIVEN(dimension) = certs->dimension();
  });
}

cubrick_status cubrick_certs_locate(const cubrick_certs* certs, const double* points, size_t count, double clearance,
                                    cubrick_location* results) {
  return guarded([&] {
    CUBRICK_GIVEN(certs).locate(array_of<const double>(points, "points", count, certs->dimension()),
                                array_of<Location>(results, "results", count), {clearance});
  });
}

cubrick_status cubrick_certs_cover(const cubrick_certs* certs, const double* segments, size_t count, double clearance,
                                   cubrick_verdict* results) {
  return guarded([&] {
    CUBRICK_GIVEN(certs).cover(array_of<const double>(segments, "segments", count, 2UZ * certs->dimension()),
                               array_of<CertVerdict>(results, "results", count), {clearance});
  });
}

cubrick_status cubrick_certs_certify(const cubrick_certs* certs, const cubrick_body* body,
                                     const cubrick_motion* motions, size_t count, double clearance,
                                     cubrick_verdict* results) {
  return guarded([&] {
    CUBRICK_GIVEN(certs).certify(CUBRICK_GIVEN(body), array_of<const Motion>(motions, "motions", count),
                                 array_of<CertVerdict>(results, "results", count), {clearance});
  });
}

void cubrick_certs_destroy(cubrick_certs* certs) { delete certs; }

cubrick_status cubrick_body_create(const cubrick_convex* parts, size_t part_count, cubrick_body** body) {
  return create(body, [&] { return cubrick_body(parts_of(parts, part_count)); });
}

cubrick_status cubrick_body_read(const char* path, cubrick_body** body) {
  return create(body, [&] { return cubrick_body(read_parts(&CUBRICK_GIVEN(path))); });
}

void cubrick_body_destroy(cubrick_body* body) { delete body; }
