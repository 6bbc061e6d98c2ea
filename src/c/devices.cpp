#include "c/bridge.hpp"

#include <cubrick/chunks.hpp>

using namespace cubrick;
using namespace cubrick::c;

namespace {

cubrick_device_info info_to_c(const DeviceInfo& info) {
  cubrick_device_info plain{to_c(info.device),
                            {},
                            info.total_memory,
                            info.processors,
                            info.driver_version,
                            info.runtime_version,
                            info.compute_capability / 10,
                            info.compute_capability % 10,
                            info.fit.ok};
  info.name.copy(plain.name, sizeof plain.name - 1);
  return plain;
}

std::optional<Budget> budget_of(std::uint64_t bytes) {
  return bytes == CUBRICK_DEFAULT_BUDGET ? std::nullopt : std::optional(Budget{bytes});
}

} // namespace

cubrick_status cubrick_list_devices(cubrick_device_info* infos, size_t capacity, size_t* count) {
  return guarded([&] { list(devices(), infos, capacity, count, info_to_c); });
}

cubrick_status cubrick_get_device_info(cubrick_device device, cubrick_device_info* info) {
  return guarded([&] { CUBRICK_GIVEN(info) = info_to_c(device_info(from_c(device))); });
}

cubrick_status cubrick_choose_device(const char* request, cubrick_device* device) {
  return guarded([&] { CUBRICK_GIVEN(device) = to_c(choose_device(&CUBRICK_GIVEN(request))); });
}

cubrick_status cubrick_check_fitness(const cubrick_device_info* info) {
  return guarded([&] {
    DeviceInfo asked;
    asked.device = from_c(CUBRICK_GIVEN(info).device);
    asked.name.assign(info->name, std::ranges::find(info->name, '\0'));
    asked.compute_capability = 10 * std::clamp(info->compute_major, 0, 1000) + std::clamp(info->compute_minor, 0, 9);
    asked.processors = info->processors;
    asked.driver_version = info->driver_version;
    asked.runtime_version = info->runtime_version;
    if (const Verdict verdict = fitness(asked); !verdict.ok) {
      throw DeviceError(verdict.reason);
    }
  });
}

bool cubrick_cuda_available(int* driver_version, int* runtime_version, int* compute_major, int* compute_minor) {
  return CUBRICK_OK == guarded([&] {
           const cubrick_device_info info = info_to_c(device_info(choose_device("cuda")));
           for (const auto& [output, value] : {std::pair(driver_version, info.driver_version),
                                               {runtime_version, info.runtime_version},
                                               {compute_major, info.compute_major},
                                               {compute_minor, info.compute_minor}}) {
             if (output != nullptr) {
               *output = value;
             }
           }
         });
}

cubrick_status cubrick_available_memory(cubrick_device device, uint64_t* bytes) {
  return guarded([&] { CUBRICK_GIVEN(bytes) = available_memory(from_c(device)); });
}

cubrick_status cubrick_safe_memory_limit(cubrick_device device, uint64_t* bytes) {
  return guarded([&] { CUBRICK_GIVEN(bytes) = safe_memory_limit(from_c(device)); });
}

cubrick_status cubrick_parse_budget(const char* text, uint64_t* bytes) {
  return guarded([&] { CUBRICK_GIVEN(bytes) = Budget::parse(&CUBRICK_GIVEN(text)).bytes; });
}

cubrick_status cubrick_largest_buffer(uint64_t bytes, uint64_t element_bytes, const int64_t* size, int axes,
                                      int64_t* elements) {
  return guarded([&] {
    const std::int64_t& first = CUBRICK_GIVEN(size);
    switch (std::int64_t& most = CUBRICK_GIVEN(elements); axes) {
    case 1: most = largest_buffer(bytes, element_bytes, first); break;
    case 2: most = largest_buffer(bytes, element_bytes, first, size[1]); break;
    case 3: most = largest_buffer(bytes, element_bytes, vector_at(first)); break;
    default: fail<InvalidArgument>("a buffer has 1 to 3 axes, not {}", axes);
    }
  });
}

cubrick_status cubrick_context_create(cubrick_device device, uint64_t budget, cubrick_context** context) {
  return create(context, [&] { return cubrick_context(from_c(device), budget_of(budget)); });
}

cubrick_status cubrick_context_create_on_stream(cubrick_device device, void* stream, uint64_t budget,
                                                cubrick_context** context) {
  return create(context,
                [&] { return cubrick_context(from_c(device), static_cast<Stream>(stream), budget_of(budget)); });
}

cubrick_status cubrick_context_memory_use(const cubrick_context* context, cubrick_memory_use* use) {
  return guarded([&] {
    const MemoryUse now = CUBRICK_GIVEN(context).memory_use();
    CUBRICK_GIVEN(use) = {context->budget(), now.current, now.peak};
  });
}

cubrick_status cubrick_context_release_cached_memory(const cubrick_context* context) {
  return guarded([&] { CUBRICK_GIVEN(context).release_cached_memory(); });
}

void cubrick_context_destroy(cubrick_context* context) { delete context; }
