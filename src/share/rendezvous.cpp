#include "share/rendezvous.hpp"

#include "core/fail.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace cubrick::share {
namespace {

void validate_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (name.empty() || name.size() > 64 || name.find_first_not_of(allowed) != std::string_view::npos ||
      name.front() == '.' || name.front() == '-') {
    fail<InvalidArgument>("'{}' is not a name for a live volume: use 1 to 64 ASCII letters, digits, '_', '-' and '.', "
                          "and do not start with '.' or '-'",
                          name);
  }
}

Descriptor open_runtime_directory() {
  const std::filesystem::path path = runtime_directory();
  mkdir(path.parent_path().c_str(), S_IRWXU); // If either fails, opening says why.
  mkdir(path.c_str(), S_IRWXU);
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!directory || fstat(directory.get(), &status) != 0) {
    fail<LiveError>("cannot use '{}' for live volumes: {}; set CUBRICK_RUNTIME_DIR to a directory of your own",
                    path.string(), errno_text());
  }
  if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    fail<LiveError>("cannot use '{}' for live volumes: it must be yours, with mode 0700; remove it, or set "
                    "CUBRICK_RUNTIME_DIR",
                    path.string());
  }
  return directory;
}

/// Goes through the directory's descriptor, so that a path of any length fits the 108 bytes.
sockaddr_un address_of(const Descriptor& directory, std::string_view name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}.sock", directory.get(), name);
  return address;
}

Descriptor open_socket(int flags) {
  Descriptor created(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  if (!created) {
    fail<LiveError>("cannot open a socket for a live volume: {}", errno_text());
  }
  return created;
}

bool peer_is_this_user(const Descriptor& connection) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}

Descriptor lock_name(const Descriptor& directory, const std::string& name) {
  const std::string file = name + ".lock";
  for (;;) {
    Descriptor lock(
        openat(directory.get(), file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
      fail<LiveError>("cannot publish '{}': {}", name,
                      errno == EWOULDBLOCK ? "the name is in use; stop its publisher or choose another" : errno_text());
    }
    // The last owner may have removed the file between our opening and locking it.
    struct stat held{};
    struct stat named{};
    if (fstat(lock.get(), &held) == 0 && fstatat(directory.get(), file.c_str(), &named, 0) == 0 &&
        held.st_ino == named.st_ino) {
      return lock;
    }
  }
}

} // namespace

std::string runtime_directory() {
  std::filesystem::path base = "/tmp";
  for (const char* variable : {"XDG_RUNTIME_DIR", "CUBRICK_RUNTIME_DIR"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') {
      base = value;
    }
  }
  return base / fmt::format("cubrick-{}", geteuid());
}

Listener::Listener(std::string_view name) : name_(name) {
  validate_name(name);
  directory_ = open_runtime_directory();
  lock_ = lock_name(directory_, name_);
  unlinkat(directory_.get(), (name_ + ".sock").c_str(), 0); // Left by a publisher that was killed.
  socket_ = open_socket(SOCK_NONBLOCK);
  const sockaddr_un address = address_of(directory_, name);
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    fail<LiveError>("cannot publish '{}' in '{}': {}", name, runtime_directory(), errno_text());
  }
}

Listener::~Listener() {
  if (directory_) {
    unlinkat(directory_.get(), (name_ + ".sock").c_str(), 0);
    unlinkat(directory_.get(), (name_ + ".lock").c_str(), 0);
  }
}

Descriptor Listener::accept() const {
  Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  return connection && peer_is_this_user(connection) ? std::move(connection) : Descriptor();
}

Descriptor connect_to(std::string_view name) {
  validate_name(name);
  const Descriptor directory = open_runtime_directory();
  Descriptor connection = open_socket(0);
  const sockaddr_un address = address_of(directory, name);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) {
      return {};
    }
    fail<LiveError>("cannot attach to '{}': {}", name, errno_text());
  }
  if (!peer_is_this_user(connection)) {
    fail<LiveError>("cannot attach to '{}': another user publishes it", name);
  }
  return connection;
}

} // namespace cubrick::share
