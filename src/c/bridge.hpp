#pragma once

#include "core/fail.hpp"
#include "handles/volume_handle.hpp"

#include <cubrick/cubrick.h>

// What all functions of the C interface share.

// NOLINTBEGIN(readability-identifier-naming)
struct cubrick_context : cubrick::Context {
  using Context::Context;
};

struct cubrick_volume : cubrick::VolumeHandle {
  using VolumeHandle::VolumeHandle;
};
// NOLINTEND(readability-identifier-naming)

/// What a pointer that must not be null points to.
#define CUBRICK_GIVEN(pointer) ::cubrick::c::given(pointer, #pointer)

namespace cubrick::c {

cubrick_status leave_message(cubrick_status status, const char* message) noexcept;
/// For the exception that is being handled.
cubrick_status status_of_exception() noexcept;

template <class Action> cubrick_status guarded(Action action) noexcept try {
  action();
  return CUBRICK_OK;
} catch (...) {
  return status_of_exception();
}

template <class T> T& given(T* pointer, const char* name) {
  if (pointer == nullptr) {
    fail<InvalidArgument>("the argument '{}' is null", name);
  }
  return *pointer;
}

/// Makes a handle from what `make` returns.
template <class Handle, class Make> cubrick_status create(Handle** result, Make make) {
  return guarded([&] {
    CUBRICK_GIVEN(result) = nullptr;
    *result = new Handle(make());
  });
}

/// Converts as many items as there is room for, and counts all.
template <class Item, class Out, class Convert>
void list(const std::vector<Item>& items, Out* array, std::size_t capacity, std::size_t* count, Convert convert) {
  CUBRICK_GIVEN(count) = items.size();
  if (capacity > 0) {
    std::ranges::transform(std::span(items).first(std::min(capacity, items.size())), &CUBRICK_GIVEN(array), convert);
  }
}

template <class Enum> Enum enumerator(int value, Enum last, const char* name) {
  if (value < 0 || value > std::to_underlying(last)) {
    fail<InvalidArgument>("{} is no {}", value, name);
  }
  return static_cast<Enum>(value);
}

template <class T> Vec3<T> vector_at(const T& first) { return {(&first)[0], (&first)[1], (&first)[2]}; }

inline Device from_c(cubrick_device device) {
  const DeviceKind kind = enumerator(device.kind, DeviceKind::cuda, "kind of device");
  return kind == DeviceKind::cpu ? Device::cpu() : Device::cuda(device.ordinal);
}

inline cubrick_device to_c(Device device) { return {std::to_underlying(device.kind), device.ordinal}; }

VolumeInfo from_c(const cubrick_volume_info& info);

} // namespace cubrick::c
