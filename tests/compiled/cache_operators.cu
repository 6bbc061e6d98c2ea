#include <cubrick/cached_access.hpp>

// Compiled to PTX only, for cache_operators.cmake to read. Each kernel is named for the instruction that it must hold.
using cubrick::Load;
using cubrick::Store;

#define LOADS(name, how)                                                                                               \
  extern "C" __global__ void name(const int* from, int* to) { *to = cubrick::load_iterator<Load::how>(from)[1]; }
#define STORES(name, how)                                                                                              \
  extern "C" __global__ void name(int* to) { cubrick::store_iterator<Store::how>(to)[1] = 1; }

LOADS(ld_global, plain)
LOADS(ld_global_ca, ca)
LOADS(ld_global_cg, cg)
LOADS(ld_global_cs, cs)
LOADS(ld_global_cv, cv)
LOADS(ld_global_nc, ldg)
LOADS(ld_volatile_global, volatile_)
STORES(st_global, plain)
STORES(st_global_wb, wb)
STORES(st_global_cg, cg)
STORES(st_global_cs, cs)
STORES(st_global_wt, wt)
STORES(st_volatile_global, volatile_)
