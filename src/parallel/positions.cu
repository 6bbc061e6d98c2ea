#include "parallel/positions.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/primitives.hpp>

namespace cubrick {
namespace {

/// Flags are selected this many at a time, so that scratch stays small beside the result.
constexpr std::size_t kFlagsPerPass = std::size_t{1} << 24;
constexpr std::uint32_t kUnwanted = UINT32_MAX;

struct Differs {
  std::uint32_t from;
  CUBRICK_HOST_DEVICE bool operator()(std::uint32_t number) const { return number != from; }
};

struct OffsetIf {
  const std::uint8_t* flags;
  std::uint8_t wanted;
  std::uint32_t* offsets;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const { offsets[at] = flags[at] == wanted ? at : kUnwanted; }
};

struct Widen {
  const std::uint32_t* offsets;
  std::size_t first;
  std::int64_t* positions;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    positions[at] = static_cast<std::int64_t>(first + offsets[at]);
  }
};

} // namespace

Buffer<std::int64_t> positions_of(const Context& context, Items<const std::uint8_t> flags, std::uint8_t wanted) {
  const std::size_t set = reduce(context, flags, std::size_t{0});
  Buffer<std::int64_t> positions(context, wanted != 0 ? set : flags.size() - set);
  const std::size_t step = std::min(flags.size(), kFlagsPerPass);
  Buffer<std::uint32_t> offsets(context, step);
  Buffer<std::uint32_t> chosen(context, step);
  for (std::size_t first = 0, done = 0; first < flags.size(); first += step) {
    const Items<const std::uint8_t> part = flags.part(first, step);
    for_each(context, static_cast<std::int64_t>(part.size()), OffsetIf{part.data(), wanted, offsets.data()});
    const std::size_t count = copy_unequal(context, {offsets.data(), part.size()}, kUnwanted, chosen);
    for_each(context, static_cast<std::int64_t>(count), Widen{chosen.data(), first, positions.data() + done});
    done += count;
  }
  return positions;
}

std::size_t copy_unequal(const Context& context, Items<const std::uint32_t> numbers, std::uint32_t unwanted,
                         Items<std::uint32_t> output) {
  return copy_if(context, numbers, output, Differs{unwanted});
}

} // namespace cubrick
