#pragma once

#include <cubrick/items.hpp>

// Selections that the library compiles once.
namespace cubrick {

/// Where the flags, each 0 or 1, equal `wanted`, in order.
[[nodiscard]] Buffer<std::int64_t> positions_of(const Context& context, Items<const std::uint8_t> flags,
                                                std::uint8_t wanted);

/// Copies the numbers other than `unwanted`, in order, and returns how many.
std::size_t copy_unequal(const Context& context, Items<const std::uint32_t> numbers, std::uint32_t unwanted,
                         Items<std::uint32_t> output);

} // namespace cubrick
