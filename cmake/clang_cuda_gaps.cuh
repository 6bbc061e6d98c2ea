#pragma once

// For clang-tidy only: what nvcc has built in and clang's CUDA headers lack.
template <class T> __device__ void __stcs(T* address, T value);
#ifndef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ 900 // NOLINT(bugprone-reserved-identifier)
#endif
