#include "bridge.hpp"

#include <cubrick/ipc.hpp>

namespace cubrick::python {
namespace {

void bind_bricks(nb::module_& module) {
  module.def(
      "export_brick",
      [](const Context& context, const VolumeHandle& volume) {
        const auto brick = without_gil([&] { return std::make_shared<IpcBrick>(context, volume.hold().source); });
        const auto& handle = brick->handle().bytes;
        return std::pair(new VolumeHandle(Volume::borrow(brick->view()), brick),
                         nb::bytes(handle.data(), handle.size()));
      },
      nb::rv_policy::take_ownership);
  module.def("import_brick",
             [](const Context& context, const nb::bytes& bytes, std::uint64_t offset, const VolumeInfo& info) {
               IpcHandle handle;
               if (bytes.size() != handle.bytes.size()) {
                 throw InvalidArgument("a handle has 64 bytes");
               }
               std::copy_n(bytes.c_str(), bytes.size(), handle.bytes.begin());
               const auto brick = without_gil([&] { return std::make_shared<ImportedBrick>(context, handle, offset); });
               return new VolumeHandle(Volume::borrow(brick->view(info)), brick);
             });
}

} // namespace

void bind_live_volumes(nb::module_& module) {
  bind_bricks(module);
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
