#include "share/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace cubrick::share {
namespace {

constexpr std::size_t kMostDescriptors = 2;

/// A message with room for its descriptors, as sendmsg and recvmsg take it.
struct Envelope {
  explicit Envelope(Message& message) : body{&message, sizeof message} {
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec body;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
  msghdr header{};
};

} // namespace

bool send_message(const Descriptor& socket, const Message& message, std::span<const int> descriptors) {
  Message body = message;
  Envelope envelope(body);
  if (descriptors.empty()) {
    envelope.header.msg_controllen = 0;
  } else {
    auto* rights = reinterpret_cast<cmsghdr*>(envelope.control.data());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  }
  ssize_t sent = 0;
  do {
    sent = sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL);
  } while (sent < 0 && errno == EINTR);
  return sent > 0;
}

Received receive_message(const Descriptor& socket) {
  Received received;
  Envelope envelope(received.message);
  ssize_t bytes = 0;
  do { // A reset is reported once, ahead of the messages that the peer sent before it died.
    bytes = recvmsg(socket.get(), &envelope.header, MSG_CMSG_CLOEXEC);
  } while (bytes < 0 && (errno == EINTR || errno == ECONNRESET));
  if (bytes <= 0) {
    received.status = bytes < 0 && errno == EAGAIN ? Received::Status::nothing_yet : Received::Status::closed;
    return received;
  }
  if (cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t offset = 0; CMSG_LEN(offset) < rights->cmsg_len; offset += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + offset, sizeof number);
      received.descriptors.emplace_back(number);
    }
  }
  const bool understood = bytes == sizeof(Message) && received.message.protocol == kProtocol;
  received.status = understood ? Received::Status::message : Received::Status::foreign;
  return received;
}

} // namespace cubrick::share
