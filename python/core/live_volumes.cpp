#include "bridge.hpp"

namespace cubrick::python {

void bind_live_volumes(nb::module_& module) {
  nb::class_<Publisher>(module, "Publisher")
      .def(
          "__init__",
          [](Publisher* self, const Context& context, const std::string& name, const VolumeHandle& initial,
             nb::handle progress) {
            new (self) Publisher(context, name, initial.hold().source, monitor_for(progress));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def_prop_ro("version", &Publisher::version)
      .def_prop_ro("device", [](const Publisher& self) { return to_string(self.device()); })
      .def_prop_ro("notice", &Publisher::notice)
      .def("edit", [](Publisher& self) { return new VolumeHandle(self.edit()); }, WithoutGil());

  nb::class_<LiveReader>(module, "Reader")
      .def(nb::init<const std::string&>(), WithoutGil())
      .def_prop_ro("device", [](const LiveReader& self) { return to_string(self.device()); })
      .def_prop_ro("publisher_alive", &LiveReader::publisher_alive)
      .def(
          "lease", [](const LiveReader& self) { return new VolumeHandle(self.lease()); }, WithoutGil())
      .def(
          "wait_newer",
          [](const LiveReader& self, Version seen, double seconds) -> std::optional<VolumeHandle*> {
            std::optional<Lease> lease = self.wait_newer(seen, LiveReader::Timeout(seconds));
            return lease ? std::optional(new VolumeHandle(std::move(*lease))) : std::nullopt;
          },
          nb::rv_policy::take_ownership, WithoutGil());
}

} // namespace cubrick::python
