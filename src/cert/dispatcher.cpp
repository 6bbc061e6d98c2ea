#include "cert/dispatcher.hpp"

#include "core/fail.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"

namespace cubrick::cert {
namespace {

/// Whether the context's kernels can use the array where it is. If not, it is on the host.
bool is_at_hand(const Context& context, const detail::Operand& array) {
  const Device device = context.device();
  if (array.data == nullptr) {
    fail<InvalidArgument>("cannot query certificates: the pointer to the {} is null", array.name);
  }
  if (array.device && array.device->is_cuda() && *array.device != device) {
    fail<InvalidArgument>("cannot query certificates on {}: the {} are on {}", to_string(device), array.name,
                          to_string(*array.device));
  }
  return array.device ? *array.device == device : !device.is_cuda() || cuda::reaches(device.ordinal, array.data);
}

constexpr std::size_t kOrderBytes = Batch::kOrderWords * sizeof(std::uint32_t);

} // namespace

void Dispatcher::make_room(const Context& context, std::size_t results, std::size_t bytes_each) {
  if (results * bytes_each > room_.size()) {
    room_ = {};
    room_ = Buffer<std::byte>(context, results * bytes_each);
  }
  most_ = std::max(most_, results);
}

void Dispatcher::reserve(const Context& context, int dimension, std::size_t results) {
  const std::size_t query_bytes = std::max(2 * sizeof(double) * dimension, sizeof(Motion));
  const std::scoped_lock lock(mutex_);
  make_room(context, results, context.device().is_cuda() ? query_bytes + sizeof(CertVerdict) + kOrderBytes : 0);
}

std::pair<std::size_t, std::size_t> Dispatcher::use() const {
  const std::scoped_lock lock(mutex_);
  return {last_, most_};
}

void Dispatcher::run(const Context& context, const SetView<kAnyDimension>& set, const detail::Operand& queries,
                     std::size_t numbers, const detail::Operand& results, const Run& run) {
  constexpr std::size_t fewest_to_sort = 1 << 16;
  constexpr std::size_t largest_piece = 1 << 22;
  const std::size_t query_bytes = numbers * sizeof(double);
  const std::size_t count = queries.count * queries.element_bytes / query_bytes;
  const auto* input = static_cast<const std::byte*>(queries.data);
  auto* output = static_cast<std::byte*>(const_cast<void*>(results.data));
  if (results.count < count) {
    fail<InvalidArgument>("cannot query certificates: there are {} {}, but room for {} results", count, queries.name,
                          results.count);
  }
  if (count == 0) {
    return;
  }
  const std::size_t staged_input = is_at_hand(context, queries) ? 0 : query_bytes;
  const std::size_t staged_output = is_at_hand(context, results) ? 0 : results.element_bytes;
  if (std::less{}(input, output + count * results.element_bytes) && std::less{}(output, input + count * query_bytes)) {
    fail<InvalidArgument>("cannot query certificates: the {} and the results overlap", queries.name);
  }
  const bool sorts = context.device().is_cuda() && set.grid.indexed > 0 && count >= fewest_to_sort;
  const std::size_t bytes_each = staged_input + staged_output + (sorts ? kOrderBytes : 0);

  std::unique_lock lock(mutex_);
  const std::size_t affordable = std::max<std::size_t>(room_.size(), context.budget_left() / 4);
  const std::size_t piece =
      bytes_each == 0 ? count : std::clamp<std::size_t>(affordable / bytes_each, 1, std::min(count, largest_piece));
  make_room(context, piece, bytes_each);
  last_ = piece;
  std::byte* const query_room = room_.data();
  std::byte* const result_room = query_room + piece * staged_input;
  auto* const order = reinterpret_cast<std::uint32_t*>(result_room + piece * staged_output);
  if (bytes_each == 0) {
    lock.unlock();
  }
  for (std::size_t first = 0; first < count; first += piece) {
    const std::size_t size = std::min(piece, count - first);
    const std::byte* from = input + first * query_bytes;
    std::byte* to = output + first * results.element_bytes;
    if (staged_input > 0) {
      context.backend().copy_in(query_room, from, size * query_bytes);
    }
    run({context, set, reinterpret_cast<const double*>(staged_input > 0 ? query_room : from),
         staged_output > 0 ? result_room : to, size, sorts && size >= fewest_to_sort ? order : nullptr});
    if (staged_output > 0) {
      context.backend().copy_out(to, result_room, size * staged_output);
    }
  }
  context.synchronize();
}

} // namespace cubrick::cert
