#include "bridge.hpp"

#include "device/backend.hpp"
#include "share/shared_memory.hpp"

namespace cubrick::python {
namespace {

/// Copies an array from the host to the context's GPU, or back, with its strides.
nb::object carry(const Context& context, const Input& array) {
  const std::vector<std::size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const std::vector<std::int64_t> strides(std::from_range,
                                          std::views::iota(0UZ, array.ndim()) |
                                              std::views::transform(std::bind_front(stride_of, std::cref(array))));
  std::int64_t before = 0;
  std::int64_t after = 0;
  for (const auto& [length, stride] : std::views::zip(shape, strides)) {
    (stride < 0 ? before : after) +=
        array.size() > 0 ? static_cast<std::int64_t>((length - 1) * std::abs(stride) * array.itemsize()) : 0;
  }
  const bool is_inward = !device_of(array).is_cuda();
  const auto carried = std::make_shared<Buffer<std::byte>>(is_inward ? context : context.host(),
                                                           array.size() > 0 ? before + after + array.itemsize() : 0);
  if (const std::byte* lowest = static_cast<const std::byte*>(array.data()) - before; !carried->empty()) {
    const GilReleased released;
    is_inward ? context.backend().copy_in(carried->data(), lowest, carried->size())
              : context.backend().copy_out(carried->data(), lowest, carried->size());
  }
  return export_array({carried->data() + before, shape, strides, array.dtype(), carried->device()}, carried);
}

} // namespace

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
          "finish", [](const Context& context) { finish_device_work(context.device()); }, WithoutGil())
      .def(
          "await_stream",
          [](const Context& context, std::uintptr_t stream) {
            context.backend().await_stream(std::bit_cast<Stream>(stream));
          },
          WithoutGil())
      .def("carry", carry);
}

} // namespace cubrick::python
