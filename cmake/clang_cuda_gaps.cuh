#pragma once

// For clang-tidy only: what nvcc has built in and clang's CUDA headers lack.
#ifndef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ 900 // NOLINT(bugprone-reserved-identifier)
#endif
