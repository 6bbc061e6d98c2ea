#pragma once

#include <cubrick/detail/bits.hpp>
#include <cubrick/geometry.hpp>

#include <algorithm>
#include <bit>
#include <compare>
#include <iterator>

// Loads and stores with PTX's cache operators, for any trivially copyable type. On a GPU all but `plain` and
// `volatile_` need global memory. On the host they are plain accesses, and `volatile_` is volatile.
namespace cubrick {

enum class Load : std::uint8_t {
  plain,
  ca,  ///< Cache at all levels.
  cg,  ///< Cache in L2 only.
  cs,  ///< Streaming: it will be read once.
  cv,  ///< Fetch it again.
  ldg, ///< Through the read-only path: nothing writes it while the kernel runs.
  volatile_,
};

enum class Store : std::uint8_t {
  plain,
  wb, ///< Write back.
  cg, ///< Cache in L2 only.
  cs, ///< Streaming: it will not be read soon.
  wt, ///< Write through to system memory.
  volatile_,
};

namespace detail {

/// A T in the widest words that its alignment allows.
template <class T, class Word = Unsigned<std::min<std::size_t>(alignof(T), 8)>> struct Words {
  using Type = Word;
  static constexpr int kCount = sizeof(T) / sizeof(Word);
  Word at[kCount];
};

#ifdef __CUDA_ARCH__
template <class T>
using GlobalWords = std::conditional_t<alignof(T) >= 16, Words<T, uint4>,
                                       std::conditional_t<std::is_floating_point_v<T>, Words<T, T>, Words<T>>>;

template <Load kHow, class Word> __device__ Word load_word(const Word* address) {
  switch (kHow) {
  case Load::ca: return __ldca(address);
  case Load::cg: return __ldcg(address);
  case Load::cs: return __ldcs(address);
  case Load::cv: return __ldcv(address);
  default: return __ldg(address);
  }
}

template <Store kHow, class Word> __device__ void store_word(Word* address, Word word) {
  switch (kHow) {
  case Store::wb: return __stwb(address, word);
  case Store::cg: return __stcg(address, word);
  case Store::cs: return __stcs(address, word);
  default: return __stwt(address, word);
  }
}
#endif

template <class Parts, class T, class Read> CUBRICK_HOST_DEVICE T load_words(const T* address, Read read) {
  Parts words;
  for (int word = 0; word < Parts::kCount; ++word) {
    words.at[word] = read(reinterpret_cast<const Parts::Type*>(address) + word);
  }
  return std::bit_cast<T>(words);
}

template <class Parts, class T, class Write>
CUBRICK_HOST_DEVICE void store_words(T* address, const T& value, Write write) {
  const auto words = std::bit_cast<Parts>(value);
  for (int word = 0; word < Parts::kCount; ++word) {
    write(reinterpret_cast<Parts::Type*>(address) + word, words.at[word]);
  }
}

/// Words are of another type than the value, so the compiler must not move its other accesses across them.
CUBRICK_HOST_DEVICE inline void compiler_fence() { asm volatile("" ::: "memory"); }

} // namespace detail

template <Load kHow, class T> [[gnu::always_inline]] CUBRICK_HOST_DEVICE inline T load(const T* address) {
  if constexpr (kHow == Load::volatile_) {
    detail::compiler_fence();
    return detail::load_words<detail::Words<T>>(address, []<class W>(const volatile W* word) -> W { return *word; });
#ifdef __CUDA_ARCH__
  } else if constexpr (kHow != Load::plain) {
    return detail::load_words<detail::GlobalWords<T>>(address, [](auto word) { return detail::load_word<kHow>(word); });
#endif
  } else {
    return *address;
  }
}

template <Store kHow, class T>
[[gnu::always_inline]] CUBRICK_HOST_DEVICE inline void store(T* address, const std::type_identity_t<T>& value) {
  if constexpr (kHow == Store::volatile_) {
    detail::compiler_fence();
    detail::store_words<detail::Words<T>>(address, value, []<class W>(volatile W* word, W bits) { *word = bits; });
    detail::compiler_fence();
#ifdef __CUDA_ARCH__
  } else if constexpr (kHow != Store::plain) {
    detail::store_words<detail::GlobalWords<T>>(address, value,
                                                [](auto word, auto bits) { detail::store_word<kHow>(word, bits); });
#endif
  } else {
    *address = value;
  }
}

/// Stands for an element: assigning to it stores, and reading it loads.
template <class T, Store kStore, Load kLoad = Load::plain> class StoreProxy {
public:
  CUBRICK_HOST_DEVICE explicit StoreProxy(T* address) : address_(address) {}
  StoreProxy(const StoreProxy&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment): it is the element that changes
  CUBRICK_HOST_DEVICE const StoreProxy& operator=(const T& value) const {
    store<kStore>(address_, value);
    return *this;
  }
  CUBRICK_HOST_DEVICE const StoreProxy& operator=(const StoreProxy& other) const { return *this = T(other); }
  // NOLINTEND(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)
  CUBRICK_HOST_DEVICE operator T() const { return load<kLoad>(address_); }

private:
  T* address_;
};

/// A random-access iterator that loads and, unless T is const, stores in these ways.
template <class T, Load kLoad, Store kStore = Store::plain> class CachedIterator {
public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = std::conditional_t<std::is_const_v<T>, value_type, StoreProxy<T, kStore, kLoad>>;

  CachedIterator() = default;
  constexpr explicit CachedIterator(T* address) : address_(address) {}

  CUBRICK_HOST_DEVICE reference operator[](difference_type offset) const {
    if constexpr (std::is_const_v<T>) {
      return load<kLoad>(address_ + offset);
    } else {
      return reference(address_ + offset);
    }
  }
  CUBRICK_HOST_DEVICE reference operator*() const { return (*this)[0]; }

  constexpr CachedIterator& operator+=(difference_type offset) { return *this = *this + offset; }
  constexpr CachedIterator& operator-=(difference_type offset) { return *this += -offset; }
  constexpr CachedIterator& operator++() { return *this += 1; }
  constexpr CachedIterator& operator--() { return *this -= 1; }
  constexpr CachedIterator operator++(int) { return CachedIterator(address_++); }
  constexpr CachedIterator operator--(int) { return CachedIterator(address_--); }
  friend constexpr CachedIterator operator+(CachedIterator at, difference_type offset) {
    return CachedIterator(at.address_ + offset);
  }
  friend constexpr CachedIterator operator+(difference_type offset, CachedIterator at) { return at + offset; }
  friend constexpr CachedIterator operator-(CachedIterator at, difference_type offset) { return at + -offset; }
  friend constexpr difference_type operator-(CachedIterator a, CachedIterator b) { return a.address_ - b.address_; }
  friend constexpr bool operator==(CachedIterator a, CachedIterator b) { return a.address_ == b.address_; }
  friend constexpr auto operator<=>(CachedIterator a, CachedIterator b) { return a - b <=> 0; }

private:
  T* address_ = nullptr;
};

template <Load kLoad, class T> constexpr CachedIterator<const T, kLoad> load_iterator(const T* address) {
  return CachedIterator<const T, kLoad>(address);
}

template <Store kStore, Load kLoad = Load::plain, class T>
constexpr CachedIterator<T, kLoad, kStore> store_iterator(T* address) {
  return CachedIterator<T, kLoad, kStore>(address);
}

} // namespace cubrick
