#include "core/fail.hpp"
#include "volume/access.hpp"

#include <cubrick/primitives.hpp>

namespace cubrick::detail {
namespace {

void require_on_device(const Context& context, const char* action, const Operand& array) {
  const Device device = context.device();
  if (array.data == nullptr) {
    fail<InvalidArgument>("cannot {}: the pointer to the {} is null", action, array.name);
  }
  // A bad address in a kernel would end all CUDA work in the process.
  if (array.device ? *array.device != device : device.is_cuda() && !cuda::reaches(device.ordinal, array.data)) {
    fail<InvalidArgument>("cannot {}: the memory of the {} is not on {}; copy it into a Buffer there", action,
                          array.name, to_string(device));
  }
}

/// In their first `count` items.
bool overlap(const Operand& a, const Operand& b, std::size_t count) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.data);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.data);
  return a_start < b_start + count * b.element_bytes && b_start < a_start + count * a.element_bytes;
}

} // namespace

void require_operands(const Context& context, const char* action, std::initializer_list<Operand> operands,
                      InPlace in_place) {
  const Operand& first = *operands.begin();
  for (const Operand& array : operands) {
    if (array.written ? array.count < first.count : array.count != first.count) {
      fail<InvalidArgument>("cannot {}: {} items in the {}, but {} in the {}", action, first.count, first.name,
                            array.count, array.name);
    }
    if (first.count == 0) {
      continue;
    }
    require_on_device(context, action, array);
    for (const Operand& other : std::span(&first, &array)) {
      const bool same = in_place == InPlace::allowed && array.data == other.data;
      if ((array.written || other.written) && !same && overlap(array, other, first.count)) {
        fail<InvalidArgument>("cannot {}: the {} and the {} overlap", action, other.name, array.name);
      }
    }
  }
}

void require_cpu(const Context& context, const char* action) {
  if (context.device().is_cuda()) {
    fail<InvalidArgument>("cannot {} on {} from code that nvcc did not compile: move the call to a .cu file", action,
                          to_string(context.device()));
  }
}

void require_lengths(std::size_t count, std::uint64_t longest) {
  if (count > longest) {
    fail<LimitExceeded>("cannot encode the runs of {} items with lengths of at most {}: use a wider type for those",
                        count, longest);
  }
}

} // namespace cubrick::detail
