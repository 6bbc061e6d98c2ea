#include "core/arithmetic.hpp"
#include "core/byte_size.hpp"
#include "device/staging_ring.hpp"

#include <algorithm>

namespace cubrick::cuda {
namespace {

constexpr const char* kCopy = "copy to or from the GPU";

} // namespace

std::shared_ptr<CUevent_st> make_event(int ordinal, unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create an event");
  return own(ordinal, event, cudaEventDestroy);
}

StagingRing::StagingRing(int ordinal, Stream stream, std::shared_ptr<Account> account)
    : ordinal_(ordinal), stream_(stream), account_(std::move(account)),
      usual_bytes_(account_->budget() < kGiB ? kMiB / 4 : 8 * kMiB) {}

std::size_t StagingRing::most_bytes(std::size_t unit) const { return slots_.size() * std::max(usual_bytes_, unit); }

std::size_t StagingRing::piece_bytes(std::size_t bytes, std::size_t unit) const {
  // Nothing overlaps the host's first piece or the GPU's last, so a short transfer gets short pieces.
  return whole_units(std::min(std::max<std::size_t>(bytes / 4, kMiB), usual_bytes_), unit);
}

std::shared_ptr<std::byte> pin(int ordinal, const std::shared_ptr<Account>& account, std::size_t bytes) {
  const DeviceScope scope(ordinal);
  void* memory = account->spend(bytes, [&] {
    void* pinned = nullptr;
    check(cudaHostAlloc(&pinned, bytes, cudaHostAllocDefault), "pin host memory");
    return pinned;
  });
  return own(ordinal, static_cast<std::byte*>(memory), [bytes, account](std::byte* pinned) {
    cudaFreeHost(pinned);
    account->refund(bytes);
  });
}

StagingRing::Slot& StagingRing::reserve(std::size_t index, std::size_t bytes) {
  Slot& slot = slots_.at(index);
  if (slot.bytes < bytes) {
    check(cudaStreamSynchronize(stream_), kCopy);
    const std::size_t size = bytes > usual_bytes_ ? bytes : std::bit_ceil(bytes); // Pinning is slow: grow seldom.
    slot = {nullptr, 0, make_event(ordinal_)};
    slot.memory = pin(ordinal_, account_, size);
    slot.bytes = size;
  }
  return slot;
}

void StagingRing::upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill) {
  const std::size_t step = piece_bytes(bytes, unit);
  for (std::size_t offset = 0; offset < bytes; offset += step) {
    const std::size_t length = std::min(step, bytes - offset);
    const Slot& slot = reserve(uploaded_pieces_++ % slots_for(unit), length);
    check(cudaEventSynchronize(slot.copied.get()), kCopy);
    fill(offset, {slot.memory.get(), length});
    check(cudaMemcpyAsync(target + offset, slot.memory.get(), length, cudaMemcpyDefault, stream_), kCopy);
    check(cudaEventRecord(slot.copied.get(), stream_), kCopy);
  }
}

void StagingRing::download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain) {
  const std::size_t step = piece_bytes(bytes, unit);
  const std::size_t pieces = divide_up(bytes, step);
  const std::size_t slots = slots_for(unit);
  const auto length_of = [&](std::size_t piece) { return std::min(step, bytes - piece * step); };
  const bool needs_events = pieces > 1; // They would add a tenth to a short transfer.
  for (std::size_t piece = 0, asked = 0; piece < pieces; ++piece) {
    for (; asked < std::min(pieces, piece + slots); ++asked) {
      const Slot& slot = reserve(asked % slots, length_of(asked));
      check(cudaMemcpyAsync(slot.memory.get(), source + asked * step, length_of(asked), cudaMemcpyDefault, stream_),
            kCopy);
      check(needs_events ? cudaEventRecord(slot.copied.get(), stream_) : cudaSuccess, kCopy);
    }
    const Slot& slot = slots_.at(piece % slots);
    check(needs_events ? cudaEventSynchronize(slot.copied.get()) : cudaStreamSynchronize(stream_), kCopy);
    drain(piece * step, {slot.memory.get(), length_of(piece)});
  }
}

} // namespace cubrick::cuda
