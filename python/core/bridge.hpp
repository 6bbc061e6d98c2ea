#pragma once

#include "gil.hpp"
#include "handles/volume_handle.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

// The native half of the package. It takes arguments as the Python half has prepared them.
namespace cubrick::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
template <class T> using Dense = nb::ndarray<const T, nb::c_contig>;
template <class T> using OnHost = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T> using Three = std::array<T, 3>;
using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<GilReleased>;

template <class T> Vec3<T> vector_of(const Three<T>& three) { return {three[0], three[1], three[2]}; }
template <class T> std::tuple<T, T, T> tuple_of(const Vec3<T>& v) { return {v.x, v.y, v.z}; }

inline Device device_of(int type, int ordinal) {
  return type == nb::device::cuda::value || type == nb::device::cuda_managed::value ? Device::cuda(ordinal)
                                                                                    : Device::cpu();
}

template <class... Traits> Device device_of(const nb::ndarray<Traits...>& array) {
  return device_of(array.device_type(), array.device_id());
}

/// In C order. The strides are in elements.
inline bool is_dense(std::span<const std::int64_t> shape, const std::int64_t* strides) {
  std::int64_t due = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; due *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != due) {
      return std::ranges::contains(shape, 0);
    }
  }
  return true;
}

template <class T> std::span<const T> rows_in(const auto& numbers) {
  return {reinterpret_cast<const T*>(numbers.data()), numbers.nbytes() / sizeof(T)};
}

/// In elements. CuPy divides a negative stride as if it were unsigned, which wrapping undoes.
inline std::int64_t stride_of(const Input& array, std::size_t axis) {
  const std::uint64_t bytes = static_cast<std::uint64_t>(array.stride(axis)) * array.itemsize();
  return static_cast<std::int64_t>(bytes) / static_cast<std::int64_t>(array.itemsize());
}

template <class Work> auto without_gil(Work work) {
  const GilReleased released;
  return work();
}

/// Calls `work(first, count)` for pieces of a long call, and hears Ctrl-C between them.
template <class Work> void in_pieces(std::size_t count, std::size_t piece, Work work) {
  for (std::size_t first = 0; first < count; first += piece) {
    work(first, std::min(piece, count - first));
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
  }
}

/// Throws if a signal's handler does, as for Ctrl-C, and calls `progress` unless that is None.
Monitor monitor_for(nb::handle progress);

struct Exported {
  const void* data;
  std::vector<std::size_t> shape;
  /// In elements, or none if it is dense.
  std::vector<std::int64_t> strides;
  nb::dlpack::dtype type;
  Device device;
  bool is_writable = true;
};

/// Keeps `owner` for the arrays that are exported with it. It waits for the device before it lets go.
nb::capsule keeper_of(VolumeHandle::Owner owner, Device device);

/// A NumPy array, or on a GPU an object with DLPack's methods.
nb::object export_array(const Exported& array, const nb::capsule& keeper);

inline nb::object export_array(const Exported& array, VolumeHandle::Owner owner) {
  return export_array(array, keeper_of(std::move(owner), array.device));
}

template <class T> nb::object export_buffer(Buffer<T> buffer, std::vector<std::size_t> shape, nb::dlpack::dtype type) {
  const auto owner = std::make_shared<Buffer<T>>(std::move(buffer));
  return export_array({owner->data(), std::move(shape), {}, type, owner->device()}, owner);
}

void bind_devices(nb::module_& module);
void bind_loans(nb::module_& module);
void bind_volumes(nb::module_& module);
void bind_live_volumes(nb::module_& module);
void bind_bricks(nb::module_& module);
void bind_extraction(nb::module_& module);
void bind_certificates(nb::module_& module);
void bind_hash_maps(nb::module_& module);

} // namespace cubrick::python
