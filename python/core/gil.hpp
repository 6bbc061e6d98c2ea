#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

namespace cubrick::python {

/// Before 3.14, Python ends a daemon thread that wants the GIL at exit by unwinding it, which aborts in a destructor.
/// Such a thread is left asleep instead.
template <class Take> auto take_gil(Take take) noexcept try { return take(); } catch (const abi::__forced_unwind&) {
  for (;;) {
    pause();
  }
}

class GilReleased {
public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    take_gil([this] { PyEval_RestoreThread(thread_); });
  }

private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

class GilHeld {
public:
  GilHeld() = default;
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

private:
  PyGILState_STATE state_ = take_gil(PyGILState_Ensure);
};

} // namespace cubrick::python
