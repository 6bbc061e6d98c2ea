#include <cubrick/detail/parallel.hpp>

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace cubrick::detail {

void in_parallel(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& work) {
  tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count, grain),
                    [&](const auto& run) { work(run.begin(), run.end()); });
}

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

} // namespace cubrick::detail
