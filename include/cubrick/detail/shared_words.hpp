#pragma once

#include <cubrick/geometry.hpp>

#include <type_traits>

namespace cubrick::detail {

/// Who else may write while a thread works.
enum class Sharing : std::uint8_t {
  /// Other threads of the same bulk call, for which a stale read does no harm.
  bulk,
  /// Any thread of the device.
  device,
  /// The threads of a block, in shared memory. There every access is an atomic operation, which is cheap, and the
  /// only kind that compute-sanitizer's racecheck accepts.
  block,
};

/// Access to unsigned words of 32 or 64 bits that threads share.
template <Sharing kSharing> struct SharedWords {
#ifdef __CUDA_ARCH__
  template <class Word> using Native = std::conditional_t<sizeof(Word) == 4, unsigned, unsigned long long>;
  template <class Word> __device__ static Native<Word>* native(Word* word) {
    return reinterpret_cast<Native<Word>*>(word);
  }
#endif

  /// Returns what was there.
  template <class Word> CUBRICK_HOST_DEVICE static Word compare_swap(Word* word, Word expected, Word desired) {
#ifdef __CUDA_ARCH__
    return atomicCAS(native(word), Native<Word>{expected}, Native<Word>{desired});
#else
    __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
#endif
  }

  template <class Word> CUBRICK_HOST_DEVICE static Word read(Word* word) {
#ifdef __CUDA_ARCH__
    if constexpr (kSharing == Sharing::block) {
      return compare_swap<Word>(word, 0, 0);
    } else {
      return *static_cast<std::conditional_t<kSharing == Sharing::bulk, Word, volatile Word>*>(word);
    }
#else
    return __atomic_load_n(word, kSharing == Sharing::bulk ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE);
#endif
  }

  template <class Word> CUBRICK_HOST_DEVICE static void write(Word* word, Word value) {
#ifdef __CUDA_ARCH__
    if constexpr (kSharing == Sharing::block) {
      atomicExch(native(word), Native<Word>{value});
    } else {
      *static_cast<std::conditional_t<kSharing == Sharing::bulk, Word, volatile Word>*>(word) = value;
    }
#else
    __atomic_store_n(word, value, kSharing == Sharing::bulk ? __ATOMIC_RELAXED : __ATOMIC_RELEASE);
#endif
  }

  /// Stores `value` if it is less.
  template <class Word> CUBRICK_HOST_DEVICE static void lower(Word* word, Word value) {
#ifdef __CUDA_ARCH__
    if (value < SharedWords<Sharing::device>::read(word)) {
      atomicMin(native(word), Native<Word>{value});
    }
#else
    for (Word seen = read(word); value < seen;) {
      seen = compare_swap(word, seen, value);
    }
#endif
  }

  /// Orders this thread's accesses for the others. On the host the accesses do so themselves.
  CUBRICK_HOST_DEVICE static void fence() {
#ifdef __CUDA_ARCH__
    if constexpr (kSharing == Sharing::block) {
      __threadfence_block();
    } else if constexpr (kSharing == Sharing::device) {
      __threadfence();
    }
#endif
  }

#ifdef __CUDA_ARCH__
  /// Reads 16 bytes of global memory, of which each half is whole.
  __device__ static ulonglong2 read_pair(const ulonglong2* pair) {
    if constexpr (kSharing == Sharing::bulk) {
      return *pair;
    } else {
      ulonglong2 words{};
#if __CUDA_ARCH__ >= 700
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(words.x), "=l"(words.y)
                   : "l"(__cvta_generic_to_global(pair))
                   : "memory");
#else
      __trap();
#endif
      return words;
    }
  }
#endif
};

} // namespace cubrick::detail
