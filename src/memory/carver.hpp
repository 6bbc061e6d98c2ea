#pragma once

#include "core/arithmetic.hpp"

#include <cstddef>

namespace cubrick {

/// Cuts arrays out of one allocation, one after another. Without memory, it only measures them.
class Carver {
public:
  explicit Carver(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T = std::byte> T* take(std::size_t count) {
    constexpr std::size_t cache_line = 128;
    const std::size_t start = round_up(bytes_, cache_line);
    bytes_ = start + count * sizeof(T);
    return memory_ != nullptr ? reinterpret_cast<T*>(memory_ + start) : nullptr;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
  std::byte* memory_;
  std::size_t bytes_ = 0;
};

} // namespace cubrick
