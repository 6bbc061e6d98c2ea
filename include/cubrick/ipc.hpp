#pragma once

#include <cubrick/brick_batch.hpp>

#include <array>
#include <bit>

struct cudaIpcMemHandle_st; // NOLINT(readability-identifier-naming)

// GPU memory that passes between programs by legacy CUDA handles. Unlike a live volume it has no versions:
// the programs agree when it is ready, and its owner must outlive its use. All of it needs a GPU context.
namespace cubrick {

/// Converts to and from cudaIpcMemHandle_t, and has the same bytes.
struct IpcHandle {
  std::array<char, 64> bytes{};

  IpcHandle() = default;
  template <std::same_as<cudaIpcMemHandle_st> Handle>
  IpcHandle(const Handle& handle) : bytes(std::bit_cast<decltype(bytes)>(handle)) {}
  template <std::same_as<cudaIpcMemHandle_st> Handle> operator Handle() const { return std::bit_cast<Handle>(bytes); }

  friend auto operator<=>(const IpcHandle&, const IpcHandle&) = default;
};

/// Owns voxels that other processes can open. Move-only.
class IpcBrick {
public:
  /// Allocates zeroed voxels under the context's budget. A handle exposes whole pages of 2 MiB, so it takes those.
  IpcBrick(const Context& context, const VolumeInfo& info);
  /// A copy of `source`, which may be a file or lie on any device.
  IpcBrick(const Context& context, const VolumeSource& source);
  IpcBrick(IpcBrick&&) noexcept = default;
  IpcBrick& operator=(IpcBrick&&) noexcept = default;
  IpcBrick(const IpcBrick&) = delete;
  IpcBrick& operator=(const IpcBrick&) = delete;
  ~IpcBrick() = default;

  [[nodiscard]] const IpcHandle& handle() const { return handle_; }
  [[nodiscard]] const MutableVolumeView& view() const { return view_; }

private:
  std::shared_ptr<std::byte> memory_;
  IpcHandle handle_;
  MutableVolumeView view_;
};

/// Keeps the memory behind a handle mapped, and never frees it. The handle may be this process's own. Move-only.
class ImportedBrick {
public:
  /// A handle names a whole allocation, in which the brick starts at byte `offset`. Throws InvalidArgument if
  /// the handle cannot be opened on the context's GPU, or the offset is past the end.
  ImportedBrick(const Context& context, const IpcHandle& handle, std::uint64_t offset = 0);
  ImportedBrick(ImportedBrick&&) noexcept = default;
  ImportedBrick& operator=(ImportedBrick&&) noexcept = default;
  ImportedBrick(const ImportedBrick&) = delete;
  ImportedBrick& operator=(const ImportedBrick&) = delete;
  ~ImportedBrick() = default;

  /// For a BrickBatch: the voxels of `box`, stored with `ghost_width` more on every side.
  [[nodiscard]] MutableBrick brick(const Box& box, std::int64_t ghost_width = 0) const {
    return MutableBrick{memory_.get(), device_, box}.with_ghosts(ghost_width);
  }
  /// As a dense volume. Throws InvalidArgument if that runs past the end of the allocation.
  [[nodiscard]] MutableVolumeView view(const VolumeInfo& info) const;

private:
  std::shared_ptr<std::byte> memory_;
  std::uint64_t bytes_ = 0;
  Device device_;
};

} // namespace cubrick
