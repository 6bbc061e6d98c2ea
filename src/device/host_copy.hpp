#pragma once

#include <cstddef>
#include <cstdint>

namespace cubrick::cpu {

enum class Stores : std::uint8_t { cached, past_caches };

/// memcpy on all threads. To go past the caches, the target must be aligned to 16 bytes.
void copy_in_parallel(void* target, const void* source, std::size_t bytes, Stores stores = Stores::cached);

} // namespace cubrick::cpu
