#include "c/bridge.hpp"

namespace cubrick::c {
namespace {

/// Of a fixed size, so that reporting an error cannot fail.
thread_local std::array<char, 2048> last_message{};

} // namespace

cubrick_status leave_message(cubrick_status status, const char* message) noexcept {
  last_message[std::string_view(message).copy(last_message.data(), last_message.size() - 1)] = '\0';
  return status;
}

cubrick_status status_of_exception() noexcept try { throw; } catch (const InvalidArgument& error) {
  return leave_message(CUBRICK_INVALID_ARGUMENT, error.what());
} catch (const DeviceError& error) {
  return leave_message(CUBRICK_DEVICE_ERROR, error.what());
} catch (const OverBudget& error) {
  return leave_message(CUBRICK_OVER_BUDGET, error.what());
} catch (const OutOfMemory& error) {
  return leave_message(CUBRICK_OUT_OF_MEMORY, error.what());
} catch (const std::bad_alloc&) {
  return leave_message(CUBRICK_OUT_OF_MEMORY, "the host is out of memory");
} catch (const LimitExceeded& error) {
  return leave_message(CUBRICK_LIMIT_EXCEEDED, error.what());
} catch (const FileError& error) {
  return leave_message(CUBRICK_FILE_ERROR, error.what());
} catch (const PublisherGone& error) {
  return leave_message(CUBRICK_PUBLISHER_GONE, error.what());
} catch (const LiveError& error) {
  return leave_message(CUBRICK_LIVE_ERROR, error.what());
} catch (const std::exception& error) {
  return leave_message(CUBRICK_INTERNAL_ERROR, error.what());
} catch (...) {
  return leave_message(CUBRICK_INTERNAL_ERROR, "an exception of an unknown type");
}

} // namespace cubrick::c

const char* cubrick_last_error() { return cubrick::c::last_message.data(); }
