// A framework's array on its way in, without the cost of DLPack's Python methods.

#include "bridge.hpp"

namespace cubrick::python {
namespace {

constexpr const char* kVersioned = "dltensor_versioned";

/// DLManagedTensorVersioned, of DLPack 1.
struct ManagedTensor {
  std::array<std::uint32_t, 2> version;
  void* manager;
  void (*release)(ManagedTensor*);
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};

/// DLPackExchangeAPI, of DLPack 1.3. A function gives 0, or sets a Python error.
struct ExchangeTable {
  std::array<std::uint32_t, 2> version;
  const void* older_table;
  void (*allocate)();
  int (*lend)(void* array, ManagedTensor** lent);
  void (*adopt)();
  void (*show)();
  int (*current_stream)(std::int32_t device_type, std::int32_t ordinal, void** stream);
};

void release_unless_taken(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kVersioned) != 0) {
    auto* const managed = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule, kVersioned));
    managed->release != nullptr ? managed->release(managed) : void();
  }
}

std::uintptr_t address_of(const nb::dlpack::dltensor& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset;
}

/// A capsule and the framework's current stream, unless the array's type has no table, or that refuses the array.
/// It starts `offset` elements into its storage, which for a fake or a wrapper is null.
std::optional<std::pair<nb::capsule, std::uintptr_t>> exchange(nb::handle array, std::uintptr_t offset) {
  const nb::object published = nb::getattr(array.type(), "__dlpack_c_exchange_api__", nb::none());
  const auto* table = static_cast<const ExchangeTable*>(PyCapsule_GetPointer(published.ptr(), "dlpack_exchange_api"));
  ManagedTensor* managed = nullptr;
  if (table == nullptr || table->version[0] != 1 || table->lend(array.ptr(), &managed) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const auto capsule = nb::steal<nb::capsule>(PyCapsule_New(managed, kVersioned, release_unless_taken));
  const auto [type, ordinal] = managed->tensor.device;
  void* stream = nullptr;
  if (!capsule.is_valid() || (type == nb::device::cuda::value && table->current_stream(type, ordinal, &stream) != 0)) {
    throw nb::python_error();
  }
  if (address_of(managed->tensor) == offset * managed->tensor.dtype.bits / 8) {
    return std::nullopt;
  }
  return std::pair(capsule, reinterpret_cast<std::uintptr_t>(stream));
}

const nb::dlpack::dltensor& tensor_in(const nb::capsule& capsule) {
  return PyCapsule_IsValid(capsule.ptr(), kVersioned) != 0
             ? static_cast<const ManagedTensor*>(capsule.data())->tensor
             : *static_cast<const nb::dlpack::dltensor*>(capsule.data("dltensor"));
}

/// Rows may also be flat.
bool has_rows(std::span<const std::int64_t> shape, const std::vector<std::int64_t>& row) {
  return std::ranges::equal(shape | std::views::drop(1), row) ||
         (shape.size() == 2 && shape[1] == std::ranges::fold_left(row, std::int64_t{1}, std::multiplies()));
}

/// The device of a capsule that a job can read as it is. An empty `row` allows any shape.
std::optional<std::string> device_if_fit(const nb::capsule& capsule, bool needs_dense,
                                         const std::vector<std::int64_t>& row) {
  const nb::dlpack::dltensor& tensor = tensor_in(capsule);
  const std::span<const std::int64_t> shape(tensor.shape, tensor.ndim);
  const Device device = device_of(tensor.device.device_type, tensor.device.device_id);
  const std::uintptr_t first = address_of(tensor);
  const bool is_readable = (device.is_cuda() || tensor.device.device_type == nb::device::cpu::value) && first != 0 &&
                           first % std::max(tensor.dtype.bits / 8, 1) == 0;
  const bool fits = is_readable && (!needs_dense || tensor.strides == nullptr || is_dense(shape, tensor.strides)) &&
                    (row.empty() || has_rows(shape, row));
  return fits ? std::optional(to_string(device)) : std::nullopt;
}

} // namespace

void bind_loans(nb::module_& module) {
  module.def("exchange", exchange);
  module.def("device_if_fit", device_if_fit);
}

} // namespace cubrick::python
