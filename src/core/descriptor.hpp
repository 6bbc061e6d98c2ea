#pragma once

#include <cstdint>

namespace cubrick {

/// Owns a file descriptor that stays with this process. A forked child loses it at once, because a
/// copy there would keep a dead process's names, connections and leases alive.
class Descriptor {
public:
  Descriptor() = default;
  /// Takes over `number`. A negative one, as from a failed call, gives an empty Descriptor and keeps errno.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  /// -1 if empty or inherited, which system calls refuse.
  [[nodiscard]] int get() const;
  explicit operator bool() const { return get() >= 0; }
  /// Whether this object was made by an ancestor and came here through fork().
  [[nodiscard]] bool inherited() const;
  /// Closes now, and says whether that succeeded.
  bool close() noexcept;

private:
  int number_ = -1;
  std::uint64_t generation_ = 0;
};

} // namespace cubrick
