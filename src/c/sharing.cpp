#include "c/bridge.hpp"

#include <cubrick/ipc.hpp>

using namespace cubrick;
using namespace cubrick::c;

// NOLINTBEGIN(readability-identifier-naming)
struct cubrick_publisher : Publisher {
  using Publisher::Publisher;
};

struct cubrick_reader : LiveReader {
  using LiveReader::LiveReader;
};
// NOLINTEND(readability-identifier-naming)

cubrick_status cubrick_publish(const cubrick_context* context, const char* name, const cubrick_volume* initial,
                               cubrick_publisher** publisher) {
  return create(publisher, [&] {
    return cubrick_publisher(CUBRICK_GIVEN(context), &CUBRICK_GIVEN(name), CUBRICK_GIVEN(initial).hold().source);
  });
}

cubrick_status cubrick_publisher_edit(cubrick_publisher* publisher, cubrick_volume** edit) {
  return create(edit, [&] { return CUBRICK_GIVEN(publisher).edit(); });
}

cubrick_status cubrick_commit(cubrick_volume* edit, uint64_t* version) {
  return guarded([&] {
    std::uint64_t& result = CUBRICK_GIVEN(version);
    result = CUBRICK_GIVEN(edit).commit();
  });
}

void cubrick_publisher_destroy(cubrick_publisher* publisher) { delete publisher; }

cubrick_status cubrick_attach(const char* name, double wait_seconds, cubrick_reader** reader) {
  return create(reader, [&] { return cubrick_reader(&CUBRICK_GIVEN(name), LiveReader::Timeout(wait_seconds)); });
}

cubrick_status cubrick_reader_lease(const cubrick_reader* reader, cubrick_volume** lease) {
  return create(lease, [&] { return CUBRICK_GIVEN(reader).lease(); });
}

cubrick_status cubrick_reader_wait_newer(const cubrick_reader* reader, uint64_t seen, double seconds,
                                         cubrick_volume** lease) {
  const cubrick_status status = guarded([&] {
    CUBRICK_GIVEN(lease) = nullptr;
    if (std::optional<Lease> newer = CUBRICK_GIVEN(reader).wait_newer(seen, LiveReader::Timeout(seconds))) {
      *lease = new cubrick_volume(std::move(*newer));
    }
  });
  return status == CUBRICK_OK && *lease == nullptr ? leave_message(CUBRICK_TIMED_OUT, "no newer version came in time")
                                                   : status;
}

void cubrick_reader_destroy(cubrick_reader* reader) { delete reader; }

cubrick_status cubrick_ipc_export(const cubrick_context* context, const cubrick_volume* source,
                                  cubrick_ipc_handle* handle, cubrick_volume** brick) {
  return create(brick, [&] {
    const auto owner = std::make_shared<IpcBrick>(CUBRICK_GIVEN(context), CUBRICK_GIVEN(source).hold().source);
    CUBRICK_GIVEN(handle) = std::bit_cast<cubrick_ipc_handle>(owner->handle());
    return cubrick_volume(Volume::borrow(owner->view()), owner);
  });
}

cubrick_status cubrick_ipc_import(const cubrick_context* context, const cubrick_ipc_handle* handle, uint64_t offset,
                                  const cubrick_volume_info* info, cubrick_volume** brick) {
  return create(brick, [&] {
    const auto owner = std::make_shared<ImportedBrick>(CUBRICK_GIVEN(context),
                                                       std::bit_cast<IpcHandle>(CUBRICK_GIVEN(handle)), offset);
    return cubrick_volume(Volume::borrow(owner->view(from_c(CUBRICK_GIVEN(info)))), owner);
  });
}
