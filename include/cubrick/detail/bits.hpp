#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cubrick::detail {

template <std::size_t kBytes>
using Unsigned = std::conditional_t<
    kBytes == 1, std::uint8_t,
    std::conditional_t<kBytes == 2, std::uint16_t, std::conditional_t<kBytes == 4, std::uint32_t, std::uint64_t>>>;

/// The unsigned type of the same size.
template <class T> using BitsOf = Unsigned<sizeof(T)>;

} // namespace cubrick::detail
