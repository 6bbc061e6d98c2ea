#pragma once

#include "support/devices.hpp"

#include <bit>
#include <random>
#include <vector>

namespace cubrick::test {

/// A suite whose inputs are arrays of seeded random numbers.
class WithArrays : public OnEachDevice {
protected:
  template <class T> [[nodiscard]] Buffer<T> upload(const std::vector<T>& items) const {
    return {context(), std::span(items)};
  }
  template <class T> [[nodiscard]] Buffer<T> zeros(std::size_t count) const { return upload(std::vector<T>(count)); }

  template <class T> static std::vector<T> first_of(const Buffer<T>& buffer, std::size_t count) {
    std::vector<T> items = buffer.to_host();
    items.resize(count);
    return items;
  }

  std::uint64_t below(std::uint64_t end) { return engine_() % end; }

  /// Items whose bits are numbers below `end`, or with an `end` of 0, any.
  template <class T> std::vector<T> random(std::size_t count, std::uint64_t end = 0) {
    std::vector<T> items(count);
    for (T& item : items) {
      item = std::bit_cast<T>(static_cast<detail::BitsOf<T>>(end == 0 ? engine_() : below(end)));
    }
    return items;
  }

private:
  std::mt19937_64 engine_{2027}; // NOLINT(bugprone-random-generator-seed): the same on every run
};

/// `item(index)` for each index below `count`.
template <class Item> auto tabulate(std::size_t count, Item item) {
  std::vector<decltype(item(count))> items(count);
  for (std::size_t index = 0; index < count; ++index) {
    items[index] = item(index);
  }
  return items;
}

} // namespace cubrick::test
