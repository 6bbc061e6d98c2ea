#pragma once

#include <cubrick/detail/lanes.hpp>

#include <atomic>
#include <bit>
#include <type_traits>

// Relaxed atomic sums, in global or shared memory. The lanes of a warp that arrive together and name the same address
// share one atomic operation. Any lanes may call, with any addresses, and each gets the value before its own amount,
// as if they had come one by one. On the host these are plain atomic operations.
namespace cubrick {

/// An integer or a floating-point type of 32 or 64 bits.
template <class T>
concept Summable = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {

/// Integers are summed unsigned, so that they wrap, and by the names that CUDA's functions take.
template <class T>
using SumOf = std::conditional_t<std::is_floating_point_v<T>, T,
                                 std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>>;

template <class T> CUBRICK_HOST_DEVICE T add_alone(T* address, SumOf<T> amount) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicAdd(reinterpret_cast<SumOf<T>*>(address), amount));
#else
  return std::atomic_ref(*address).fetch_add(static_cast<T>(amount), std::memory_order_relaxed);
#endif
}

#if __CUDA_ARCH__ >= 700
/// The lanes here that name the same address as this one.
__device__ inline unsigned peers_at(const void* address) {
  return __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(address));
}

__device__ inline int last_of(unsigned lanes) { return 31 - __clz(lanes); }

/// The last of the peers adds its `total` for them all.
template <class T> __device__ T add_together(T* address, unsigned peers, SumOf<T> total, SumOf<T> before) {
  const bool leads = (peers & ~lanes_before()) == lanes_before() + 1;
  const SumOf<T> old = leads ? atomicAdd(reinterpret_cast<SumOf<T>*>(address), total) : 0;
  return static_cast<T>(__shfl_sync(peers, old, last_of(peers)) + before);
}
#endif

template <class T> CUBRICK_HOST_DEVICE T add_where(T* address, SumOf<T> step, bool wanted) {
#if __CUDA_ARCH__ >= 700
  const unsigned peers = peers_at(address);
  const unsigned adding = __ballot_sync(peers, wanted) & peers;
  return add_together(address, peers, step * __popc(adding), step * __popc(adding & lanes_before()));
#else
  return add_alone(address, wanted ? step : 0);
#endif
}

template <class T> CUBRICK_HOST_DEVICE T add_each(T* address, SumOf<T> amount) {
#if __CUDA_ARCH__ >= 700
  // A scan along the chain of peers, in which each round doubles the length of every link.
  const unsigned peers = peers_at(address);
  const int previous = last_of(peers & lanes_before());
  SumOf<T> sum = amount;
  for (int link = previous, covered = 1; covered < __popc(peers); covered *= 2) {
    const int source = link >= 0 ? link : last_of(peers);
    const SumOf<T> earlier = __shfl_sync(peers, sum, source);
    const int further = __shfl_sync(peers, link, source);
    if (link >= 0) {
      sum += earlier;
      link = further;
    }
  }
  const SumOf<T> before = __shfl_sync(peers, sum, previous >= 0 ? previous : last_of(peers));
  return add_together(address, peers, sum, previous >= 0 ? before : 0);
#else
  return add_alone(address, amount);
#endif
}

} // namespace detail

/// Each lane adds its own amount.
template <Summable T> CUBRICK_HOST_DEVICE T warp_add(T* address, std::type_identity_t<T> amount) {
  return detail::add_each(address, static_cast<detail::SumOf<T>>(amount));
}
template <Summable T> CUBRICK_HOST_DEVICE T warp_subtract(T* address, std::type_identity_t<T> amount) {
  return detail::add_each(address, 0 - static_cast<detail::SumOf<T>>(amount));
}

/// The lanes for which `wanted` holds add a constant, which is cheaper. The others add nothing.
template <int kAmount, Summable T> CUBRICK_HOST_DEVICE T warp_add_if(T* address, bool wanted) {
  return detail::add_where(address, static_cast<detail::SumOf<T>>(kAmount), wanted);
}
template <int kAmount, Summable T> CUBRICK_HOST_DEVICE T warp_subtract_if(T* address, bool wanted) {
  return warp_add_if<-kAmount>(address, wanted);
}

template <Summable T> CUBRICK_HOST_DEVICE T warp_increment(T* address) { return warp_add_if<1>(address, true); }

} // namespace cubrick
