#pragma once

#include "device/backend.hpp"
#include "device/primary_context.hpp"

#include <array>

namespace cubrick::cuda {

/// A few pinned buffers through which host bytes pass, so that the host works on one while the GPU copies
/// others. Each is made at its first use and kept. Calls need the GPU current, and must not overlap.
class StagingRing {
public:
  /// Charges its buffers to `account`, and keeps them small beside its budget.
  StagingRing(int ordinal, Stream stream, std::shared_ptr<Account> account);

  /// As in Backend.
  void upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill);
  void download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain);
  [[nodiscard]] std::size_t most_bytes(std::size_t unit) const;
  /// The stream must be idle.
  void release() { slots_ = {}; }

private:
  struct Slot {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
    /// Passes once the GPU is done with the memory.
    std::shared_ptr<CUevent_st> copied;
  };

  /// Fewer for units so large that one transfer is long anyway.
  [[nodiscard]] std::size_t slots_for(std::size_t unit) const { return unit > usual_bytes_ ? 2 : slots_.size(); }
  [[nodiscard]] std::size_t piece_bytes(std::size_t bytes, std::size_t unit) const;
  /// Makes a slot hold `bytes`. The GPU may still be busy with it.
  Slot& reserve(std::size_t index, std::size_t bytes);

  int ordinal_;
  Stream stream_;
  std::shared_ptr<Account> account_;
  std::size_t usual_bytes_;
  std::array<Slot, 4> slots_;
  std::size_t uploaded_pieces_ = 0;
};

/// An event without timing.
std::shared_ptr<CUevent_st> make_event(int ordinal, unsigned flags = cudaEventDisableTiming);

} // namespace cubrick::cuda
