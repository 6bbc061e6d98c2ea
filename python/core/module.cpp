#include "bridge.hpp"

#include "share/shared_memory.hpp"

namespace cubrick::python {
namespace {

/// As the class of that name in _errors.py.
void raise(const char* name, const Error& error) {
  const nb::bytes message(error.what());
  PyErr_SetObject(nb::module_::import_("cubrick._errors").attr(name).ptr(),
                  message.attr("decode")("utf-8", "replace").ptr());
}

void translate(const std::exception_ptr& exception, void* /*payload*/) try {
  std::rethrow_exception(exception);
} catch (const DeviceError& error) {
  raise("DeviceError", error);
} catch (const OutOfMemory& error) {
  raise(dynamic_cast<const OverBudget*>(&error) != nullptr ? "OverBudget" : "OutOfMemory", error);
} catch (const LiveError& error) {
  raise(dynamic_cast<const PublisherGone*>(&error) != nullptr ? "PublisherGone" : "LiveError", error);
} catch (const FileError& error) {
  raise("FileError", error);
} catch (const Error& error) {
  raise(dynamic_cast<const LimitExceeded*>(&error) != nullptr ? "LimitExceeded" : "InvalidArgument", error);
}

struct Keeper {
  VolumeHandle::Owner owner;
  Device device;
};

template <class... Traits> nb::object wrap(const Exported& array, nb::handle keeper) {
  alignas(64) static std::byte nothing; // Consumers take a null pointer for a failure.
  return nb::ndarray<Traits...>(array.data != nullptr ? const_cast<void*>(array.data) : &nothing, array.shape.size(),
                                array.shape.data(), keeper, array.strides.empty() ? nullptr : array.strides.data(),
                                array.type, array.device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value,
                                array.device.ordinal)
      .cast(nb::rv_policy::reference);
}

} // namespace

Monitor monitor_for(nb::handle progress) {
  return {[progress](double done) {
    const GilHeld held;
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    if (!progress.is_none()) {
      progress(done);
    }
  }};
}

nb::capsule keeper_of(VolumeHandle::Owner owner, Device device) {
  return nb::capsule(new Keeper{std::move(owner), device}, [](void* pointer) noexcept {
    std::optional<GilReleased> released; // The GPU may be waiting for a callback into Python.
    const std::unique_ptr<Keeper> ending(static_cast<Keeper*>(pointer));
    if (ending->device.is_cuda()) {
      released.emplace();
    }
    try {
      finish_device_work(ending->device); // A consumer's stream may still read it.
    } catch (const Error&) {              // NOLINT(bugprone-empty-catch): a lost device runs nothing
    }
  });
}

nb::object export_array(const Exported& array, const nb::capsule& keeper) {
  if (array.device.is_cuda()) {
    return array.is_writable ? wrap<nb::array_api>(array, keeper) : wrap<nb::array_api, nb::ro>(array, keeper);
  }
  return array.is_writable ? wrap<nb::numpy>(array, keeper) : wrap<nb::numpy, nb::ro>(array, keeper);
}

} // namespace cubrick::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param)
  using namespace cubrick::python;
  nb::set_leak_warnings(false); // Daemon threads and cached contexts may outlive the interpreter.
  nb::register_exception_translator(translate);
  module.attr("version") = CUBRICK_VERSION;
  module.def("describe", [](const Input& array) { // Its shape, and NumPy's letter and size for its type.
    return std::tuple(std::vector(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                      std::string(1, std::string_view("iuf..cb").at(array.dtype().code)), array.itemsize());
  });
  module.def("for_any_dlpack",
             [](nb::handle owner) { // NumPy refuses read-only arrays to consumers of the first DLPack.
               const auto array = nb::cast<Input>(owner);
               return wrap<nb::array_api, nb::ro>({array.data(),
                                                   {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                                                   {array.stride_ptr(), array.stride_ptr() + array.ndim()},
                                                   array.dtype(),
                                                   device_of(array)},
                                                  owner);
             });
  bind_devices(module);
  bind_loans(module);
  bind_volumes(module);
  bind_live_volumes(module);
  bind_bricks(module);
  bind_extraction(module);
  bind_certificates(module);
  bind_hash_maps(module);
}
