#pragma once

#include "cert/queries.hpp"

#include <functional>
#include <mutex>

namespace cubrick::cert {

/// Brings batches to a GPU and their results back, in pieces that fit its budget.
class Dispatcher {
public:
  using Run = std::function<void(const Batch&)>;

  void reserve(const Context& context, int dimension, std::size_t results);
  /// Each query has `numbers` doubles.
  void run(const Context& context, const SetView<kAnyDimension>& set, const detail::Operand& queries,
           std::size_t numbers, const detail::Operand& results, const Run& run);

  /// The size of the last piece, and the most that there is room for.
  [[nodiscard]] std::pair<std::size_t, std::size_t> use() const;

private:
  void make_room(const Context& context, std::size_t results, std::size_t bytes_each);

  mutable std::mutex mutex_;
  Buffer<std::byte> room_;
  std::size_t last_ = 0;
  std::size_t most_ = 0;
};

} // namespace cubrick::cert
