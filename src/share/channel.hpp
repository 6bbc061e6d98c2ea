#pragma once

#include "core/descriptor.hpp"

#include <cubrick/bricks.hpp>

#include <span>
#include <vector>

// The messages between a publisher and a reader, over a Unix socket that keeps their boundaries.
namespace cubrick::share {

/// Raise it with any change to Message or Ledger.
constexpr std::uint32_t kProtocol = 3;

enum class Kind : std::uint32_t { // NOLINT(performance-enum-size): leaves Message without padding
  // To the reader.
  offer,  ///< `copy` exists. Its ledger's and its voxels' descriptors come along.
  forget, ///< `copy` will not be used again.
  grant,  ///< `ticket` now leases `copy`.
  // To the publisher.
  acknowledge, ///< An offer has arrived.
  request,     ///< Grant `ticket` once the current version is newer than `version`.
  release,     ///< The lease of `ticket` is over.
};

struct Message {
  std::uint32_t protocol = kProtocol;
  Kind kind = Kind::offer;
  std::uint64_t copy = 0;
  std::uint64_t ticket = 0;
  Version version = 0;
};

struct Received {
  enum class Status : std::uint8_t { message, nothing_yet, closed, foreign };

  Status status = Status::closed;
  Message message;
  std::vector<Descriptor> descriptors;
};

/// Returns false if the peer is gone, or if the socket is non-blocking and full.
bool send_message(const Descriptor& socket, const Message& message, std::span<const int> descriptors = {});
Received receive_message(const Descriptor& socket);

} // namespace cubrick::share
