#include "bridge.hpp"

#include <cubrick/cert_io.hpp>

#include <shared_mutex>

namespace cubrick::python {
namespace {

/// Python's threads may change a set while others query it.
struct SharedSet {
  std::optional<CertSet> own;
  std::optional<LiveCertSet> live;
  mutable std::shared_mutex mutex;

  template <class Use> auto read(Use use) const {
    const GilReleased released;
    const std::shared_lock lock(mutex);
    return use(live ? live->certificates() : own.value()); // NOLINT(bugprone-unchecked-optional-access): it has one
  }

  template <class Part, class Use> auto change(std::optional<Part>& part, Use use) {
    const GilReleased released;
    const std::scoped_lock lock(mutex);
    return use(part ? *part : throw InvalidArgument("certificates that follow a live volume change only by growing"));
  }
};

/// Gives some members of the results as arrays.
template <class Result, class Ask, class... Members>
nb::tuple answer(const SharedSet& set, const Dense<double>& queries, Ask ask, Members Result::*... members) {
  const Context context = set.read([](const CertSet& certs) { return certs.context(); });
  const std::size_t count = queries.shape(0);
  const std::size_t piece = context.device().is_cuda() ? 1 << 24 : 1 << 18;
  const auto results = std::make_shared<Buffer<Result>>(device_of(queries).is_cuda() ? context : context.host(), count);
  in_pieces(count, piece, [&](std::size_t first, std::size_t size) {
    const std::size_t numbers = queries.size() / count;
    set.read([&](const CertSet& certs) {
      ask(certs, Items(queries.data(), queries.size()).part(first * numbers, size * numbers),
          Items<Result>(*results).part(first, size));
    });
  });
  const nb::capsule keeper = keeper_of(results, results->device());
  const auto column = [&]<class T>(T Result::* member) {
    return export_array({count > 0 ? &(results->data()->*member) : nullptr,
                         {count},
                         {sizeof(Result) / sizeof(T)},
                         nb::dtype<T>(),
                         results->device()},
                        keeper);
  };
  return nb::make_tuple(column(members)...);
}

template <class Ask> nb::tuple judge(const SharedSet& set, const Dense<double>& queries, Ask ask) {
  using V = CertVerdict;
  return answer(set, queries, ask, &V::certified, &V::reach, &V::region, &V::face, &V::vertex, &V::version);
}

template <class T> nb::object export_table(std::vector<T> rows, std::size_t width) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(rows));
  const std::size_t count = std::span(*owner).size_bytes() / sizeof(double) / width;
  return export_array({owner->data(), {count, width}, {}, nb::dtype<double>(), Device::cpu()}, owner);
}

nb::object read_queries(const Path& path, const std::string& kind, int dimension) {
  if (kind == "motions") {
    return export_table(without_gil([&] { return read_motions(path); }), sizeof(Motion) / sizeof(double));
  }
  const bool has_ends = kind == "segments";
  return export_table(without_gil([&] { return (has_ends ? read_segments : read_points)(path, dimension); }),
                      std::size_t{has_ends ? 2U : 1U} * dimension);
}

void bind_shapes(nb::module_& module) {
  nb::class_<Region>(module, "Region")
      .def("__init__",
           [](Region* self, const OnHost<double>& faces, const std::string& name) {
             new (self) Region{static_cast<int>(faces.shape(1)) - 1, {std::from_range, rows_in<double>(faces)}, name};
           })
      .def_ro("dimension", &Region::dimension)
      .def_ro("faces", &Region::faces)
      .def_ro("name", &Region::name);
  nb::class_<Convex>(module, "Convex").def("__init__", [](Convex* self, const OnHost<double>& vertices, double radius) {
    new (self) Convex{{std::from_range, rows_in<Vec3d>(vertices)}, radius};
  });
  nb::class_<Body>(module, "Body").def(nb::init<const std::vector<Convex>&>(), WithoutGil());
  nb::class_<Scene>(module, "Scene")
      .def("__init__",
           [](Scene* self, const std::vector<Convex>& parts, const OnHost<double>& cylinders,
              const OnHost<double>& points) {
             new (self) Scene{
                 parts, {std::from_range, rows_in<Cylinder>(cylinders)}, {std::from_range, rows_in<Vec3d>(points)}};
           })
      .def_rw("point_radius", &Scene::point_radius);
  module.def("read_regions", read_regions, WithoutGil());
  module.def(
      "write_regions", [](const Path& path, const std::vector<Region>& regions) { write_regions(path, regions); },
      WithoutGil());
  module.def("read_queries", read_queries);
  module.def("read_parts", read_parts, WithoutGil());
  module.def("read_scene", read_scene, WithoutGil());
  module.def("is_scene_file", is_scene_file, WithoutGil());
}

/// A number of regions, or seeds.
struct Wish {
  std::size_t count;
  std::vector<Vec3d> seeds;
  GrowOptions options;

  template <class Grower> [[nodiscard]] Growth grant(Grower& grower) const {
    return seeds.empty() ? grower.grow(count, options) : grower.grow(std::span(seeds), options);
  }
};

void bind_growing(nb::module_& module) {
  nb::class_<Wish>(module, "Wish")
      .def(
          "__init__",
          [](Wish* self, std::size_t count, const OnHost<double>& seeds,
             const std::optional<std::pair<Three<double>, Three<double>>>& bounds, double reach,
             std::uint64_t random_seed) {
            new (self) Wish{count,
                            {std::from_range, rows_in<Vec3d>(seeds)},
                            {bounds.transform([](const auto& both) {
                               return Bounds{vector_of(both.first), vector_of(both.second)};
                             }),
                             reach, random_seed, monitor_for(Py_None)}};
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  nb::class_<Occupied>(module, "Occupied")
      .def(
          "__init__",
          [](Occupied* self, std::optional<double> level, bool is_below) {
            new (self) Occupied{level, is_below ? Inside::below : Inside::above};
          },
          nb::arg().none(), nb::arg());
  nb::class_<Obstacles>(module, "Obstacles")
      .def(nb::init<const Context&, const Scene&>(), WithoutGil())
      .def(
          "__init__",
          [](Obstacles* self, const Context& context, const VolumeHandle& volume, const Occupied& occupied) {
            new (self) Obstacles(context, volume.hold().source, occupied, monitor_for(Py_None));
          },
          WithoutGil())
      .def("grow", [](const Obstacles& self, const Wish& wish, SharedSet& into) {
        return into.change(into.own, [&](CertSet& set) {
          Growth growth = wish.grant(self);
          set.insert(growth.regions);
          return std::move(growth.blocked);
        });
      });
}

void bind_sets(nb::module_& module) {
  nb::class_<SharedSet>(module, "CertSet")
      .def("__init__", [](SharedSet* self, const Context& context,
                          int dimension) { new (self) SharedSet{CertSet(context, dimension), {}, {}}; })
      .def(
          "__init__",
          [](SharedSet* self, const Context& context, const VolumeHandle& snapshot, const Occupied& occupied) {
            new (self) SharedSet{{}, LiveCertSet(context, *snapshot.lease(), occupied), {}};
          },
          WithoutGil())
      .def("size", [](const SharedSet& self) { return self.read(std::mem_fn(&CertSet::size)); })
      .def("region", [](const SharedSet& self,
                        std::size_t index) { return self.read([&](const CertSet& set) { return set.region(index); }); })
      .def("regions", [](const SharedSet& self) { return self.read(std::mem_fn(&CertSet::regions)); })
      .def("insert",
           [](SharedSet& self, const std::vector<Region>& regions) {
             self.change(self.own, [&](CertSet& set) { set.insert(regions); });
           })
      .def("erase",
           [](SharedSet& self, const std::vector<std::size_t>& indices) {
             self.change(self.own, [&](CertSet& set) { set.erase(indices); });
           })
      .def("move_to",
           [](SharedSet& self, const Context& context) {
             self.change(self.own, [&](CertSet& set) { set.move_to(context); });
           })
      .def("grow",
           [](SharedSet& self, const Wish& wish) {
             return self.change(self.live, [&](LiveCertSet& set) { return wish.grant(set).blocked; });
           })
      .def("update",
           [](SharedSet& self, const VolumeHandle& snapshot) {
             return self.change(self.live, [&](LiveCertSet& set) { return set.update(*snapshot.lease()); });
           })
      .def("locate",
           [](const SharedSet& self, const Dense<double>& points, double clearance) {
             return answer(
                 self, points,
                 [&](const CertSet& set, auto numbers, auto results) { set.locate(numbers, results, {clearance}); },
                 &Location::region, &Location::margin);
           })
      .def("cover",
           [](const SharedSet& self, const Dense<double>& segments, double clearance) {
             return judge(self, segments, [&](const CertSet& set, auto numbers, auto results) {
               set.cover(numbers, results, {clearance});
             });
           })
      .def("certify", [](const SharedSet& self, const Body& body, const Dense<double>& motions, double clearance) {
        return judge(self, motions, [&](const CertSet& set, auto numbers, auto results) {
          set.certify(
              body, {reinterpret_cast<const Motion*>(numbers.data()), numbers.size() * sizeof(double) / sizeof(Motion)},
              results, {clearance});
        });
      });
}

} // namespace

void bind_certificates(nb::module_& module) {
  bind_shapes(module);
  bind_growing(module);
  bind_sets(module);
}

} // namespace cubrick::python
