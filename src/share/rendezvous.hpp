#pragma once

#include "core/descriptor.hpp"

#include <string>
#include <string_view>

// How a name leads to a publisher: NAME.sock in a directory that only this user can enter. Whoever
// holds the lock on NAME.lock owns the name, and the kernel frees that lock when its holder dies.
namespace cubrick::share {

/// Owns a name and listens on its socket.
class Listener {
public:
  explicit Listener(std::string_view name);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] const Descriptor& socket() const { return socket_; }
  /// A non-blocking connection from this user, or an empty Descriptor.
  [[nodiscard]] Descriptor accept() const;

private:
  std::string name_;
  Descriptor directory_;
  Descriptor lock_;
  Descriptor socket_;
};

/// A blocking connection, or an empty Descriptor if nobody has the name.
Descriptor connect_to(std::string_view name);

/// Where the sockets are.
std::string runtime_directory();

} // namespace cubrick::share
