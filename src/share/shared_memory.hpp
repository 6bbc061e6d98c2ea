#pragma once

#include "core/descriptor.hpp"

#include <cubrick/device.hpp>

#include <cstddef>
#include <memory>

namespace cubrick {

/// Memory that other processes can map through its descriptor. It lives while any process has either.
struct SharedMemory {
  Descriptor descriptor;
  std::shared_ptr<std::byte> mapping;
};

/// Writable through the returned mapping only.
SharedMemory create_shared(Device device, std::size_t bytes);
/// Maps read-only. `bytes` is what was given to create_shared.
std::shared_ptr<std::byte> map_shared(Device device, const Descriptor& descriptor, std::size_t bytes);
/// Moves the mapping of the host's memory to another address. Whoever holds the old one still reads the same bytes
/// there, but writes to pages of their own. Before Linux 5.13, or without addresses to spare, it does nothing.
void leave_private_copy(SharedMemory& memory, std::size_t bytes);
/// Waits for all that this process has queued on the device, on any stream.
void finish_device_work(Device device);

namespace cuda {
SharedMemory create_shared(int ordinal, std::size_t bytes);
std::shared_ptr<std::byte> map_shared(int ordinal, const Descriptor& descriptor, std::size_t bytes);
void finish_device_work(int ordinal);
} // namespace cuda

} // namespace cubrick
