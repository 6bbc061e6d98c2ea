#include "bridge.hpp"

#include "device/backend.hpp"

namespace cubrick::python {

void bind_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo", "The CPU or a GPU.")
      .def_prop_ro(
          "device", [](const DeviceInfo& info) { return to_string(info.device); }, "'cpu' or 'cuda:N'.")
      .def_prop_ro("kind", [](const DeviceInfo& info) { return info.device.is_cuda() ? "cuda" : "cpu"; })
      .def_ro("name", &DeviceInfo::name)
      .def_ro("total_memory", &DeviceInfo::total_memory)
      .def_prop_ro(
          "available_memory", [](const DeviceInfo& info) { return info.fit.ok ? available_memory(info.device) : 0; },
          "Free bytes. Asking starts a GPU.")
      .def_ro("processors", &DeviceInfo::processors)
      .def_ro("compute_capability", &DeviceInfo::compute_capability, "90 for 9.0.")
      .def_prop_ro("fit", [](const DeviceInfo& info) { return info.fit.ok; })
      .def_prop_ro(
          "reason", [](const DeviceInfo& info) { return info.fit.reason; }, "Why it is not fit.")
      .def("__repr__", [](const DeviceInfo& info) { return '<' + summary(info) + '>'; });
  module.def("devices", devices, WithoutGil(), "The CPU, then each visible GPU. It starts none.");
  module.def("parse_budget", [](const std::string& text) { return Budget::parse(text).bytes; });

  nb::class_<Context>(module, "Context")
      .def(
          "__init__",
          [](Context* self, const std::string& device, std::optional<std::uint64_t> budget) {
            new (self)
                Context(choose_device(device), budget.transform([](std::uint64_t bytes) { return Budget{bytes}; }));
          },
          nb::arg("device"), nb::arg("budget").none(), WithoutGil())
      .def_prop_ro("device", [](const Context& context) { return to_string(context.device()); })
      .def_prop_ro("stream", [](const Context& context) { return reinterpret_cast<std::uintptr_t>(context.stream()); })
      .def_prop_ro("budget", &Context::budget)
      .def_prop_ro(
          "memory_use",
          [](const Context& context) { return std::pair(context.memory_use().current, context.memory_use().peak); })
      .def("release_cached_memory", &Context::release_cached_memory, WithoutGil())
      .def(
          "carry",
          [](const Context& context, const nb::ndarray<nb::ro, nb::c_contig>& array) {
            const bool is_inward = !device_of(array).is_cuda();
            Buffer<std::byte> carried(is_inward ? context : context.host(), array.nbytes());
            if (!carried.empty()) {
              without_gil([&] {
                is_inward ? context.backend().copy_in(carried.data(), array.data(), carried.size())
                          : context.backend().copy_out(carried.data(), array.data(), carried.size());
              });
            }
            return export_buffer(std::move(carried), {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                                 array.dtype());
          },
          "Copies a dense array from the host to this GPU, or back.");
}

} // namespace cubrick::python
