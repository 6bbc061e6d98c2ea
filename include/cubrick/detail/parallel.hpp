#pragma once

#include <cstdint>
#include <functional>

namespace cubrick::detail {

/// Calls `work(first, end)` on the CPU's threads for runs that cover 0 to `count`, of `grain` or so at least.
void in_parallel(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& work);

/// How many threads that may use.
int thread_count();

} // namespace cubrick::detail
